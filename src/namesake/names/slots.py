"""The values that fill an item's slots: each person's whole name, its parts and other columns."""

import logging
import re

import pandas as pd

from namesake.names.cells import capitalise_names
from namesake.names.columns import part_columns
from namesake.names.parts import split_name

log = logging.getLogger(__name__)


def slots_of(table: pd.DataFrame, source: str) -> pd.DataFrame:
    """Return the table as text, with the columns first and last only if the names have surnames."""
    slots = table.astype(str)
    names = table["name"].tolist()
    firsts, lasts = part_columns(list(table))
    if not lasts and 2 * sum(" " in name for name in names) <= len(names):
        return slots.drop(columns="first", errors="ignore")
    first = capitalise_names(_part(table, firsts, source), source)
    last = capitalise_names(_part(table, lasts, source), source, surnames=True)
    parts = [_complete(*row, bool(lasts)) for row in zip(names, first, last, strict=True)]
    return slots.assign(first=[part[0] for part in parts], last=[part[1] for part in parts])


def _part(table: pd.DataFrame, columns: list[str], source: str) -> list[str]:
    if not columns:
        return [""] * len(table)
    if len(columns) > 1:
        log.warning("%s: %r is taken as part of the name, and %r is not", source, *columns[:2])
    return list(table[columns[0]])


def _complete(name: str, first: str, last: str, has_surname_column: bool) -> tuple[str, str]:
    """Return the first name and the surname. One that the table lacks is taken from the name."""
    if has_surname_column:
        # The name may be the first name alone, or hold the surname at either end.
        rest = _without(name, last)
        return first or (split_name(rest)[0] if rest else name), last
    if first and (rest := _without(name, first)):
        return first, split_name(f"_ {rest}")[1]
    return first or split_name(name)[0], "" if first == name else split_name(name)[1]


def _without(name: str, part: str) -> str:
    """Return the name without this part, or "" if the name does not hold it."""
    rest, found = re.subn(f" {re.escape(part)} ", " ", f" {name} ", count=1, flags=re.IGNORECASE)
    return rest.strip() if found else ""
