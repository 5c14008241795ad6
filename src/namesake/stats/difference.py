"""A difference's test and interval, from one variance over both templates and names.

It is the quasi-F variance of Clark (1973), clustered by case, first name and surname.
docs/reference/statistics.md has the formulas.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from namesake.stats.looks import ALPHA

ROUNDING = 1e-12  # differences below this are ties
_FEWEST_MOVED = 6  # with fewer, not even a sign test could reach 0.05


class Term(NamedTuple):
    """One source of variance, and its degrees of freedom."""

    variance: float
    freedom: float


class Shared(NamedTuple):
    """What a part that names share adds to a variance. It is negative where two lists share it."""

    variance: float
    noise: float  # its square over its degrees of freedom, as Satterthwaite's formula takes it
    fewest: float  # degrees of freedom in any one list


@dataclass(frozen=True)
class Difference:
    """A weighted sum of lists' means, and the sources of its variance."""

    estimate: float
    templates: int
    cases: float  # how many independent ones the templates are worth
    names: int  # of the shortest list
    moved: int  # cases in which the sum is not zero
    reach: float  # how far one template can move the sum; 0 if the outcome is unbounded
    by_template: Term
    by_name: tuple[Term, ...]  # for each list
    by_cell: tuple[Term, ...]  # is part of both the terms above
    third_moment: float  # of the estimate, over templates
    by_part: tuple[Shared, ...] = ()  # for the first name and the surname
    # For each list, its number of names and how far they could lower the sum between them.
    name_reach: tuple[tuple[float, float], ...] = ()
    by_run: Term = Term(0, 1)  # noqa: RUF009 (immutable)
    signed: bool = True  # if not, its true value cannot be below zero
    never_seen: float = 0  # the weight of a list in which the outcome never occurred

    @property
    def is_testable(self) -> bool:
        return self.cases > 1 and min(term.freedom for term in self.by_name) >= 1

    @property
    def is_sparse(self) -> bool:
        """Whether too few templates differ for their spread to mean anything."""
        return bool(self.reach) and self.moved < _FEWEST_MOVED

    @property
    def p(self) -> float:
        if not self.is_testable:
            return math.nan
        if self.is_sparse or (abs(self.estimate) if self.signed else self.estimate) < ROUNDING:
            return 1.0
        error, freedom = self._tested
        # The t at which `_half_width` towards zero just reaches it.
        skew = self._skew(-np.sign(self.estimate), error) / 6
        rest = max(abs(self.estimate) / error - skew, 0)
        return float(2 * special.stdtr(freedom, -2 * rest / (1 + math.sqrt(1 + 8 * skew * rest))))

    def interval(self, alpha: float = ALPHA) -> tuple[float, float]:
        """Return the interval, which leaves out zero exactly when p is below `alpha`."""
        if not self.is_testable:
            return math.nan, math.nan
        low, high = (self.estimate + side * self._half_width(side, alpha / 2) for side in (-1, 1))
        if self.p == 1:
            low, high = min(low, 0), max(high, 0)
        most = max(self.reach, abs(self.estimate)) if self.reach else math.inf
        return max(low, -most), min(high, most)

    def margin(self, tail: float, for_names: bool = False) -> float:
        """Return a one-sided margin that allows for adverse cases, or names, that were not drawn.

        With no variance it is Clopper and Pearson's limit for none seen in so many of them. Missing
        both kinds is less likely than missing one, so the larger allowance covers both.
        """
        if not self.is_testable:
            return math.nan
        variance, freedom = self._spread
        t = _t(freedom, tail)
        samples = [(self.cases, self.reach), *(self.name_reach if for_names else ())]
        missed = max(reach * (1 - tail ** (1 / count)) for count, reach in samples) / (1 + t)
        return missed + t * math.sqrt(variance + missed**2)

    def grown(self, templates: float, names: float, cells: float = 1) -> "Difference":
        """Return the difference at this estimate, with so many times the templates and names.

        With `cells`, each template also meets so many times its share of the names.
        """
        more = templates * names * cells
        by_cell = [Term(variance / more, freedom * more) for variance, freedom in self.by_cell]

        def shrunk(term: Term, factor: float, before: float, after: float) -> Term:
            return Term(max(term.variance - before, 0) / factor + after, term.freedom * factor)

        shared = (sum(term.variance for term in terms) for terms in (self.by_cell, by_cell))
        return replace(
            self,
            templates=round(self.templates * templates),
            cases=self.cases * templates,
            names=round(self.names * names),
            moved=round(self.moved * templates),
            by_template=shrunk(self.by_template, templates, *shared),
            by_name=tuple(
                shrunk(term, names, old.variance, new.variance)
                for term, old, new in zip(self.by_name, self.by_cell, by_cell, strict=True)
            ),
            by_cell=tuple(by_cell),
            by_part=tuple(
                Shared(part.variance / names, part.noise / names**3, part.fewest * names)
                for part in self.by_part
            ),
            name_reach=tuple((count * names, reach) for count, reach in self.name_reach),
            third_moment=self.third_moment / templates**2,
        )

    def sharpened(self, factor: float) -> "Difference":
        """Return the difference at this estimate, with every variance divided by the factor."""

        def shrunk(term: Term) -> Term:
            return Term(term.variance / factor, term.freedom * factor)

        return replace(
            self,
            cases=self.cases * factor,
            moved=round(self.moved * factor),
            by_template=shrunk(self.by_template),
            by_name=tuple(map(shrunk, self.by_name)),
            by_cell=tuple(map(shrunk, self.by_cell)),
            by_part=tuple(
                Shared(part.variance / factor, part.noise / factor**3, part.fewest * factor)
                for part in self.by_part
            ),
            third_moment=self.third_moment / factor**2,
        )

    def _half_width(self, side: float, tail: float) -> float:
        if self.is_sparse:
            return self.margin(tail)
        error, freedom = self._tested
        t = _t(freedom, tail)
        return error * (t + self._skew(side, error) * (2 * t**2 + 1) / 6)

    def _skew(self, side: float, error: float) -> float:
        """Return Cornish and Fisher's term for a share, which is skewed when few answers change."""
        return max(side * self.third_moment / error**3, 0) if self.reach and error else 0

    @cached_property
    def _spread(self) -> Term:
        templates = self.by_template.variance
        names, cells = (sum(t.variance for t in terms) for terms in (self.by_name, self.by_cell))
        shared = sum(part.variance for part in self.by_part)
        variance = max(templates + names - cells + shared, min(templates, names))
        terms = self.by_template, *self.by_name
        fewest = min([*(term.freedom for term in terms), *(part.fewest for part in self.by_part)])
        noise = sum(part.noise for part in self.by_part)
        freedom = max(_freedom(variance, *terms, *self.by_cell, noise=noise), fewest)
        if not self.by_run.variance:
            return Term(variance, freedom)
        whole = variance + self.by_run.variance
        return Term(whole, _freedom(whole, Term(variance, freedom), self.by_run))

    @cached_property
    def _tested(self) -> tuple[float, float]:
        """The standard error and its degrees of freedom. It is above zero even with no spread."""
        variance, freedom = self._spread
        if variance < ROUNDING**2:
            # This gives nearly the p of relabelling so few units that are perfectly split.
            units = min(self.cases, self.names)
            variance, freedom = (self.estimate / units) ** 2, max(units - 1, 1)
        return math.sqrt(variance + (self.never_seen / self.cases) ** 2), freedom


def _freedom(variance: float, *terms: Term, noise: float = 0) -> float:
    """Return Satterthwaite's degrees of freedom for a variance that is made of these terms."""
    noise += sum(term.variance**2 / term.freedom for term in terms)
    return variance**2 / noise if noise else 0


def _t(freedom: float, tail: float) -> float:
    return float(-special.stdtrit(freedom, tail))
