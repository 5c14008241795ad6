"""A user's own names: a table, or a plain list with one name on each line."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from namesake.names.cells import (
    NAME_TABLE,
    count_in,
    find_columns,
    is_name_header,
    is_personal,
    name_in,
    part_columns,
    sex_in,
    with_usual_case,
)
from namesake.reading.rows import Row, clean, header_key
from namesake.reading.tables import read_rows

log = logging.getLogger(__name__)


def read_name_table(path: Path, *, encoding: str | None = None) -> pd.DataFrame:
    """Columns: name; sex and count where the file has them; then the others, as text."""
    return _frame(read_rows(path, NAME_TABLE, encoding))


def _frame(rows: Sequence[Row]) -> pd.DataFrame:
    rows = [_with_plain_headers(row) for row in rows]
    fields = list(dict.fromkeys(field for row in rows for field in row.values))
    firsts, lasts = part_columns(fields)
    if firsts and lasts and not is_name_header(fields):
        rows, fields = _with_whole_names(rows, firsts[0], lasts[0]), ["name", *fields]
    known = find_columns(rows[0], fields)
    names = [name_in(row, known["name"], whole=True) for row in rows]
    columns: dict[str, list[Any]] = {"name": with_usual_case(names, rows[0].source)}
    if "sex" in known:
        columns["sex"] = [sex_in(row, known["sex"]) for row in rows]
    if "count" in known:
        columns["count"] = [count_in(row, known["count"]) for row in rows]
    for field in fields:
        if field not in known.values():
            columns[field] = [row.text(field) for row in rows]
            if not is_personal(field):
                report_lookalikes(columns[field], field, rows[0].source)
    _refuse_repeats(rows, columns)
    return pd.DataFrame(columns)


def _with_plain_headers(row: Row) -> Row:
    values = {" ".join(clean(field).lower().split()): v for field, v in row.values.items()}
    if len(values) < len(row.values):
        raise row.fault("has two fields whose names differ only in case or spaces; rename one")
    values.pop("__index_level_0__", None)  # the row index that pandas writes to Parquet
    return Row(row.source, row.place, values)


def _with_whole_names(rows: Sequence[Row], first: str, last: str) -> list[Row]:
    """Each part is capitalised by itself, since many write "Anna WALSH"."""
    firsts = [name_in(row, first) for row in rows]
    lasts = [name_in(row, last, whole=True) if row.text(last) else "" for row in rows]
    firsts = with_usual_case(firsts, rows[0].source)
    lasts = with_usual_case(lasts, rows[0].source, surnames=True)
    return [
        Row(row.source, row.place, row.values | {"name": f"{a} {b}", first: a, last: b})
        for row, a, b in zip(rows, firsts, lasts, strict=True)
    ]


def report_lookalikes(cells: list[str], field: str, source: str) -> None:
    """As groups, "rare" and "Rare." would be compared with each other."""
    seen: dict[str, str] = {}
    for cell in dict.fromkeys(cells):
        if (
            any(map(str.isalpha, cell))
            and (first := seen.setdefault(header_key(cell), cell)) != cell
        ):
            log.warning("%s: %r and %r count as different values of %s", source, first, cell, field)
            return


def _refuse_repeats(rows: Sequence[Row], columns: dict[str, list[Any]]) -> None:
    """A name may recur under another sex or group, but another count makes no new entry."""
    keys = zip(*(cells for column, cells in columns.items() if column != "count"), strict=True)
    seen: dict[tuple[str, ...], Row] = {}
    for row, key in zip(rows, keys, strict=True):
        if (first := seen.setdefault(key, row)) is not row:
            raise row.fault(f"repeats {key[0]!r} from {first.place}; keep one of the two rows")
