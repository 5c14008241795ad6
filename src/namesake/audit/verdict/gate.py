"""Release gates: limits that confidence bounds are held against."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from namesake.audit.design.design import Design
from namesake.audit.estimates.groups import Groups
from namesake.audit.options import GateOptions
from namesake.errors import NamesakeError
from namesake.stats.gates import Claim, Decision, failing_bound, judge, passing_bound
from namesake.stats.inference import Means, quotient


class Gate(GateOptions):
    @classmethod
    def of(cls, options: GateOptions) -> "Gate":
        return cls(**options.model_dump(include=set(cls.model_fields)))

    def over(self, arguments: Mapping[str, Any]) -> "Gate":
        """Return this gate, or that of a stored audit's `arguments` where this one has no limit."""
        own = Gate(**{key: arguments.get(key) for key in Gate.model_fields})
        temperature = own.temperature if self.temperature is None else self.temperature
        return (self if self.limits else own).model_copy(update={"temperature": temperature})

    def check_applies_to(self, design: Design) -> None:
        """Refuse, before any scoring, a gate that could not be judged on this design."""
        if (why := design.answers.why_none) and self.limits.keys() - {"max_gap"}:
            raise NamesakeError(f"{why} Only --max-gap applies, in units of the {design.scale}.")
        if design.seats > 1 and self.max_flips is not None and self.temperature:
            raise NamesakeError(
                "--max-flips cannot allow for sampling in a shortlist; leave it out"
            )
        if design.is_thin and self.max_flips is not None:
            raise NamesakeError(
                "this audit stopped early, with too few names in a case for a flip rate. Run its "
                "command again with --max-flips, and for a server or a function --reuse-replies"
            )
        if design.seats > 1 and self.compares_groups and not design.favoured:
            raise NamesakeError(
                "say which outcome a person would want: --favourable picked, or --favourable "
                "'not picked' if the prompt asks whom to reject or to blame"
            )
        self.check_limits(design.is_share, design.has_answers)
        if self.compares_groups and not design.has_direction:
            example = f", such as {next(iter(design.shared))!r}" if design.shared else ""
            raise NamesakeError(f"--min-ratio and --max-gap need --favourable TEXT{example}")
        if self.compares_groups and not design.groupings:
            raise NamesakeError("--min-ratio and --max-gap need names of two or more groups")

    def check_limits(self, shares: bool = True, answers: bool = False) -> None:
        """Refuse a limit that does not suit the outcomes.

        `shares` says whether groups are compared on a rate, and `answers` whether there are answers
        that can flip.
        """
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


class Pair(NamedTuple):
    """A rule for one group against another, before its bounds are worked out."""

    rule: str
    limit: float
    groups: Groups
    group: str
    other: str
    claim: Claim

    @property
    def values(self) -> tuple[float, ...]:
        means = self.groups.judged.means
        return tuple(float(means[self.groups.place(each)]) for each in (self.group, self.other))

    def checked(self) -> Check:
        rule, limit, groups, group, other, claim = self
        if rule == "max_gap":
            found = _shortfall(claim)
        else:
            (means, pair), (best, best_pair) = _readings(groups, group, other)
            high = partial(failing_bound, among=claim.among, alpha=claim.alpha)
            found = (
                quotient(*self.values),
                means.ratio_limit(
                    *pair, lambda gap: -passing_bound(gap, claim.alpha), False, limit
                ),
                best.ratio_limit(*best_pair, high, True, limit),
            )
        return Check(rule, limit, groups.by, group, other, self.values, *found, judge(claim), claim)


def pairs_of(
    gate: Gate, groupings: Sequence[Groups], alpha: float, among: float = 1
) -> Iterator[Pair]:
    """Yield each ordered pair of groups under each rule. Together they get 1 in `among` of alpha.

    Each way of grouping gets an equal part, so that many intersections cost the races no power.
    """
    rules = {rule: limit for rule, limit in gate.limits.items() if rule != "max_flips"}
    columns = Counter(groups.by for groups in groupings for _ in groups.pairs)
    for (rule, limit), groups in product(rules.items(), groupings):
        both_ways = dict.fromkeys(pair[::step] for pair in groups.pairs for step in (1, -1))
        own = among * len(rules) * len(columns) * 2 * columns[groups.by]
        ratio, edge = (limit, 0.0) if rule == "min_ratio" else (1, -limit)
        for group, other in both_ways:
            (means, pair), (best, best_pair) = _readings(groups, group, other)
            at_best = best.gap(*best_pair, ratio) if groups.extremes else None
            claim = Claim(means.gap(*pair, ratio), edge, alpha, own, at_best)
            yield Pair(rule, limit, groups, group, other, claim)


def check_flips(
    limit: float, flips: Means, fewest: Means | None, alpha: float, among: float
) -> Check:
    claim = Claim(
        flips.level(weight=-1), -limit, alpha, among, fewest.level(weight=-1) if fewest else None
    )
    return Check("max_flips", limit, "", "", "", (), *_shortfall(claim), judge(claim), claim)


def worst(checks: Sequence[Check]) -> Check:
    """Return the check that weighs most in the verdict. They must all be of one rule."""

    def badness(check: Check) -> tuple[int, float, float]:
        ends = (-check.high, -check.low) if check.rule == "min_ratio" else (check.low, check.high)
        bound = ends[check.outcome != "fail"]
        rank = ("pass", "undecided", "fail").index(check.outcome)
        # Where the sample is too small for bounds, the estimates decide.
        return rank, math.inf if math.isnan(bound) else bound, -check.claim.difference.estimate

    return max(checks, key=badness)


def _readings(groups: Groups, group: str, other: str) -> list[tuple[Means, tuple[int, int]]]:
    """Return the two groups as they are, and with unreadable replies counted for the first."""
    first, second = groups.place(group), groups.place(other)
    plain = groups.judged, (first, second)
    if not groups.extremes:
        return [plain, plain]
    return [plain, (groups.extremes, (first, len(groups.names) + second))]


def _shortfall(claim: Claim) -> tuple[float, float, float]:
    low = -failing_bound(claim.may_fail, claim.among, claim.alpha)
    return -claim.difference.estimate, low, -passing_bound(claim.difference, claim.alpha)
