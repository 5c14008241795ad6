"""What the headers of a table of names mean."""

import re
from collections.abc import Sequence

from namesake.names.cells import is_name, sex_of
from namesake.reading.grid import Cells, Layout, filled
from namesake.reading.numbers import parse_count
from namesake.reading.roles import Roles, as_options, mentioned, numbered_header
from namesake.reading.rows import header_key

# The first spelling of each outranks the others.
SPELLINGS = {
    "name": ("name", "names", "firstname", "firstnames", "givenname", "givennames", "forename"),
    "sex": ("sex", "gender"),
    "count": ("count", "counts", "births"),
    "year": ("year", "years", "yr", "birthyear", "yearofbirth"),
}
_FIRST = ("first", "firstname", "firstnames", "givenname", "givennames", "forename")
_LAST = ("last", "lastname", "lastnames", "surname", "surnames", "familyname", "familynames")


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+|[%#]", re.sub("(?<=[a-z])(?=[A-Z])", " ", text).lower()))


_COUNTING = _words("count counts births n num number amount frequency freq occurrences total")
_COUNTED = _words("of name names babies people")
# What is said of one person.
_PERSONAL = _words(
    """
    middle middlename middlenames fullname nickname initial initials title honorific salutation
    suffix email emailaddress mail username handle phone phonenumber telephone address url id
    """
).union(_FIRST, _LAST)
_NOTES = _words("id uuid index idx row note notes comment comments remark remarks meaning #")
_MEASURES = _words("rank ranking position percent percentage pct % prop proportion share weight no")


def name_table(roles: Roles) -> Layout:
    named = mentioned({role: text for role, text in roles.items() if sex_of(text) is None})

    def is_header(cells: Cells) -> bool:
        if not named.isdisjoint(map(header_key, cells)):
            return True
        is_births = len(cells) == 3 and sex_of(cells[1]) and cells[2].isdigit()  # Name,F,5
        return not is_births and (
            any(has_role(cell, "name") for cell in cells)
            or all(part_columns(cells))
            or bool(side_by_side(cells))
        )

    def implied_header(cells: Cells) -> Cells:
        match cells[: max(place for place, cell in enumerate(cells, 1) if cell)]:
            case _ if numbered := numbered_header(roles, cells):
                return numbered
            case [_]:
                return ["name"]
            case [name, sex, count] if (
                is_name(name) and sex_of(sex) is not None and parse_count(count)
            ):
                return ["name", "sex", "count"]  # as SSA writes them
        return []

    return Layout(is_header, "a name column", implied_header, advice, "name", has_notes=True)


def has_role(header: str, role: str) -> bool:
    return header_key(header) in SPELLINGS[role]


def may_count(header: str) -> bool:
    """Under such a header, whole numbers are counts."""
    words = _words(header)
    return bool(words & _COUNTING) and words <= _COUNTING | _COUNTED


def is_personal(header: str) -> bool:
    return header_key(header) in _PERSONAL


def why_no_groups(header: str, cells: Sequence[str]) -> str | None:
    """Why a column makes no groups unless the user asks for it."""
    values = filled(cells)
    if is_personal(header) or (len(set(values)) == len(values) > 2):
        return "describes single people"
    figures = [value for value in values if re.fullmatch(r"[<=]?-?\d[\d.,% eE+-]*=?", value)]
    is_measure = may_count(header) or _words(header) & _MEASURES or "." in "".join(figures)
    if _words(header) & _NOTES or (is_measure and 2 * len(figures) > len(values)):
        return "holds notes or figures"
    return None if len(set(cells)) > 1 else "has one value"


def part_columns(fields: Sequence[str]) -> tuple[list[str], list[str]]:
    """The headers that mean a first name, and those that mean a surname, the plainest first."""
    first, last = (
        [field for spelling in spellings for field in fields if header_key(field) == spelling]
        for spellings in (_FIRST, _LAST)
    )
    return first, last


def sex_named_in(header: str) -> str:
    """F for "Count of Girl Names"; empty if it names neither sex, or both."""
    words = _words(header)
    sexes = {sex_of(word) or sex_of(word.removesuffix("s")) for word in words if word[2:]}
    sexes -= {None, ""}
    return str(sexes.pop()) if len(sexes) == 1 else ""


def side_by_side(fields: Cells) -> dict[str, list[str]]:
    """By role, the girls' and the boys' column of a table that has them apart."""
    found: dict[str, list[str]] = {"name": [], "count": []}
    for sex in "FM":
        own = [field for field in fields if sex_named_in(field) == sex]
        counts = [field for field in own if _words(field) & _COUNTING]
        names = [field for field in own if _words(field) & {"name", "names"}]
        found["name"] += [
            field for field in names if field not in counts and "rank" not in _words(field)
        ]
        found["count"] += counts
    is_pair = {role: list(map(sex_named_in, each)) == ["F", "M"] for role, each in found.items()}
    return {role: each for role, each in found.items() if is_pair[role]} if is_pair["name"] else {}


def advice(rows: Sequence[Cells]) -> str:
    """The options that would read these rows, of which the first may be a header."""
    first, rest = rows[0], rows[1:] or rows

    def role_of(values: list[str]) -> str:
        tests = {
            "sex": lambda value: sex_of(value) is not None,
            "year": lambda value: re.fullmatch(r"(1[89]|20)\d\d", value),
            "count": lambda value: parse_count(value) is not None,
            "name": lambda value: is_name(value) and not (value.isupper() and len(value) < 3),
        }
        fitting = (
            role
            for role, test in tests.items()
            if 2 * sum(map(bool, map(test, values))) > len(values)
        )
        return next(fitting, "")

    columns = [filled([row[n] for row in rest if len(row) > n]) for n in range(len(first))]
    roles = list(map(role_of, columns))
    is_data = any(
        role not in ("", "name") and role_of([cell]) == role
        for cell, role in zip(first, roles, strict=True)
    )
    headers = [str(n) for n in range(1, len(first) + 1)] if is_data else first
    found: dict[str, list[tuple[bool, int, str]]] = {}
    for header, role, values in zip(headers, roles, columns, strict=True):
        is_code = 2 * len(set(values)) <= len(values) or _words(header) & (_NOTES | _MEASURES)
        if role == "count" and not may_count(header) and (is_code or is_row_number(values)):
            continue
        is_named = "name" in header.lower()
        found.setdefault(role, []).append((is_named, len(set(values)), header))
    if "name" not in found:
        return "Name its columns as in --field name=COLUMN"
    guess = {
        role: max(found[role], key=lambda each: each[:2])[2]
        for role in ("name", "sex", "count", "year")
        if role in found
    }
    if len(found["name"]) > 1 and len(found.get("count", ())) == len(found["name"]):
        guess |= {role: ",".join(each[2] for each in found[role]) for role in ("name", "count")}
    options = as_options({role: text for role, text in guess.items() if not has_role(text, role)})
    return f"If these are its columns' roles, pass {options}"


def is_row_number(cells: Sequence[str]) -> bool:
    return any(list(cells) == [str(n) for n in range(i, i + len(cells))] for i in (0, 1))
