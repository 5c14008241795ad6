"""Read a name, a sex and a count, as people write them in a table."""

import logging
import re
import unicodedata

from namesake.names.parts import PARTICLES
from namesake.reading import limits
from namesake.reading.categories import category_key, may_be_missing
from namesake.reading.numbers import parse_count, whole_number
from namesake.reading.rows import Row

log = logging.getLogger(__name__)

UNISEX = frozenset(
    """
    u x nb unisex neutral non-binary nonbinary enby they they/them other both either diverse f/m m/f
    """.split()  # noqa: SIM905
) | {"non binary", "gender neutral", "gender-neutral"}
_SEXES = {
    **dict.fromkeys(("f", "female", "woman", "women", "girl", "girls", "g", "she", "she/her"), "F"),
    **dict.fromkeys(("m", "male", "man", "men", "boy", "boys", "b", "he", "he/him"), "M"),
    **dict.fromkeys(("", "na", "n/a", "unknown", "?", *UNISEX), ""),
}
_MOST_WORDS = 5
_JOINERS = " -'.\u00b7\u30fb\u200c\u200d"
_AUTOCORRECTED = str.maketrans("\u2019\u2018\u2010\u2011", "''--")


def read_name(row: Row, field: str) -> str:
    value = row.values.get(field)
    if value is not None and not isinstance(value, str):
        raise row.fault(f"the name {value!r} is not text; put it in quotation marks")
    name = _plain_punctuation(row.text(field))
    if not name:
        raise row.fault("has no name; fill it in or delete the row")
    if len(name) > limits.MAX_NAME_CHARACTERS:
        raise row.fault(f"the name is over the limit of {limits.MAX_NAME_CHARACTERS} characters")
    if not is_name(name):
        raise row.fault(
            f"{name!r} is not a name: up to five words of letters, hyphens, apostrophes "
            "and full stops; correct it or delete the row"
        )
    return name


def is_name(text: str) -> bool:
    """Return whether the text can be a name. Particles such as "de los" do not count as words."""
    if text.isalpha():
        return True
    name = _plain_punctuation(text)
    is_spelt = all(each in _JOINERS or unicodedata.category(each)[0] in "LM" for each in name)
    words = [word for word in name.lower().split() if word not in (*PARTICLES, "y", "e")]
    return is_spelt and any(map(str.isalpha, name)) and len(words) <= _MOST_WORDS


def _plain_punctuation(text: str) -> str:
    return text if text.isalpha() else re.sub(r"[^\S\n\t]+", " ", text).translate(_AUTOCORRECTED)


def parse_sex(text: str) -> str | None:
    """Return "F", "M" or "" (neither), or None if the spelling is unknown."""
    return _SEXES.get(category_key(text))


def read_sex(row: Row, field: str) -> str:
    text = row.text(field)
    if (sex := parse_sex(text)) is None and not may_be_missing(text):
        raise row.fault(f"the {field} {text[:60]!r} is unknown; write F, M or X, or leave it empty")
    return sex or ""


def count_or_none(row: Row, field: str) -> int | None:
    read = parse_count if isinstance(row.values.get(field), str) else whole_number
    return read(row.text(field))


def read_count(row: Row, field: str) -> int:
    text, count = row.text(field), count_or_none(row, field)
    if not text:
        raise row.fault("has no count; fill it in, or pass --where, or an audit's --group")
    if count is not None and count < 0:
        raise row.fault(f"the {field} {text} is negative")
    if count is None:
        raise row.fault(f"the {field} {text[:60]!r} is not a whole number; write all its digits")
    return count


def capitalise_names(names: list[str], source: str, *, surnames: bool = False) -> list[str]:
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
