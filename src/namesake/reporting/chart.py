"""Estimates with intervals, as rows of a page. The browser sets the labels, in any script."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from namesake.reporting.numbers import number


class Mark(NamedTuple):
    estimate: float
    low: float
    high: float
    outcome: str = ""  # pass, fail or undecided


@dataclass(frozen=True)
class Panel:
    title: str
    marks: Sequence[Mark]
    form: str  # of its numbers
    limit: float | None = None
    shows: Sequence[float] = (0,)  # values that the axis must reach

    @cached_property
    def ticks(self) -> list[float]:
        values = [*self.shows, *(value for mark in self.marks for value in mark[:3])]
        values = [
            value for value in (*values, self.limit) if value is not None and math.isfinite(value)
        ]
        low, high = min(values, default=0), max(values, default=0)
        high += low == high
        unit = 10 ** math.floor(math.log10((high - low) / 4))
        step = next(size * unit for size in (1, 2, 2.5, 5, 10) if (high - low) / size / unit <= 5)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        return [round(index * step, 12) for index in range(first, last + 1)]

    def x(self, value: float) -> str | None:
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
    notes: Sequence[str] = ()  # one to stand below each label
