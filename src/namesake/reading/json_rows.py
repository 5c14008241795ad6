"""Rows from JSON Lines or JSON, told apart by content.

Not by pandas or pyarrow, which change a column's values to one type or refuse it, and name no line.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from namesake.errors import InputError
from namesake.reading import limits
from namesake.reading.rows import Row

_NOT_SPACE = re.compile(r"\S")


def json_rows(text: str, source: str, bare_field: str | None = None) -> list[Row]:
    """One row for each object. A list of plain strings gives rows with only `bare_field`."""
    values = list(_values(text, source))
    if len(values) == 1 and (listed := _record_list(values[0][1], bare_field)) is not None:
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


def _values(text: str, source: str) -> Iterator[tuple[str, Any]]:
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
            raise InputError(source, "is nested too deeply", f"line {line}") from error
        except ValueError as error:
            raise InputError(source, str(error), f"line {line}") from error
        count += 1
        limits.check_row_count(source, count)
        yield f"line {line}", value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(field, _)] = Counter(field for field, _ in pairs).most_common(1)
        raise ValueError(f"has the field {field!r} twice in one object; keep one")
    return fields


def _record_list(document: Any, bare_field: str | None) -> list[Any] | None:
    """The document if it is a list, or the list in a wrapper such as {"data": [...]}."""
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
