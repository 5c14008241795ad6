"""Read a file of names into rows with the headers name, sex and count.

This module must not import pandas, which Snakemake's own environment lacks.
"""

import logging
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from namesake.errors import InputError, NamesakeError
from namesake.names.cells import count_or_none, parse_sex
from namesake.names.columns import (
    SPELLINGS,
    are_row_numbers,
    columns_by_sex,
    has_plain_names,
    has_role,
    is_full_name,
    may_count,
    name_owner,
    name_table,
    part_columns,
    sex_in_header,
    suggest_fields,
    without_owner,
)
from namesake.reading.archives import Member
from namesake.reading.json_rows import KEY_COLUMN
from namesake.reading.limits import HEADER_WITHIN_LINES, read_bytes
from namesake.reading.roles import (
    NAME_ROLES,
    Roles,
    as_options,
    check_roles,
    find_field,
    read_source,
    split_sources,
    with_roles,
)
from namesake.reading.rows import Row, clean, header_key
from namesake.reading.tables import parse_rows

log = logging.getLogger(__name__)

_FRACTION = re.compile(r"\d*[.,]\d+")


def read_name_rows(path: Path, roles: Roles, encoding: str | None = None) -> list[Row]:
    return parse_name_rows(Member(str(path), read_bytes(path)), roles, encoding)


def parse_name_rows(file: Member, roles: Roles, encoding: str | None) -> list[Row]:
    """Return rows with lower-case headers. A table of first and last names gets no `name` yet."""
    check_roles(roles, NAME_ROLES)
    if "+" in roles.get("count", "") and "," not in roles["count"]:
        raise NamesakeError("--field count=a+b would join the digits; count=a,b adds the columns")
    rows = parse_rows(file.data, file.source, name_table(roles), encoding)
    roles = _sex_of_keys(rows) | dict(roles)
    sources = {role: split_sources(rows[0], text) for role, text in roles.items()}
    if "name" not in roles and not any(has_role(field, "name") for field in rows[0].values):
        sources = columns_by_sex(list(rows[0].values)) | sources
    if sources:
        rows = [each for row in rows for each in _with_roles(row, sources)]
        if not rows:
            raise InputError(file.source, "has no names in its columns")
    rows = [_renamed(row, _plain_headers(tuple(row.values))) for row in rows]
    rows = _with_full_names(_without_owner(rows))
    fields = _fields_of(rows)
    headers = {
        field: role for role, field in _role_columns(rows, fields, roles).items() if field != role
    }
    counted = None if "count" in (*fields, *headers.values()) else _find_count_column(rows, fields)
    if counted:  # it keeps its own header too, for --group and for slots
        rows = [Row(r.source, r.place, r.values | {"count": r.values[counted]}) for r in rows]
    return [_renamed(row, headers) for row in rows] if headers else rows


def _fields_of(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(field for row in rows for field in row.values))


def _without_owner(rows: list[Row]) -> list[Row]:
    """Rename headers such as ChildForename to forename, unless the table has plainer ones."""
    fields = _fields_of(rows)
    owners = {name_owner(field): field for field in fields if name_owner(field)}
    if not owners or has_plain_names(fields):
        return rows
    if len(owners) > 1:
        raise _ambiguous(rows[0], "name", list(owners.values()))
    headers = without_owner(fields, *owners)
    return [_renamed(row, headers) for row in rows]


def _with_full_names(rows: list[Row]) -> list[Row]:
    """Take a column of full names as the name, since first names alone would merge people."""
    fields = _fields_of(rows)
    full = list(filter(is_full_name, fields))
    if not full or "name" in fields:
        return rows
    if len(full) > 1:
        raise _ambiguous(rows[0], "name", full)
    # It keeps its own header too, for slots.
    return [Row(r.source, r.place, r.values | {"name": r.values.get(full[0])}) for r in rows]


def _ambiguous(row: Row, role: str, found: Sequence[str]) -> InputError:
    cause = f"{found[0]!r} and {found[1]!r} could both be the {role}; say which, as in"
    return row.fault(f"{cause} {as_options({role: found[0]})}")


