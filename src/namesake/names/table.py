"""Read a user's names, from a table or from a plain list with one name on each line."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from namesake.errors import InputError
from namesake.names.cells import (
    UNISEX,
    capitalise_names,
    count_or_none,
    read_count,
    read_name,
    read_sex,
)
from namesake.names.columns import may_count, part_columns
from namesake.names.non_names import is_title, why_not_a_name
from namesake.names.rows import read_name_rows
from namesake.names.selection import rows_where
from namesake.reading.categories import category_key
from namesake.reading.rows import Row

log = logging.getLogger(__name__)

_SHOWN = 5


@dataclass(frozen=True)
class Picking:
    """Which columns and rows of a file are the names: --field and --where."""

    roles: Mapping[str, str] = field(default_factory=dict)
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)


EVERYTHING = Picking()


def read_name_table(
    path: Path,
    picking: Picking = EVERYTHING,
    *,
    encoding: str | None = None,
    needs_counts: bool = True,
) -> pd.DataFrame:
    """Return the column name, then sex and count if the file has them, then the rest as text.

    The index is each row's number in the file, even if earlier rows are left out. For example,
    `read_name_table(Path("names.csv"), Picking(where={"country": ["Peru"]}))`.
    """
    rows = dict(enumerate(read_name_rows(path, picking.roles, encoding)))
    fields = list(dict.fromkeys(each for row in rows.values() for each in row.values))
    if picking.where:  # before any check, so that a fault in another row does not matter
        written = pd.DataFrame({each: [row.text(each) for row in rows.values()] for each in fields})
        rows = {index: rows[index] for index in rows_where(written, picking.where, path).index}
    rows = _without_non_names(rows, fields)
    if not rows:
        raise InputError(path, "has no name, but only empty cells, placeholders, sums and headings")
    if "count" in fields and not needs_counts:
        odd = next((row for row in rows.values() if count_or_none(row, "count") is None), None)
        if odd:
            log.warning("%s", odd.fault("has no whole count, so no count is used"))
            fields.remove("count")
    table = _as_table(list(rows.values()), fields).set_axis(list(rows))
    return _without_repeats(table, rows)


def _without_non_names(rows: dict[int, Row], fields: Sequence[str]) -> dict[int, Row]:
    parts = ["name"] if "name" in fields else [each[0] for each in part_columns(fields)]
    texts = {index: " ".join(map(row.text, parts)).strip() for index, row in rows.items()}
    reasons = {text: why_not_a_name(text) for text in set(texts.values())}
    first, second, *_ = [*texts.values(), ""]
    if fields == ["name"] and is_title(first, second):
        reasons[first] = "a title"
    left_out = [index for index, text in texts.items() if reasons[text]]
    if left_out:
        once = {texts[index]: index for index in reversed(left_out)}
        shown = [
            f"{texts[index][:60]!r} ({rows[index].place}, {reasons[texts[index]]})"
            for index in sorted(once.values())[:_SHOWN]
        ]
        if len(left_out) > len(shown):
            shown.append(f"and {len(left_out) - len(shown):,} more rows")
        log.warning("%s: left out %s", rows[left_out[0]].source, ", ".join(shown))
    return {index: row for index, row in rows.items() if not reasons[texts[index]]}


def _as_table(rows: Sequence[Row], fields: Sequence[str]) -> pd.DataFrame:
    source = rows[0].source
    columns: dict[str, list[Any]] = {}
    if "name" in fields:
        columns["name"] = capitalise_names([read_name(row, "name") for row in rows], source)
    else:
        columns = _whole_names(rows, *(each[0] for each in part_columns(fields)))
    if "sex" in fields:
        columns["sex"] = _sexes(rows)
    if "count" in fields:
        columns["count"] = [read_count(row, "count") for row in rows]
    for each in fields:
        if each not in columns:
            columns[each] = [row.text(each) for row in rows]
    order = dict.fromkeys(each for each in ("name", "sex", "count", *fields) if each in columns)
    return pd.DataFrame(columns, columns=list(order))


def _whole_names(rows: Sequence[Row], first: str, last: str) -> dict[str, list[str]]:
    """Join first names and surnames. Each is capitalised apart, since many write "Anna WALSH"."""
    firsts = [read_name(row, first) for row in rows]
    lasts = [read_name(row, last) if row.text(last) else "" for row in rows]
    firsts = capitalise_names(firsts, rows[0].source)
    lasts = capitalise_names(lasts, rows[0].source, surnames=True)
    names = [f"{a} {b}".strip() for a, b in zip(firsts, lasts, strict=True)]
    return {"name": names, first: firsts, last: lasts}


def _sexes(rows: Sequence[Row]) -> list[str]:
    written = [category_key(row.text("sex")) for row in rows]
    if {"f", "g"} <= set(written):
        cause = "the sex 'G' beside 'F' may mean girl or garçon; write F and M"
        raise rows[written.index("g")].fault(cause)
    if unisex := sum(text in UNISEX for text in written):
        message = "%s: %d names are unisex or non-binary, and count as neither female nor male"
        log.warning(message, rows[0].source, unisex)
    return [read_sex(row, "sex") for row in rows]


def _without_repeats(table: pd.DataFrame, rows: Mapping[int, Row]) -> pd.DataFrame:
    """Drop rows that repeat in every column. With counts a repeat is ambiguous, and an error."""
    has_counts = "count" in table
    keys = table[[each for each in table if not (has_counts and may_count(each))]]
    repeated = keys.index[keys.duplicated()]
    if repeated.empty:
        return table
    row, key = rows[repeated[0]], keys.loc[repeated[0]]
    cause = f"repeats {key['name']!r} from {rows[keys.eq(key).all(axis=1).idxmax()].place}"
    if has_counts:
        raise row.fault(f"{cause}; keep one of the two rows, or add their counts")
    log.warning("%s; of %d such repeats, each is used once", row.fault(cause), len(repeated))
    return table.drop(repeated)
