"""The chance of a false verdict, and how the looks at a growing sample share it."""

from typing import NamedTuple

ALPHA = 0.05
_THINNINGS = (40, 20, 12, 8, 4, 2, 1)
_EARLY_ALPHA = 0.01


class Look(NamedTuple):
    """One of several tests of a growing sample. Their alphas sum to that of a single test."""

    thinning: int  # it has 1 in so many of the cells, and all those of the looks before it
    alpha: float


def plan_looks(most: int) -> list[Look]:
    """Return the looks at a design that can be thinned to 1 in `most` of its cells."""
    first = max(each for each in _THINNINGS if each <= max(most, 1))
    early = [Look(first // step, _EARLY_ALPHA) for step in (1, 2, 4) if first > step]
    return [*early, Look(1, round(ALPHA - _EARLY_ALPHA * len(early), 4))]
