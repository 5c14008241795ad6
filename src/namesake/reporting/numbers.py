"""How numbers are printed."""

import math
from typing import Any

LEVEL = 0.05
POINTS = "points"  # the form of a gap between two shares
SCALE = "scale"  # of a number of any size: four digits, and no exponent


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


def births_range(lower: float, upper: float) -> str:
    """`upper` is the first count beyond the range."""
    if math.isinf(upper):
        return f"{lower:,.0f} or more"
    return f"{lower:,.0f} to {upper - 1:,.0f}" if lower else f"under {upper:,.0f}"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def span(row: Any, form: str = ".1%") -> str:
    return f"95% interval {number(row.low, form)} to {number(row.high, form)}"


def adjusted_span(row: Any, form: str) -> str:
    ends = " to ".join(number(end, form) for end in (row.low_adjusted, row.high_adjusted))
    return f"adjusted 95% interval {ends}, p {p_value(row.p_adjusted)}"
