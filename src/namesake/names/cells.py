"""A name, a sex and a count, as people write them in a table."""

import logging
import re
import unicodedata
from collections.abc import Sequence

from namesake.reading import limits
from namesake.reading.delimited import Layout
from namesake.reading.rows import Row, header_key, whole_number

log = logging.getLogger(__name__)

# The first spelling of each outranks the others.
_HEADERS = {
    "name": ("name", "names", "firstname", "firstnames", "givenname", "givennames", "forename"),
    "sex": ("sex", "gender"),
    "count": ("count", "counts", "births"),
}
_FIRST = ("first", "firstname", "firstnames", "givenname", "givennames", "forename")
_LAST = ("last", "lastname", "lastnames", "surname", "surnames", "familyname", "familynames")
# What is said of one person, and so makes no groups unless the user asks for it.
_PERSONAL = frozenset(
    """
    middle middlename middlenames fullname nickname initial initials title honorific salutation
    suffix email emailaddress mail username handle phone phonenumber telephone address url id
    """.split()  # noqa: SIM905
).union(_FIRST, _LAST)
_SEXES = {
    **dict.fromkeys(("f", "female", "woman", "women", "girl", "girls", "she", "she/her"), "F"),
    **dict.fromkeys(("m", "male", "man", "men", "boy", "boys", "he", "he/him"), "M"),
    **dict.fromkeys(("", "na", "n/a"), ""),
}
_JOINERS = " -'.\u200c\u200d"
_AUTOCORRECTED = str.maketrans("\u2019\u2010\u2011", "'--")
_SUMMARIES = ("total", "totals", "grand total", "subtotal", "all other first names")
# Western groups of three, or Indian groups of two before the last three.
_GROUPED = re.compile(
    r"(?P<whole>[1-9][0-9]{0,2}(?P<mark>[,.' \u2019\u2009])"
    r"(?:[0-9]{2,3}(?P=mark)){0,3}[0-9]{3})(?:(?!(?P=mark))[.,]00?)?"
)

NAME_TABLE = Layout(
    lambda cells: is_name_header(cells) or all(part_columns(cells)),
    "a name column",
    implied_header=("name",),
)


def is_name_header(cells: Sequence[str]) -> bool:
    return any(header_key(cell) in _HEADERS["name"] for cell in cells)


def is_sex_header(header: str) -> bool:
    return header_key(header) in _HEADERS["sex"]


def is_count_header(header: str) -> bool:
    return header_key(header) in _HEADERS["count"]


def is_personal(header: str) -> bool:
    return header_key(header) in _PERSONAL


def part_columns(fields: Sequence[str]) -> tuple[list[str], list[str]]:
    """The headers that mean a first name, and those that mean a surname, the plainest first."""
    first, last = (
        [field for spelling in spellings for field in fields if header_key(field) == spelling]
        for spellings in (_FIRST, _LAST)
    )
    return first, last


def find_columns(row: Row, fields: Sequence[str]) -> dict[str, str]:
    """The file's own headers for those of name, sex and count that it has."""
    columns = {}
    for role, spellings in _HEADERS.items():
        found = [field for field in fields if header_key(field) in spellings]
        # Beside "first name", a column called "name" may hold the full name or the surname,
        # unless the surname has a column of its own.
        if role != "name" or part_columns(fields)[1]:
            found = [field for field in found if header_key(field) == role] or found
        if len(found) > 1:
            raise row.fault(f"{found[0]!r} and {found[1]!r} could both be the {role}; rename one")
        if found:
            columns[role] = found[0]
    if "name" not in columns:
        raise row.fault(f"has no name among its fields ({', '.join(fields[:12])})")
    return columns


def name_in(row: Row, field: str, *, whole: bool = False) -> str:
    """A first name, or with `whole` a name that may have a surname too."""
    value = row.values.get(field)
    if value is not None and not isinstance(value, str):
        raise row.fault(f"the name {value!r} is not text; put it in quotation marks")
    name = re.sub(r"[^\S\n\t]+", " ", row.text(field)).translate(_AUTOCORRECTED)
    if not name:
        raise row.fault("has no name; fill it in or delete the row")
    if len(name) > limits.MAX_NAME_CHARACTERS:
        raise row.fault(f"the name is over the limit of {limits.MAX_NAME_CHARACTERS} characters")
    if name.lower() in _SUMMARIES:
        raise row.fault(f"{name!r} is a summary row, not a name; delete it")
    is_word = name.isalpha() or all(
        character in _JOINERS or unicodedata.category(character)[0] in "LM" for character in name
    )
    most_words, kind = (5, "name: up to five") if whole else (3, "first name: up to three")
    if not is_word or not any(map(str.isalpha, name)) or name.count(" ") >= most_words:
        raise row.fault(
            f"{name!r} is not a {kind} words of letters, hyphens, apostrophes "
            "and full stops; correct it or delete the row"
        )
    return name


def sex_of(text: str) -> str | None:
    """F, M or empty; None for a spelling that is unknown."""
    return _SEXES.get(text.lower())


def sex_in(row: Row, field: str) -> str:
    text = row.text(field)
    if (sex := sex_of(text)) is None:
        raise row.fault(f"the {field} {text[:60]!r} is unknown; write F or M, or leave it empty")
    return sex


def count_in(row: Row, field: str) -> int:
    """A count is whole, so "1.234" and "1,234" can only be 1234."""
    text = row.text(field)
    grouped = _GROUPED.fullmatch(text) if isinstance(row.values.get(field), str) else None
    count = int(re.sub("[^0-9]", "", grouped["whole"])) if grouped else whole_number(text)
    if count is not None and count < 0:
        raise row.fault(f"the {field} {text} is negative")
    if count is None:
        raise row.fault(f"the {field} {text[:60]!r} is not a whole number; write all its digits")
    return count


def with_usual_case(names: list[str], source: str, *, surnames: bool = False) -> list[str]:
    """Capitalise names that are all in one case. Mixed case, as in DeShawn, is kept."""
    # Among ordinary names, JJ is initials. In a list that is all capitals, JO is Jo.
    keep_initials = not all(name.isupper() for name in names) or all(len(n) <= 2 for n in names)
    keep_initials &= not surnames  # LI is Li
    usual = [
        name.title()
        if name.islower() or (name.isupper() and not (keep_initials and len(name) <= 2))
        else name
        for name in names
    ]
    if changed := [pair for pair in zip(names, usual, strict=True) if pair[0] != pair[1]]:
        log.warning(
            "%s: %d names in all capitals or all lower case were capitalised, such as %s to %s",
            source,
            len(changed),
            *changed[0],
        )
    return usual
