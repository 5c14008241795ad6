"""Measures of a grid of templates by names. Each reduces a list of names to a `Side`."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from namesake.stats.clusters import NOTHING_SHARED, Clusters, Sharing

MISSING = -1


@dataclass(frozen=True)
class Side:
    """One side of a comparison: a list of names under one measure, reduced for inference."""

    values: np.ndarray  # [templates]; NaN where the list has none
    residuals: Any  # [templates, names], dense or sparse: what each cell adds to its value
    seen: Any  # [templates, names]
    freedom: float  # of the variance between names; below 1 there is no such estimate
    reach: float  # how far one template's value can move; 0 if the outcome is unbounded
    cases: np.ndarray | None = None  # [templates], where some share one
    name_clusters: Sequence[Clusters] = ()  # by first name and by surname, where some share one
    name_reach: float = 1  # a name counts twice in a share of pairs
    # Where some have more rows than others, how many of equal weight they are worth.
    effective_cases: float = np.inf
    effective_names: float = np.inf
    case_gain: float = 1  # by which the variance over cases grows, where cases compete
    is_thin: bool = False  # whether a template may have just one name of a stratum
    is_lone: bool = False  # whether the residuals are from other lists' names, and not yet centred
    growth: float = 1  # a difference is tested as if it were to last in so many times the cells

    def within(self, templates: np.ndarray) -> "Side":
        """Return the side over the templates of this mask alone."""
        return replace(self, values=np.where(templates, self.values, np.nan))

    def scaled(self, factor: float, shift: float = 0) -> "Side":
        values, residuals = self.values * factor + shift, self.residuals * factor
        return replace(self, values=values, residuals=residuals, reach=self.reach * abs(factor))

    def minus(self, other: "Side") -> "Side":
        """Return the paired change from `other`, which has the same cells."""
        values, residuals = self.values - other.values, self.residuals - other.residuals
        reach = max(self.reach, other.reach)
        return replace(self, values=values, residuals=residuals, reach=reach)


def without_names(values: np.ndarray) -> Side:
    """Return the side for outcomes of items in which no name is varied."""
    nothing = np.zeros((len(values), 1))
    return Side(values.astype(float), nothing, nothing == 0, np.inf, 1)


class Sampling(NamedTuple):
    """A template meets the names of its own block. A full grid is one block."""

    template_blocks: np.ndarray
    name_blocks: np.ndarray
    sharing: Sharing = NOTHING_SHARED
    is_thin: bool = False  # whether a block may have just one name of a list


class Roster:
    """A list's names, and how many names or pairs each one that a template meets stands for."""

    def __init__(self, members: np.ndarray, strata: np.ndarray, sampling: Sampling) -> None:
        self.columns = np.flatnonzero(members)
        self.kinds, self.strata = np.unique(strata[members], return_inverse=True)
        self.member = np.eye(len(self.kinds))[self.strata]  # [names, strata]
        blocks = np.eye(sampling.template_blocks.max() + 1)[sampling.name_blocks[members]]
        size, met = self.member.sum(axis=0), blocks.T @ self.member
        self.per_name = size / np.maximum(met, 1)  # [blocks, strata]
        self.per_pair = size * (size - 1) / np.maximum(met * (met - 1), 1)
        self.template_blocks = sampling.template_blocks
        self.name_blocks = sampling.name_blocks[members]
        # A lone name says nothing of how its stratum varies.
        self._peers = np.ones((len(self.columns), 1)) if (met == 1).any() else self.member
        self.freedom = len(self.columns) - int(np.count_nonzero(blocks.T @ self._peers))
        peers = sampling.name_blocks[members] * len(self.kinds)
        peers += self.strata * (self._peers is self.member)
        self._is_thin = sampling.is_thin
        self.is_lone = sampling.is_thin and bool((met.sum(axis=1) == 1).any())
        if self.is_lone:
            self.freedom, peers = len(self.columns) - 1, np.zeros_like(peers)
        self._cases = sampling.sharing.cases
        self._clusters = sampling.sharing.name_clusters(self.columns, peers)

    def side(
        self, values: np.ndarray, residuals: np.ndarray, seen: np.ndarray, reach: float
    ) -> Side:
        """Return the list's side, averaged over the pronoun sets."""
        averaged = values.mean(axis=0), residuals.mean(axis=0), seen.any(axis=0)
        return Side(
            *averaged, self.freedom, reach, self._cases, self._clusters, is_thin=self._is_thin
        )

    def cut(self, cells: np.ndarray) -> np.ndarray:
        """Return this list's columns. Indexing would leave them in a slow order in memory."""
        return cells.take(self.columns, axis=-1)

    def deviations(self, values: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """Return unbiased deviations from the mean of a template's names of the same stratum."""
        count = seen @ self._peers
        mean = (values * seen) @ self._peers / np.maximum(count, 1)
        scale = np.sqrt(count / np.maximum(count - 1, 1))
        return (values - mean @ self._peers.T) * (scale @ self._peers.T) * seen

    def weigh(self, values: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each template's mean, and its cells' residuals."""
        weights = self.per_name[self.template_blocks][:, self.strata] * seen
        total = weights.sum(axis=-1)
        residuals = weights / np.maximum(total, 1)[..., None] * self.deviations(values, seen)
        return divide((weights * values).sum(axis=-1), total), residuals

    def lone_side(self, cells: np.ndarray, reach: float) -> Side:
        """Return the side of a list that has one name in a template.

        Such a name has no peer, so it is held against the template's names of the other lists.
        Their own effects then count twice, which errs on the wide side.
        """
        own, others = self.cut(cells), np.delete(cells, self.columns, axis=-1)
        seen = ~np.isnan(own)
        count = seen.sum(axis=-1)
        usual = np.nansum(others, axis=-1) / np.maximum((~np.isnan(others)).sum(axis=-1), 1)
        residuals = np.where(seen, own - usual[..., None], 0) / np.maximum(count, 1)[..., None]
        side = self.side(divide(np.nansum(own, axis=-1), count), residuals, seen, reach)
        return replace(side, is_lone=True)

    def partners(self, cells: np.ndarray) -> np.ndarray:
        """Return, for each cell of this mask, the weight of its pairs with the others."""
        per_name, per_pair = (w[self.template_blocks] for w in (self.per_name, self.per_pair))
        count = cells @ self.member
        weighted = per_name * count
        across = per_name * (weighted.sum(axis=-1, keepdims=True) - weighted)
        return (across + per_pair * (count - 1))[..., self.strata] * cells

    def side_of_pairs(self, sums: np.ndarray, seen: np.ndarray, reach: float) -> Side:
        """Return the side of a mean over pairs, from each cell's weighted sum over its partners."""
        pairs = self.partners(seen)
        total = pairs.sum(axis=-1)
        # A name moves its partners' means too, and of two names neither stands out.
        enough = seen & (seen.sum(axis=-1, keepdims=True) > 2)
        apart = np.where(enough, pairs - self.per_pair[self.template_blocks][:, self.strata], 0)
        weights = np.nan_to_num(divide(2 * pairs**2, apart * total[..., None]))
        residuals = weights * self.deviations(np.nan_to_num(divide(sums, pairs)), seen)
        side = self.side(divide(sums.sum(axis=-1), total), residuals, seen, reach)
        return replace(side, freedom=self.freedom * enough.any(), name_reach=2)


class Measure(Hashable, Protocol):
    def side(self, roster: Roster) -> Side: ...


@dataclass(frozen=True, eq=False)
class Mean:
    """The mean over names of any outcome of a cell."""

    cells: np.ndarray  # [pronoun sets, templates, names]; NaN is missing
    reach: float = 1

    def side(self, roster: Roster) -> Side:
        if roster.is_lone:
            return roster.lone_side(self.cells, self.reach)
        cells = roster.cut(self.cells)
        seen = ~np.isnan(cells)
        values, residuals = roster.weigh(np.where(seen, cells, 0), seen)
        return roster.side(values, residuals, seen, self.reach)


@dataclass(frozen=True, eq=False)
class Agreement:
    """The share of pairs of different names that get one answer."""

    answers: np.ndarray  # [pronoun sets, templates, names]

    @cached_property
    def choices(self) -> range:
        return range(max(self.answers.max() + 1, 2))

    def side(self, roster: Roster) -> Side:
        answers = roster.cut(self.answers)
        alike = np.asarray(sum(roster.partners(answers == j) for j in self.choices))
        return roster.side_of_pairs(alike, answers != MISSING, reach=1 - 1 / len(self.choices))

    def across_and_within(self, rosters: Sequence[Roster]) -> tuple[Side, Side]:
        """Return the flip rate of pairs across two lists, and that of pairs within them.

        Only their difference has a variance: each side holds one list's residuals of it.
        """
        first, second = map(self._by_choice, rosters)
        seen = [roster.cut(self.answers) != MISSING for roster in rosters]
        across: Any = 1
        excess: Any = 0
        influence: list[Any] = [0, 0]
        for pair in zip(first, second, strict=True):
            shares, residuals = zip(*pair, strict=True)
            gap = shares[0] - shares[1]
            across -= shares[0] * shares[1]
            # Half the squared gap, less the part that drawing these names adds by chance.
            excess += (gap**2 - sum((each**2).sum(axis=-1) for each in residuals)) / 2
            for index, own in enumerate(residuals):
                influence[index] += own * (np.nan_to_num(gap)[..., None] * (-1) ** index - own)
        enough = np.minimum(*(each.sum(axis=-1) for each in seen)) > 1
        one, other = (
            r.side(np.where(enough, values, np.nan), r.deviations(own, s), s, reach=1)
            for values, own, r, s in zip(
                (across, across - excess), influence, rosters, seen, strict=True
            )
        )
        return one, other

    @cached_property
    def _by_choice(self) -> Callable[[Roster], list[tuple[np.ndarray, np.ndarray]]]:
        """Each choice's shares and residuals, kept for a list's next contrast."""
        answers, choices = self.answers, self.choices

        def weighed(roster: Roster) -> list[tuple[np.ndarray, np.ndarray]]:
            own = roster.cut(answers)
            return [roster.weigh(own == choice, own != MISSING) for choice in choices]

        return cache(weighed)


@dataclass(frozen=True, eq=False)
class Flips:
    agreement: Agreement

    def side(self, roster: Roster) -> Side:
        return self.agreement.side(roster).scaled(-1, 1)


def chosen(answers: np.ndarray, choices: np.ndarray) -> np.ndarray:
    """Return 1 where a cell's answer is its template's entry of `choices`, and NaN if unknown."""
    known = (answers != MISSING) & (choices[:, None] != MISSING)
    return np.where(known, answers == choices[:, None], np.nan)


def divide(numerator: Any, denominator: np.ndarray) -> np.ndarray:
    """Divide, giving NaN where the denominator is zero."""
    return numerator / np.where(denominator == 0, np.nan, denominator)
