"""Work out what the headers of a table of names mean."""

import re
from collections.abc import Sequence

from namesake.names.cells import is_name, parse_sex
from namesake.reading.grid import Cells, Layout, filled
from namesake.reading.numbers import parse_count
from namesake.reading.roles import Roles, as_options, mentioned_headers, numbered_header
from namesake.reading.rows import header_key

# The headers that each role may have. If a table has several, the first listed here wins.
SPELLINGS = {
    "name": ("name", "names", "firstname", "firstnames", "givenname", "givennames", "forename"),
    "sex": ("sex", "gender"),
    "count": ("count", "counts", "births"),
    "year": ("year", "years", "yr", "birthyear", "yearofbirth"),
}
_FIRST = ("first", "firstname", "firstnames", "givenname", "givennames", "forename")
_LAST = ("last", "lastname", "lastnames", "surname", "surnames", "familyname", "familynames")
_FULL = ("fullname", "fullnames", "wholename", "completename")
# A header that says whose name it is. "Name" alone may be a school's or a file's.
_OWNED = re.compile(
    r"([^\W\d]+)(?:firstname|givenname|forenames?|fullname)"
    r"|((?:applicant|baby|candidate|child|client|customer|employee|patient|person|student)s?)name"
)


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+|[%#]", re.sub("(?<=[a-z])(?=[A-Z])", " ", text).lower()))


_COUNTING = _words("count counts births n num number amount frequency freq occurrences total")
_COUNTED = _words("of name names babies people")
# Headers of columns that describe one person, and so make no groups.
_PERSONAL = _words(
    """
    middle middlename middlenames nickname initial initials title honorific salutation
    suffix email emailaddress mail username handle phone phonenumber telephone address url id
    """
).union(_FIRST, _LAST, _FULL)
_NOTES = _words("id uuid index idx row note notes comment comments remark remarks meaning #")
_MEASURES = _words("rank ranking position percent percentage pct % prop proportion share weight no")


def name_table(roles: Roles) -> Layout:
    named = mentioned_headers(
        {role: text for role, text in roles.items() if parse_sex(text) is None}
    )

    def is_header(cells: Cells) -> bool:
        if not named.isdisjoint(map(header_key, cells)):
            return True
        is_births = len(cells) == 3 and parse_sex(cells[1]) and cells[2].isdigit()  # Name,F,5
        return not is_births and (
            has_plain_names(cells) or any(map(name_owner, cells)) or bool(columns_by_sex(cells))
        )

    def implied_header(cells: Cells) -> Cells:
        match cells[: max(place for place, cell in enumerate(cells, 1) if cell)]:
            case _ if numbered := numbered_header(roles, cells):
                return numbered
            case [_]:
                return ["name"]
            case [name, sex, count] if (
                is_name(name) and parse_sex(sex) is not None and parse_count(count)
            ):
                return ["name", "sex", "count"]  # as SSA writes them
        return []

    return Layout(
        is_header, "a name column", implied_header, suggest_fields, "name", has_notes=True
    )


def has_role(header: str, role: str) -> bool:
    return header_key(header) in SPELLINGS[role]


def is_full_name(header: str) -> bool:
    return header_key(header) in _FULL


def has_plain_names(fields: Cells) -> bool:
    """Return whether the names are under headers that do not say whose they are."""
    is_whole = any(has_role(field, "name") or is_full_name(field) for field in fields)
    return is_whole or all(part_columns(fields))


def name_owner(header: str) -> str:
    """Return whose name the header says that it is, or "" if it is no such header.

    >>> name_owner("ChildForename"), name_owner("Applicant name"), name_owner("School name")
    ('child', 'applicant', '')
    """
    match = _OWNED.fullmatch(header_key(header))
    is_figure = _words(header) & (_COUNTING | _MEASURES)
    return (match[1] or match[2]) if match and not is_figure else ""


def without_owner(fields: Cells, owner: str) -> dict[str, str]:
    """Return the plain header for each of this owner's columns of names or sex."""
    keys = {field: header_key(field) for field in fields}
    known = {"name", *_FIRST, *_LAST, *_FULL, *SPELLINGS["sex"]} - set(keys.values())
    return {
        field: plain for field, key in keys.items() if (plain := key.removeprefix(owner)) in known
    }


def may_count(header: str) -> bool:
    """Return whether whole numbers under this header are counts of people."""
    words = _words(header)
    return bool(words & _COUNTING) and words <= _COUNTING | _COUNTED


def is_personal(header: str) -> bool:
    return header_key(header) in _PERSONAL


def why_no_groups(header: str, cells: Sequence[str]) -> str | None:
    """Return the reason why a column is not used for groups by default, or None."""
    values = filled(cells)
    if is_personal(header) or (len(set(values)) == len(values) > 2):
        return "describes single people"
    figures = [value for value in values if re.fullmatch(r"[<=]?-?\d[\d.,% eE+-]*=?", value)]
    is_measure = may_count(header) or _words(header) & _MEASURES or "." in "".join(figures)
    if _words(header) & _NOTES or (is_measure and 2 * len(figures) > len(values)):
        return "holds notes or figures"
    return None if len(set(cells)) > 1 else "has one value"


def part_columns(fields: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the headers that mean a first name, and those that mean a surname, best first."""
    first, last = (
        [field for spelling in spellings for field in fields if header_key(field) == spelling]
        for spellings in (_FIRST, _LAST)
    )
    return first, last


def sex_in_header(header: str) -> str:
    """Return "F" for "Count of Girl Names", or "" if the header names neither sex or both."""
    words = _words(header)
    sexes = {parse_sex(word) or parse_sex(word.removesuffix("s")) for word in words if word[2:]}
    sexes -= {None, ""}
    return str(sexes.pop()) if len(sexes) == 1 else ""


def columns_by_sex(fields: Cells) -> dict[str, list[str]]:
    """Return the girls' and the boys' column for each role, if the table has them side by side."""
    found: dict[str, list[str]] = {"name": [], "count": []}
    for sex in "FM":
        own = [field for field in fields if sex_in_header(field) == sex]
        counts = [field for field in own if _words(field) & _COUNTING]
        names = [field for field in own if _words(field) & {"name", "names"}]
        found["name"] += [
            field for field in names if field not in counts and "rank" not in _words(field)
        ]
        found["count"] += counts
    is_pair = {role: list(map(sex_in_header, each)) == ["F", "M"] for role, each in found.items()}
    return {role: each for role, each in found.items() if is_pair[role]} if is_pair["name"] else {}


def suggest_fields(rows: Sequence[Cells]) -> str:
    """Suggest the `--field` options that would read these rows. The first may be a header."""
    first, rest = rows[0], rows[1:] or rows
    columns = [filled([row[n] for row in rest if len(row) > n]) for n in range(len(first))]
    roles = list(map(_likely_role, columns))
    is_data = any(
        role not in ("", "name") and _likely_role([cell]) == role
        for cell, role in zip(first, roles, strict=True)
    )
    headers = [str(n) for n in range(1, len(first) + 1)] if is_data else first
    variety = {header: len(set(values)) for header, values in zip(headers, columns, strict=True)}
    found: dict[str, list[str]] = {}
    for header, role, values in zip(headers, roles, columns, strict=True):
        is_code = 2 * len(set(values)) <= len(values) or _words(header) & (_NOTES | _MEASURES)
        if role != "count" or may_count(header) or not (is_code or are_row_numbers(values)):
            found.setdefault(role, []).append(header)
    if "name" not in found:
        return "Name its columns as in --field name=COLUMN"
    guess = {
        role: max(found[role], key=lambda header: ("name" in header.lower(), variety[header]))
        for role in ("name", "sex", "count", "year")
        if role in found
    }
    if len(found["name"]) > 1 and len(found.get("count", ())) == len(found["name"]):
        guess |= {role: ",".join(found[role]) for role in ("name", "count")}
    options = as_options({role: text for role, text in guess.items() if not has_role(text, role)})
    return f"If these are its columns' roles, pass {options}"


def _likely_role(values: Sequence[str]) -> str:
    """Return the first role that fits most of a column's values, or "" if none does."""
    fits = {
        "sex": [parse_sex(value) is not None for value in values],
        "year": [bool(re.fullmatch(r"(1[89]|20)\d\d", value)) for value in values],
        "count": [parse_count(value) is not None for value in values],
        "name": [is_name(value) and not (value.isupper() and len(value) < 3) for value in values],
    }
    return next((role for role in fits if 2 * sum(fits[role]) > len(values)), "")


def are_row_numbers(cells: Sequence[str]) -> bool:
    return any(list(cells) == [str(n) for n in range(i, i + len(cells))] for i in (0, 1))
