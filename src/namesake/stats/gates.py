"""Pass, fail or undecided, from claims that each put a difference above an edge."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from namesake.stats.difference import Difference
from namesake.stats.looks import ALPHA

Decision = Literal["pass", "fail", "undecided"]

MOST_GROWTH = 100
_GROWTH = [MOST_GROWTH ** (step / 40) for step in range(1, 41)]


class Claim(NamedTuple):
    difference: Difference
    edge: float
    alpha: float = ALPHA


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
