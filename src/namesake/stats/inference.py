"""From lists' sides to their levels, gaps, ratios and paired changes, each with its variance."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import optimize, sparse

from namesake.stats.difference import ROUNDING, Difference, Term
from namesake.stats.looks import ALPHA
from namesake.stats.measures import Side, without_names
from namesake.stats.variance import CaseTerms, ListTerms, PartTerms


class Means:
    """Several lists' means, over the templates in which all have a value."""

    def __init__(
        self,
        sides: Sequence[Side],
        template_blocks: np.ndarray | None = None,
        runs: np.ndarray | None = None,
    ) -> None:
        """`runs` has each list's mean in each of the training runs that `sides` average."""
        self.sides, self._template_blocks = sides, template_blocks
        values = np.stack([side.values for side in sides])
        usable = np.flatnonzero(~np.isnan(values).any(axis=0))
        self.values, self.templates, self._runs = values[:, usable], len(usable), runs
        self.means = self.values.mean(axis=1) if len(usable) else np.full(len(sides), np.nan)
        self._lists = [ListTerms(side, usable) for side in sides]
        self._parts = [PartTerms(self._lists, part) for part in range(len(sides[0].name_clusters))]
        blocks = np.zeros_like(usable) if template_blocks is None else template_blocks[usable]
        self._tie = ROUNDING * np.abs(self.values).max(initial=1)
        cases = None if sides[0].cases is None else sides[0].cases[usable]
        self._cases = CaseTerms(self.values, blocks, cases)

    def of_sides(self, sides: Sequence[Side]) -> "Means":
        """Return the means of other sides over the same templates."""
        return Means(sides, self._template_blocks)

    def squared_gap(self, first: int, second: int) -> Difference:
        """Return the mean square of the templates' own gaps, less what drawing the names adds.

        For shares it is how much more often two names disagree across the lists than within them.
        A thin sample does not show what the names add, so to foresee a larger one nothing is taken
        off, which gives the most that it could show. Lone names give no other estimate.
        """
        one, other = self.sides[first], self.sides[second]
        gaps = one.values - other.values
        if one.is_lone or other.is_lone or (one.is_thin and one.growth > 1):
            most = gaps**2 if one.growth > 1 else np.full_like(gaps, np.nan)
            alone = replace(
                without_names(most), reach=one.reach, cases=one.cases, growth=one.growth
            )
            return replace(Means([alone]).level(), never_seen=0)
        by_chance = sum((side.residuals * side.residuals).sum(axis=1) for side in (one, other))
        enough = np.minimum(*(side.seen.sum(axis=1) for side in (one, other))) > 1
        squares = np.where(enough, gaps**2 - by_chance, np.nan)
        slopes = sparse.diags_array(2 * np.nan_to_num(gaps))
        sides = [
            replace(side, values=values, residuals=slopes @ side.residuals)
            for side, values in ((one, squares), (other, 0 * squares))
        ]
        return replace(self.of_sides(sides).gap(), never_seen=0)

    def level(self, index: int = 0, weight: float = 1) -> Difference:
        return self._sum({index: weight})

    def level_interval(self, index: int = 0) -> tuple[float, float]:
        level = self.level(index)
        if not level.reach:
            return level.interval()
        # A share is read from its nearer end, where it may be sparse, and that cannot pass 0 or 1.
        end = round(np.nan_to_num(level.estimate))
        moved = self._count_moved(self.values[index] - end)
        distance = replace(level, estimate=level.estimate - end, moved=moved, never_seen=0)
        low, high = np.clip(np.add(distance.interval(), end), 0, 1)
        return float(np.minimum(low, level.estimate)), float(np.maximum(high, level.estimate))

    def gap(self, first: int = 0, second: int = 1, ratio: float = 1) -> Difference:
        """Return the first list's mean minus `ratio` times the second's."""
        return self._sum({first: 1, second: -ratio})

    def lead(self, index: int) -> Difference:
        """Return one list's mean minus that of all, in which the templates' spread cancels."""
        count = len(self.means)
        return self._sum({row: (row == index) - 1 / count for row in range(count)})

    def ratio_limit(
        self,
        first: int,
        second: int,
        slack: Callable[[Difference], float],
        upper: bool,
        pivot: float = 1,
    ) -> float:
        """Return Fieller's limit for the ratio of two lists' means.

        It is the farthest r at which the `slack` of first - r * second is not negative. It falls on
        the side of `pivot` that the slack at `pivot` says.
        """

        def at(angle: float) -> float:  # r is its tangent, so that infinity is in reach
            return slack(self._sum({first: math.cos(angle), second: -math.sin(angle)}))

        if not self.gap(first, second).is_testable:
            return math.nan
        inner = math.atan2(*np.maximum(self.means[[first, second]], 0))
        outer, middle = math.pi / 2 * upper, math.atan(pivot)
        if min(inner, outer) < middle < max(inner, outer):
            inner, outer = (middle, outer) if at(middle) >= 0 else (inner, middle)
        angle = outer if at(outer) >= 0 else optimize.brentq(at, inner, outer, xtol=1e-10)
        limit = math.inf if angle == math.pi / 2 else math.tan(angle)
        ends = (limit, quotient(*self.means[[first, second]]))
        return max(ends) if upper else min(ends)

    def _count_moved(self, values: np.ndarray) -> int:
        return int(np.count_nonzero(self._cases.by_case(1.0 * (np.abs(values) > self._tie))))

    def _sum(self, weights: dict[int, float]) -> Difference:
        rows, c = list(weights), np.array(list(weights.values()))
        lists = [(abs(weight), self._lists[row]) for row, weight in weights.items()]
        templates, by_run = min(terms.templates for _, terms in lists), Term(0, 1)
        if self._runs is not None and (runs := self._runs.shape[1]) > 1:
            by_run = Term(np.var(c @ self._runs[rows], ddof=1) / runs, runs - 1)
        every_weight = np.bincount(rows, c, len(self.means))
        by_template, third_moment = self._cases.of(every_weight, templates)
        gain = max(self.sides[row].case_gain for row in rows)
        by_template, third_moment = (
            by_template._replace(variance=gain * by_template.variance),
            third_moment * gain**1.5,
        )
        cases = self._cases.count(templates)
        if (worth := min(self.sides[row].effective_cases for row in rows)) < cases:
            by_template, cases = _of_fewer(by_template, cases, worth), worth
        moved = self._count_moved(c @ self.values[rows])
        found = Difference(
            # Rounding alone has so little spread that it would pass for a clear gap.
            estimate=float(c @ self.means[rows]) if moved or not self.templates else 0.0,
            templates=templates,
            cases=cases,
            names=min(terms.names for _, terms in lists),
            moved=moved,
            reach=max(weight * terms.reach for weight, terms in lists),
            by_template=by_template,
            by_name=tuple(Term(w**2 * t.by_name[0], t.by_name[1]) for w, t in lists),
            by_cell=tuple(Term(w**2 * t.by_cell[0], t.by_cell[1]) for w, t in lists),
            third_moment=third_moment,
            by_part=tuple(part.of(every_weight) for part in self._parts),
            name_reach=tuple(self._name_reach(*each) for each in weights.items()),
            by_run=by_run,
            never_seen=max(weight * terms.reach * terms.is_zero for weight, terms in lists),
        )
        growth = self.sides[0].growth
        return found if growth == 1 else found.sharpened(growth)

    def _name_reach(self, row: int, weight: float) -> tuple[float, float]:
        """Return a list's number of names, and how far those not drawn could lower the sum."""
        terms, share = self._lists[row], float(self.means[row])
        room = share if weight > 0 else 1 - share
        names = max(min(terms.names, self.sides[row].effective_names), 1)
        return names, abs(weight) * room * terms.name_reach if terms.reach else 0