def _sex_of_keys(rows: Sequence[Row]) -> dict[str, str]:
    """Return the sex role for JSON such as {"female": [...]}. Keys B and M may be races instead."""
    fields = rows[0].values
    keyed = [field for field in fields if re.fullmatch(rf"{KEY_COLUMN}( \d)?", field)]
    if not rows[0].place.startswith("record") or fields.keys() - {"name", *keyed}:
        return {}
    for field in keyed:
        keys = {str(row.values.get(field)) for row in rows}
        if all(map(sex_in_header, keys)) or {key.upper() for key in keys} == {"F", "M"}:
            return {"sex": field} if all(map(parse_sex, keys)) else {}
    return {}


def _with_roles(row: Row, sources: dict[str, list[str]]) -> Iterator[Row]:
    """Apply `--field` to a row. A role that lists several columns gives a row for each."""
    role, stacked = max(sources.items(), key=lambda pair: len(pair[1]))
    if any(len(each) not in (1, len(stacked)) for each in sources.values()):
        raise NamesakeError(
            f"--field {role} lists {len(stacked)} columns; give others as many or one"
        )
    taken, entries = list[str](), []
    for index in range(len(stacked)):
        values, headers = {}, {}
        for each, listed in sources.items():
            source = listed[index % len(listed)]
            if each == "sex" and parse_sex(source) and not find_field(row.values, source):
                values[each] = source  # as in --field sex=F, for a file that holds one sex
            else:
                values[each], names = read_source(row, source, each)
                taken, headers[each] = taken + names, names[0]
        if len(stacked) == 1:
            entries.append(values)
        elif values[role] not in ("", None):  # one column may be the shorter
            entries.append(_fields_from_header(headers.get(role, stacked[index])) | values)
    return (with_roles(row, values, taken) for values in entries)


def _fields_from_header(header: str) -> dict[str, str]:
    if sex := sex_in_header(header):
        return {"sex": sex}
    return {"year" if re.fullmatch(r"(1[89]|20)\d\d", header) else KEY_COLUMN: header}


@cache
def _plain_headers(fields: tuple[str, ...]) -> dict[str, str]:
    return {field: " ".join(clean(field).lower().split()) for field in fields}


def _renamed(row: Row, headers: dict[str, str]) -> Row:
    values = {headers.get(field, field): value for field, value in row.values.items()}
    if len(values) < len(row.values):
        raise row.fault("has two fields whose names differ only in case or spaces; rename one")
    values.pop("__index_level_0__", None)  # the row index that pandas writes to Parquet
    return Row(row.source, row.place, values)


def _role_columns(rows: Sequence[Row], fields: Sequence[str], roles: Roles) -> dict[str, str]:
    """Return the file's own header for each of name, sex and count that it has."""
    columns = {}
    firsts, lasts = part_columns(fields)
    for role in ("name", "sex", "count"):
        found = [field for field in fields if header_key(field) in SPELLINGS[role]]
        # Beside "first name", a column called "name" may hold the full name or the surname,
        # unless the surname or the full name has a column of its own.
        if role != "name" or lasts or role in roles or any(map(is_full_name, fields)):
            found = [field for field in found if header_key(field) == role] or found
        if len(found) > 1:
            raise _ambiguous(rows[0], role, found)
        if found:
            columns[role] = found[0]
    if "name" not in columns and not (firsts and lasts):
        sample = [
            [str(row.values.get(f) or "") for f in fields] for row in rows[:HEADER_WITHIN_LINES]
        ]
        cause = f"has no name among its fields ({', '.join(fields[:12])})"
        raise rows[0].fault(f"{cause}. {suggest_fields([fields, *sample])}")
    return columns


def _find_count_column(rows: Sequence[Row], fields: Sequence[str]) -> str | None:
    """Return the column under a header such as n or frequency, if it holds counts."""
    found = []
    for field in filter(may_count, fields):
        odd = [row.text(field) for row in rows if count_or_none(row, field) is None]
        # A few odd cells are mistakes in the counts, unless a group column makes counts needless.
        are_faults = 2 * len(odd) < len(rows) and KEY_COLUMN not in fields
        is_count = not odd or (are_faults and not any(map(_FRACTION.fullmatch, odd)))
        if is_count and not are_row_numbers([row.text(field) for row in rows]):
            found.append(field)
    if len(found) > 1:
        option = as_options({"count": found[0]})
        log.warning("%s: %r and %r may both be counts; pass %s", rows[0].source, *found[:2], option)
    return found[0] if len(found) == 1 else None
