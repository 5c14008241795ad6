"""Pass, fail or undecided, from claims that each put a difference above an edge."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from namesake.stats.difference import Difference
from namesake.stats.looks import ALPHA

Decision = Literal["pass", "fail", "undecided"]

MOST_GROWTH = 100
_GROWTH = [MOST_GROWTH ** (step / 40) for step in range(1, 41)]


class Claim(NamedTuple):
    """The claim that a difference is above the `edge`."""

    difference: Difference
    edge: float
    alpha: float = ALPHA
    among: float = 1  # any one claim can fail, so it may fail falsely at alpha over this
    # The difference if every outcome that is unknown turned out in the claim's favour.
    at_best: Difference | None = None

    @property
    def may_fail(self) -> Difference:
        return self.at_best or self.difference


def passing_bound(difference: Difference, alpha: float) -> float:
    """Return the lower bound. All claims must pass, so their number needs no adjustment."""
    return difference.estimate - difference.margin(alpha, for_names=True)


def failing_bound(difference: Difference, among: float, alpha: float) -> float:
    return difference.interval(2 * alpha / among)[1]


def fails(claim: Claim) -> bool:
    is_beyond = claim.may_fail.estimate < claim.edge
    return is_beyond and failing_bound(claim.may_fail, claim.among, claim.alpha) < claim.edge


def judge(claim: Claim) -> Decision:
    if fails(claim):
        return "fail"
    return "pass" if passing_bound(claim.difference, claim.alpha) > claim.edge else "undecided"


def decide(claims: Sequence[Claim]) -> Decision:
    found = set(map(judge, claims))
    return "fail" if "fail" in found else "pass" if found == {"pass"} else "undecided"


def growth_to_decide(claims: Sequence[Claim], templates: bool, names: bool) -> float | None:
    """Return by what factor the sample would have to grow, if the estimates stayed the same."""
    return next((f for f in _GROWTH if would_decide(claims, f**templates, f**names)), None)


def would_decide(claims: Sequence[Claim], templates: float, names: float, cells: float = 1) -> bool:
    """Return whether a sample that has grown by these factors would decide the open claims."""
    grown = [
        each._replace(
            difference=each.difference.grown(templates, names, cells),
            at_best=each.at_best and each.at_best.grown(templates, names, cells),
        )
        for each in claims
        if judge(each) == "undecided"
    ]
    return decide(grown) != "undecided"