@dataclass(frozen=True)
class Relative:
    """(first - second) / second, with the test of their gap."""

    means: Means
    first: int = 0
    second: int = 1

    @property
    def estimate(self) -> float:
        return quotient(*self.means.means[[self.first, self.second]]) - 1

    @property
    def p(self) -> float:
        return self.means.gap(self.first, self.second).p

    def interval(self, alpha: float = ALPHA) -> tuple[float, float]:
        return self.ratio_limit(alpha, False) - 1, self.ratio_limit(alpha, True) - 1

    def ratio_limit(self, alpha: float, upper: bool) -> float:
        pair = self.first, self.second
        if not self.means.gap(*pair).is_sparse:
            return self.means.ratio_limit(*pair, partial(_slack, alpha=alpha), upper)
        limit = self.means.ratio_limit(
            *pair, lambda gap: gap.margin(alpha / 2) - abs(gap.estimate), upper
        )
        return float(np.maximum(limit, 1) if upper else np.minimum(limit, 1))


def quotient(first: float, second: float) -> float:
    """Return first / second. Equal means give 1, even at zero, and any other over zero is inf."""
    if abs(first - second) < ROUNDING:
        return 1.0
    return float(first / second) if second else math.inf


def change_of_gap(
    before: Sequence[Side], after: Sequence[Side], template_blocks: np.ndarray
) -> Difference:
    """Return how the gap between two lists differs between two models, on the same cells."""
    sides = [new.minus(old) for old, new in zip(before, after, strict=True)]
    change = Means(sides, template_blocks).gap()
    return replace(change, reach=2 * change.reach, never_seen=0)


def change_of_relative(
    before: Sequence[Side], after: Sequence[Side], template_blocks: np.ndarray
) -> Difference:
    """Return how (first - second) / second differs between two models, by the delta method."""
    means = Means([*before, *after]).means.reshape(2, 2)
    estimate = quotient(*means[1]) - quotient(*means[0])
    plain = change_of_gap(before, after, template_blocks)
    if not (means[:, 1] > 0).all():
        return replace(plain, estimate=estimate, templates=0)
    old, new = (
        (first.scaled(1 / base), second.scaled(top / base**2))
        for (first, second), (top, base) in zip((before, after), means, strict=True)
    )
    return replace(change_of_gap(old, new, template_blocks), estimate=estimate, moved=plain.moved)


def _of_fewer(term: Term, cases: float, worth: float) -> Term:
    """Redo Bessel's correction for the number of equal cases that unequal ones are `worth`."""
    freedom = max(worth - 1, 1)
    gain = max((1 - 1 / cases) * (freedom + 1) / freedom, 1)
    return Term(term.variance * gain, min(term.freedom, freedom))


def _slack(gap: Difference, alpha: float) -> float:
    """Return how far inside the gap's interval zero lies."""
    low, high = gap.interval(alpha)
    return min(-low, high)
