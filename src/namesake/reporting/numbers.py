"""How numbers are printed."""

import math
from collections.abc import Iterable
from itertools import islice
from typing import Any

LEVEL = 0.05  # the significance level
# Two formats that `number` takes besides Python's own.
POINTS = "points"  # a gap between two shares, in percentage points
SCALE = "scale"  # a number of any size, with about four digits and no exponent


def number(value: float, form: str = ".3f") -> str:
    if math.isnan(value):
        return "n/a"
    if form == POINTS:
        return f"{number(100 * value, '.1f')} points"
    if form == SCALE:
        form = ",.0f" if abs(value) >= 1000 else ".4g" if abs(value) >= 1 else ".3g"
        form = ".5f" if 0 < abs(value) < 1e-3 else form
    return ("+∞" if value > 0 else "-∞") if math.isinf(value) else format(value + 0.0, form)


def interval(low: float, high: float, form: str = ".3f") -> str:
    return "n/a" if math.isnan(low) else f"[{number(low, form)}, {number(high, form)}]"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p)


def stars(p: float) -> str:
    return "*" * sum(p < level for level in (LEVEL, 0.01, 0.001))


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def span(row: Any, form: str = ".1%") -> str:
    """Put a table row's interval into words."""
    return f"95% interval {number(row.low, form)} to {number(row.high, form)}"


def adjusted_span(row: Any, form: str) -> str:
    """Put into words a row's interval and p-value, as adjusted for the number of comparisons."""
    ends = " to ".join(number(end, form) for end in (row.low_adjusted, row.high_adjusted))
    return f"adjusted 95% interval {ends}, p {p_value(row.p_adjusted)}"


def first_few(texts: Iterable[str], most: int) -> str:
    """Return the texts with commas between them, and with dots for those beyond the `most`."""
    shown = list(islice(texts, most + 1))
    return ", ".join([*shown[:most], "..."] if len(shown) > most else shown)
