"""Release gates: limits that confidence bounds are held against."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import NamedTuple

from namesake.audit.groups import Groups
from namesake.errors import NamesakeError
from namesake.stats.gates import Claim, Decision, failing_bound, judge, passing_bound
from namesake.stats.inference import Means, quotient
from namesake.stats.looks import ALPHA


@dataclass(frozen=True)
class Gate:
    min_ratio: float | None = None
    max_gap: float | None = None
    max_flips: float | None = None

    @property
    def limits(self) -> dict[str, float]:
        return {rule: limit for rule, limit in asdict(self).items() if limit is not None}

    def check_limits(self, shares: bool = True, answers: bool = False) -> None:
        """`shares` is false where groups are compared on a number. It may come with `answers`."""
        for rule, limit in self.limits.items():
            flag = "--" + rule.replace("_", "-")
            is_share = shares or (answers and rule == "max_flips")
            if not is_share and rule != "max_gap":
                raise NamesakeError(f"{flag} needs outcomes of 0 and 1, or --favourable VALUE")
            if not 0 < limit < (1 if is_share else math.inf):
                wanted = "a share between 0 and 1, such as 0.05 for 5%" if is_share else "above 0"
                raise NamesakeError(f"{flag} must be {wanted}, not {limit:g}")

    @property
    def compares_groups(self) -> bool:
        return self.min_ratio is not None or self.max_gap is not None


class Check(NamedTuple):
    """One claim of a gate, in the units of its limit."""

    rule: str
    limit: float
    by: str
    group: str  # is held against `other`
    other: str
    values: tuple[float, ...]  # of the two
    estimate: float  # their ratio, how far the group is behind, or the flip rate
    low: float
    high: float
    outcome: Decision
    claim: Claim


def run_checks(
    gate: Gate, groupings: Sequence[Groups], flips: Means | None, alpha: float = ALPHA
) -> list[Check]:
    pairs = list(_ordered_pairs(groupings)) if gate.compares_groups else []
    count = len(pairs) * len(gate.limits.keys() - {"max_flips"}) + (gate.max_flips is not None)
    checks = []
    for rule, limit in gate.limits.items():
        if rule != "max_flips":
            checks += [_between(rule, limit, *pair, count, alpha) for pair in pairs]
        elif flips:
            claim = Claim(flips.level(weight=-1), -limit, alpha)
            found = _shortfall(claim, count)
            checks.append(Check(rule, limit, "", "", "", (), *found, judge(claim, count), claim))
    return checks


def _ordered_pairs(groupings: Sequence[Groups]) -> Iterator[tuple[Groups, str, str]]:
    for groups in groupings:
        both_ways = (pair[::step] for pair in groups.pairs for step in (1, -1))
        yield from ((groups, group, other) for group, other in dict.fromkeys(both_ways))


def _between(
    rule: str, limit: float, groups: Groups, group: str, other: str, count: int, alpha: float
) -> Check:
    means, pair = groups.rates or groups.numbers, (groups.place(group), groups.place(other))
    assert means
    values = tuple(float(means.means[index]) for index in pair)
    if rule == "max_gap":
        claim = Claim(means.gap(*pair), -limit, alpha)
        found = _shortfall(claim, count)
    else:
        claim, bound = Claim(means.gap(*pair, limit), 0, alpha), partial(means.ratio_limit, *pair)
        found = (
            quotient(*values),
            bound(lambda gap: -passing_bound(gap, alpha), upper=False, pivot=limit),
            bound(lambda gap: failing_bound(gap, count, alpha), upper=True, pivot=limit),
        )
    return Check(rule, limit, groups.by, group, other, values, *found, judge(claim, count), claim)


def _shortfall(claim: Claim, count: int) -> tuple[float, float, float]:
    gap, _, alpha = claim
    return -gap.estimate, -failing_bound(gap, count, alpha), -passing_bound(gap, alpha)
