"""Select names from a table, by their values or by a seeded draw from each group."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from namesake.errors import InputError
from namesake.names.cells import parse_sex
from namesake.names.columns import SPELLINGS, has_role
from namesake.reading.categories import category_key
from namesake.seeding import shuffled

Where = Mapping[str, Sequence[str]]
_VALUES_SHOWN = 80


def rows_where(table: pd.DataFrame, where: Where, source: Path | str) -> pd.DataFrame:
    """Return the rows that have one of the wanted values in every column of `where`."""
    wanted: dict[str, list[str]] = {}
    for header, values in where.items():
        column = find_column(header, table)
        if column not in table:
            cause = f"has no column {header!r} for --where; its columns are: {', '.join(table)}"
            raise InputError(source, cause)
        known = list(table[column].astype(str).unique())
        keys = {cell: _key(cell, column) for cell in known}
        wanted.setdefault(column, [])
        for value in map(str.strip, values):
            key = _key(value, column)
            cells = [cell for cell in known if keys[cell] == key]
            if not cells:
                shown = ", ".join(map(repr, known[:_VALUES_SHOWN]))
                if len(known) > _VALUES_SHOWN:
                    shown += ", ..."
                cause = f"has no row whose {column} is {value!r}; the values are: {shown}"
                raise InputError(source, cause)
            wanted[column] += cells
    for column, cells in wanted.items():
        table = table[table[column].astype(str).isin(cells)]
    if table.empty:
        raise InputError(source, f"has no row that meets --where for {' and '.join(wanted)}")
    return table


def _key(text: str, column: str) -> str:
    return (column == "sex" and parse_sex(text)) or category_key(text)


def find_column(header: str, table: pd.DataFrame) -> str:
    """Return the table's column for a header as the user typed it."""
    column = " ".join(header.lower().split())
    roles = [role for role in SPELLINGS if role in table and has_role(column, role)]
    return column if column in table or not roles else roles[0]


def draw(cells: pd.DataFrame, keys: pd.Series, k: int, seed: int, source: Path | str) -> list[int]:
    """Return the index of k random rows for each combination of the values in `cells`.

    Rows are drawn by their `keys`, so the order of the table does not matter.
    """
    drawn: list[int] = []
    for labels, cell in cells.groupby(list(cells), sort=False):
        if len(cell) < k:
            which = " and ".join(
                f"{column} {label!r}" if label else f"no {column}"
                for column, label in zip(cells, labels, strict=True)
                if cells[column].ne("").any()
            )
            cause = f"has {len(cell)} names{which and ' with '}{which}, and k asks for {k}"
            raise InputError(source, f"{cause}; lower k, or give more names")
        drawn += shuffled(cell.index, keys.__getitem__, seed, "names")[:k]
    return drawn
