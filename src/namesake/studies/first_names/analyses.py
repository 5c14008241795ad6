"""What the analyses' tables and report sections share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from namesake.audit.estimates.effects import TEXT_COLUMNS
from namesake.reporting.numbers import interval, number
from namesake.reporting.page import Picture
from namesake.reporting.tables import Cell, Table, lay_out
from namesake.storage.formats import Record

HEADLINE = "MOST → LEAST"  # the contrast that the report puts into words

# The columns that hold text, in any table of the study.
ANALYSIS_TEXT_COLUMNS = [
    *TEXT_COLUMNS,
    *("comparison", "template", "list", "name", "sex", "token", "matching", "positions"),
    *("subset", "contrast"),
]


class Results(NamedTuple):
    """A run's tables and PNG files by their names, and its analyses' records."""

    tables: Mapping[str, pd.DataFrame]
    figures: Mapping[str, bytes]
    probes: Sequence[Record] = ()
    renamings: Sequence[Record] = ()

    def pictures(self, **captions: str) -> list[Picture]:
        return [Picture(caption, self.figures[name]) for name, caption in captions.items()]

    def notes(self, analysis: str) -> list[str]:
        """Return what the analysis had to leave out, for each model."""
        own = [probe for probe in self.probes if probe["analysis"] == analysis]
        return [note for probe in own for note in probe["notes"]]


def pooled_table(
    title: str,
    note: str,
    data: pd.DataFrame,
    run: str,
    details: Callable[[Any], Cell],
    stub: Callable[[Any], Cell] | None = None,
) -> Table:
    """Print the effects that are pooled over runs, which are the rows with no value under `run`.

    The TSV keeps the single runs' rows too.
    """

    def cell(row: Any) -> Cell:
        return [number(row.effect, "+.3f"), interval(row.low, row.high, "+.3f"), *details(row)]

    pooled = data[data[run].isna()]
    table = lay_out(title, note, pooled, "contrast", lambda r: [r.model, r.measure], cell, stub)
    return replace(table, data=data)
