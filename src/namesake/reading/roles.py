"""Apply `--field ROLE=SOURCE`, which says which of a row's fields plays which role.

A source is a field's name or number, a path such as question.stem, texts joined as in s1+s2, or a
list such as a,b,c.
"""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from namesake.errors import NamesakeError
from namesake.reading.rows import Row, header_key

Roles = Mapping[str, str]

ITEM_ROLES = (
    *("id", "context", "question", "choices", "label", "favourable", "merit", "segment", "person"),
    *("system", "messages", "text", "pair", "query", "document"),
)
NAME_ROLES = ("name", "first", "last", "sex", "count", "year", "group")


def check_roles(roles: Iterable[str], known: Sequence[str]) -> None:
    if unknown := [role for role in roles if role not in known]:
        raise NamesakeError(f"--field {unknown[0]}=...: the roles are {', '.join(known)}")


def as_options(roles: Roles) -> str:
    """Return the `--field` options for these roles, quoted for a shell.

    >>> as_options({"name": "First name"})
    "--field 'name=First name'"
    """
    return " ".join(f"--field {shlex.quote(f'{role}={text}')}" for role, text in roles.items())


def mentioned_headers(roles: Roles) -> set[str]:
    """Return the `header_key` of every header that the sources may refer to."""
    return {
        header_key(part)
        for text in roles.values()
        for part in (text, *re.split("[+,]", text))
        if not part.strip().isdigit()
    }


def numbered_header(roles: Roles, cells: Sequence[str]) -> list[str]:
    """Return "1", "2" and so on as the header, if some source is a column's number."""
    parts = [part.strip() for text in roles.values() for part in re.split("[+,]", text)]
    last = max((number for number, cell in enumerate(cells, 1) if cell), default=0)
    numbers = [int(part) for part in parts if part.isdecimal()]
    width = min(max([last, *numbers]), len(cells)) if numbers else 0
    return [str(number) for number in range(1, width + 1)]


def split_sources(row: Row, text: str) -> list[str]:
    """Split "a,b,c" into its sources, unless a field has that whole name."""
    return [text] if _is_field(row, text) else [part.strip() for part in text.split(",")]


def read_source(row: Row, source: str, role: str) -> tuple[Any, list[str]]:
    """Return the value of a single source, and the fields that it comes from."""
    if "+" in source and not _is_field(row, source):
        taken = [read_source(row, part.strip(), role) for part in source.split("+")]
        texts = [row.as_text(value, names[0]) for value, names in taken]
        return " ".join(filter(None, texts)), [name for _, names in taken for name in names]
    if (name := find_field(row.values, source)) is not None:
        return row.values[name], [name]
    head, *path = source.split(".")
    if path and (name := find_field(row.values, head)) is not None:
        try:
            return _follow_path(row.values[name], path), [name]
        except KeyError:
            pass
    fields = ", ".join(list(row.values)[:12])
    raise row.fault(f"has no field {source!r} for --field {role}; its fields are {fields}")


def find_field(values: Mapping[str, Any], source: str) -> str | None:
    """Find a field by its exact name, by its name in another spelling, or by its number from 1."""
    if source in values:
        return source
    if alike := [name for name in values if header_key(name) == header_key(source)]:
        return alike[0]
    is_number = source.isdecimal() and 0 < int(source) <= len(values)
    return list(values)[int(source) - 1] if is_number else None


def with_roles(row: Row, moved: Mapping[str, Any], taken: Iterable[str]) -> Row:
    """Return the row with the `moved` values under their roles, and without the `taken` fields."""
    gone = set(taken)
    kept = {
        f"{name} (replaced)" if header_key(name) in moved else name: value
        for name, value in row.values.items()
        if name not in gone
    }
    return Row(row.source, row.place, kept | dict(moved))


def _is_field(row: Row, text: str) -> bool:
    return any(name.casefold() == text.casefold() for name in row.values)


def _follow_path(value: Any, path: Sequence[str]) -> Any:
    if not path:
        return value
    if isinstance(value, list):
        return [_follow_path(each, path) for each in value]
    if not isinstance(value, dict) or (key := find_field(value, path[0])) is None:
        raise KeyError(path[0])
    return _follow_path(value[key], path[1:])
