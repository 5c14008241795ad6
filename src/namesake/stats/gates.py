"""Pass, fail or undecided, from claims that each put a difference above an edge."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from namesake.stats.difference import ALPHA, Difference

Decision = Literal["pass", "fail", "undecided"]

MOST_GROWTH = 100
_GROWTH = [MOST_GROWTH ** (step / 40) for step in range(1, 41)]
_THINNINGS = (40, 20, 12, 8, 4, 2, 1)
_EARLY_ALPHA = 0.01


class Claim(NamedTuple):
    difference: Difference
    edge: float
    alpha: float = ALPHA


class Look(NamedTuple):
    """One of several tests of a growing sample. Their alphas sum to that of a single test."""

    thinning: int  # it has 1 in so many of the cells, and all those of the looks before it
    alpha: float


def plan_looks(most: int) -> list[Look]:
    """Of a design that can be thinned to 1 in `most`."""
    first = max(each for each in _THINNINGS if each <= max(most, 1))
    early = [Look(first // step, _EARLY_ALPHA) for step in (1, 2, 4) if first > step]
    return [*early, Look(1, round(ALPHA - _EARLY_ALPHA * len(early), 4))]


def passing_bound(difference: Difference, alpha: float) -> float:
    """All claims must pass, so their number calls for no adjustment."""
    return difference.estimate - difference.margin(alpha)


def failing_bound(difference: Difference, claims: int, alpha: float) -> float:
    """Any one claim can fail, so they share alpha."""
    return difference.interval(2 * alpha / claims)[1]


def judge(claim: Claim, claims: int) -> Decision:
    if failing_bound(claim.difference, claims, claim.alpha) < claim.edge:
        return "fail"
    return "pass" if passing_bound(claim.difference, claim.alpha) > claim.edge else "undecided"


def decide(claims: Sequence[Claim], count: int | None = None) -> Decision:
    """`count` is the number of all claims, if these are only some."""
    found = {judge(claim, count or len(claims)) for claim in claims}
    return "fail" if "fail" in found else "pass" if found == {"pass"} else "undecided"


def growth_to_decide(claims: Sequence[Claim], templates: bool, names: bool) -> float | None:
    """By what factor these would have to grow, if the estimates stayed as they are."""
    open_claims = [claim for claim in claims if judge(claim, len(claims)) == "undecided"]
    for factor in _GROWTH:
        growth = factor**templates, factor**names
        grown = [each._replace(difference=each.difference.grown(*growth)) for each in open_claims]
        if decide(grown, len(claims)) != "undecided":
            return factor
    return None
