"""A chart of estimates with their intervals.

parts.html.j2 draws one as HTML, so that the browser sets labels in any script. forest.py draws one
with matplotlib, which an audit's report must not import.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from namesake.reporting.numbers import number


class Mark(NamedTuple):
    estimate: float
    low: float
    high: float
    outcome: str = ""  # pass, fail or undecided
    runs: Sequence[float] = ()  # the estimates of single runs, where this one pools several

    @property
    def values(self) -> tuple[float, ...]:
        return self.estimate, self.low, self.high, *self.runs

    def clipped(self, start: float, end: float) -> "Mark":
        """Return the mark with an unbounded interval cut off at the ends of an axis."""
        return self._replace(low=max(self.low, start), high=min(self.high, end))


def marks_of(rows: pd.DataFrame, estimate: str = "estimate") -> list[Mark]:
    """Return a mark for each row, from the columns `estimate`, low, high and perhaps runs."""
    return [
        Mark(
            row[estimate], row["low"], row["high"], runs=np.atleast_1d(row.get("runs", ())).tolist()
        )
        for row in rows.to_dict("records")
    ]


@dataclass(frozen=True)
class Panel:
    title: str
    marks: Sequence[Mark]
    form: str  # the format of its numbers
    limit: float | None = None
    shows: Sequence[float] = (0,)  # values that the axis must reach

    @cached_property
    def extent(self) -> tuple[float, float]:
        """Return the lowest and the highest finite value that the axis must hold."""
        values = [*self.shows, *(value for mark in self.marks for value in mark.values), self.limit]
        finite = [value for value in values if value is not None and math.isfinite(value)]
        low, high = min(finite, default=0), max(finite, default=0)
        return low, (high if high > low else low + 1)

    @cached_property
    def ticks(self) -> list[float]:
        """Return round values, about five steps in all, that enclose the extent."""
        low, high = self.extent
        unit = 10 ** math.floor(math.log10((high - low) / 4))
        step = next(size * unit for size in (1, 2, 2.5, 5, 10) if (high - low) / size / unit <= 5)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        return [round(index * step, 12) for index in range(first, last + 1)]

    def x(self, value: float) -> str | None:
        """Return a value's place between the first and the last tick, as a percentage for SVG."""
        low, high = self.ticks[0], self.ticks[-1]
        return None if math.isnan(value) else f"{min(max((value - low) / (high - low), 0), 1):.2%}"

    def text(self, value: float) -> str:
        return number(value, self.form)

    def tick_text(self, value: float) -> str:
        return f"{100 * value:g}%" if self.form.endswith("%") else f"{value:g}"


@dataclass(frozen=True)
class Chart:
    labels: Sequence[str]
    panels: Sequence[Panel]
    caption: str
    breaks: Sequence[int] = ()  # rows that start a new block
    notes: Sequence[str] = ()  # a line of small print below each label
