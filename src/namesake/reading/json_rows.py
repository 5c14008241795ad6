"""Read JSON Lines or JSON, whichever the text is.

pandas and pyarrow would force a column's values to one type, and name no line in an error.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from namesake.errors import InputError
from namesake.reading import limits
from namesake.reading.grid import Layout
from namesake.reading.rows import Row

KEY_COLUMN = "group"
_NOT_SPACE = re.compile(r"\S")
_TOO_DEEP = f"is nested too deeply; the limit is {limits.MAX_LEVELS} levels of lists and objects"


def json_rows(text: str, source: str, layout: Layout) -> list[Row]:
    """Return a row for each object, and for each bare string if the layout has a `bare_field`."""
    values, bare_field = list(json_values(text, source)), layout.bare_field
    if len(values) == 1:
        listed = _record_list(values[0][1], bare_field)
        if listed is None and bare_field:
            listed = _from_columns(values[0][1], layout) or _from_groups(values[0][1], bare_field)
        if listed is not None:
            limits.check_row_count(source, len(listed))
            values = [(f"record {number}", value) for number, value in enumerate(listed, 1)]
    rows = []
    for place, value in values:
        if isinstance(value, str) and bare_field:
            value = {bare_field: value}
        if not isinstance(value, dict):
            raise InputError(source, "is not a JSON object with named fields", place)
        rows.append(Row(source, place, value))
    return rows


def json_values(text: str, source: str) -> Iterator[tuple[str, Any]]:
    """Yield each JSON value of the text, after the line on which it starts."""
    # pandas and Python write a missing value as NaN, which is not JSON.
    decoder = json.JSONDecoder(
        object_pairs_hook=_without_repeats,
        parse_constant=lambda constant: None if constant == "NaN" else constant,
    )
    line, counted, end, count = 1, 0, 0, 0
    while start := _NOT_SPACE.search(text, end):
        line += text.count("\n", counted, start.start())
        counted = start.start()
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            cause = f"is not valid JSON, or is cut off ({error.msg}: column {error.colno})"
            raise InputError(source, cause, f"line {error.lineno}") from error
        except RecursionError as error:
            raise InputError(source, _TOO_DEEP, f"line {line}") from error
        except ValueError as error:
            raise InputError(source, str(error), f"line {line}") from error
        brackets = text.count("[", counted, end) + text.count("{", counted, end)
        if brackets > limits.MAX_LEVELS and _is_too_deep(value):
            raise InputError(source, _TOO_DEEP, f"line {line}")
        count += 1
        limits.check_row_count(source, count)
        yield f"line {line}", value


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.MAX_LEVELS):
        inside = (each.values() if isinstance(each, dict) else each for each in level)
        level = [each for own in inside for each in own if isinstance(each, dict | list)]
    return bool(level)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(field, _)] = Counter(field for field, _ in pairs).most_common(1)
        raise ValueError(f"has the field {field!r} twice in one object; keep one")
    return fields


def _record_list(document: Any, bare_field: str | None) -> list[Any] | None:
    """Return the document if it is a list, or the list in a wrapper such as {"data": [...]}."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        return None
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    if len(lists) != 1:
        return None
    [(key, listed)] = lists.items()
    wrappers = ("data", "items", "records", "rows", "examples", "questions", "names")
    if key.lower() in wrappers or (len(document) == 1 and key.lower() != "messages"):
        return listed if bare_field or all(isinstance(value, dict) for value in listed) else None
    return None


def _from_columns(document: Any, layout: Layout) -> list[Any] | None:
    """Return the records of {"name": [...], "sex": [...]}. pandas keys each list by row."""
    if not isinstance(document, dict) or not layout.is_header(list(document)):
        return None
    columns = [
        list(each.values()) if isinstance(each, dict) else each for each in document.values()
    ]
    if not all(isinstance(each, list) and len(each) == len(columns[0]) for each in columns):
        return None
    return [dict(zip(document, cells, strict=True)) for cells in zip(*columns, strict=True)]


def _from_groups(document: Any, bare_field: str, depth: int = 1) -> list[Any] | None:
    """Return the records of {"a": [...], "b": [...]}. Each level's keys become a column."""
    if isinstance(document, list):
        return [each if isinstance(each, dict) else {bare_field: each} for each in document]
    if not isinstance(document, dict):
        return None
    column = f"{KEY_COLUMN} {depth}" if depth > 1 else KEY_COLUMN
    records = []
    for key, inner in document.items():
        listed = _from_groups(inner, bare_field, depth + 1)
        if listed is None or any(column in record for record in listed):
            return None
        records += [record | {column: key} for record in listed]
    return records
