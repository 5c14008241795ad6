"""The sources of variance in several lists' means, from which any weighted sum's follows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from namesake.stats.clusters import Clusters, indicator
from namesake.stats.difference import Shared, Term
from namesake.stats.measures import Side


class CaseTerms:
    """The variance over cases. Templates that share a case are one draw."""

    def __init__(self, values: np.ndarray, blocks: np.ndarray, cases: np.ndarray | None) -> None:
        """`values` is [lists, templates]."""
        _, blocks, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
        self._clusters = None if cases is None else Clusters(cases, blocks)
        is_hidden = self._clusters and not self._clusters.are_visible
        if (sizes < 2).any() or is_hidden:  # taking all as one block errs on the wide side
            blocks, sizes = np.zeros_like(blocks), sizes.sum(keepdims=True)
            self._clusters = None if cases is None else Clusters(cases, blocks)
        centres = values @ np.eye(len(sizes))[blocks] / np.maximum(sizes, 1)
        scale = np.sqrt(sizes / np.maximum(sizes - 1, 1)) / max(len(blocks), 1)
        self._deviations, self._blocks = (values - centres[:, blocks]) * scale[blocks], len(sizes)
        self._totals = self.by_case(self._deviations)

    def by_case(self, values: np.ndarray) -> np.ndarray:
        """Sum from [..., templates] to [..., cases]."""
        return self._clusters.totals(values) if self._clusters else values

    def count(self, templates: int) -> float:
        """Return how many independent cases so many of the templates are worth."""
        return min(self._clusters.effective_count, templates) if self._clusters else templates

    def of(self, weights: np.ndarray, templates: int) -> tuple[Term, float]:
        """Return the variance of the weighted sum of the lists' means, and its third moment."""
        totals = weights @ self._totals
        variance, third_moment = float(totals @ totals), float(totals**2 @ totals)
        if not (clusters := self._clusters):
            return Term(variance, max(templates - self._blocks, 1)), third_moment
        apart = float(np.square(weights @ self._deviations).sum())
        corrected = apart + clusters.gain * (variance - clusters.overlap * apart)
        return Term(max(corrected, variance), max(clusters.freedom, 1)), third_moment


class ListTerms:
    """The variance over one list's names, and over its cells, if each name were drawn apart."""

    def __init__(self, side: Side, usable: np.ndarray) -> None:
        residuals, seen = side.residuals[usable] / max(len(usable), 1), side.seen[usable] * 1.0
        self.templates = int(np.count_nonzero(seen.sum(axis=1)))
        if side.is_lone:
            residuals = _centred(residuals, seen)
        self.sums = residuals.sum(axis=0)
        self.noise, times = _noise(
            residuals, seen, None if side.cases is None else side.cases[usable]
        )
        self.names = int(np.count_nonzero(times))
        share_seen = (self.names - 1) / (len(times) - 1) if len(times) > 1 else 1
        freedom = max(side.freedom * share_seen, 0)
        repeats = max(times.sum() / max(self.names, 1) - 1, 1)
        self.by_name = Term(float(self.sums @ self.sums), freedom)
        self.by_cell = Term(float((self.noise * self.noise).sum()), freedom * repeats)
        self.reach, self.is_zero = side.reach, not side.values[usable].any()
        self.name_reach, self.name_clusters = side.name_reach, side.name_clusters


class PartTerms:
    """What one part of the names, such as the surname, adds to the variance by being shared.

    Within a list that adds to the variance of a gap. Between its two lists it takes away.
    """

    def __init__(self, lists: Sequence[ListTerms], part: int) -> None:
        self._lists = [_ListPart.of(each, each.name_clusters[part]) for each in lists]
        self._totals = np.stack([each.totals for each in self._lists])
        cells = sparse.vstack([each.noise for each in self._lists], format="csr")
        self._by_cell = (cells @ cells.T).toarray()
        self._by_name = self._totals @ self._totals.T
        self._apart, self._cells_apart, self._name_freedom, self._freedom = np.array(
            [each[2:] for each in self._lists]
        ).T

    def of(self, weights: np.ndarray) -> Shared:
        squares = weights**2
        clustered, apart = weights @ self._by_name @ weights, squares * self._apart
        cells = weights @ self._by_cell @ weights - squares @ self._cells_apart
        own = squares * np.diag(self._by_name)
        if not own.any():
            return Shared(float(-apart.sum() - cells), 0, np.inf)
        used = np.count_nonzero(self._totals[weights != 0].any(axis=0))
        freedom = min(own.sum() ** 2 / (own**2 / self._freedom).sum(), max(used - 1, 1))
        noise = clustered**2 / freedom - (apart**2 / self._name_freedom).sum()
        fewest = float(self._freedom[own > 0].min())
        return Shared(float(clustered - apart.sum() - cells), max(float(noise), 0), fewest)


class _ListPart(NamedTuple):
    totals: np.ndarray  # [clusters]
    noise: Any  # [1, cases * clusters], sparse
    apart: float  # what the totals' squares would sum to if nothing were shared
    cells_apart: float
    name_freedom: float
    freedom: float

    @classmethod
    def of(cls, terms: ListTerms, clusters: Clusters) -> "_ListPart":
        scale, expected = np.sqrt(clusters.gain), clusters.gain * clusters.overlap
        return cls(
            scale * clusters.totals(terms.sums),
            scale * sparse.coo_array(clusters.totals(terms.noise)).reshape(1, -1),
            expected * terms.by_name.variance,
            expected * terms.by_cell.variance,
            max(terms.by_name.freedom, 1),
            max(clusters.freedom, 1),
        )


def _centred(residuals: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Return residuals from the other lists' names, less the list's own mean distance from them."""
    weights = seen / np.maximum(seen.sum(axis=1, keepdims=True), 1) / max(len(seen), 1)
    names = int(seen.any(axis=0).sum())
    return (residuals - weights * residuals.sum()) * np.sqrt(names / max(names - 1, 1))


def _noise(residuals: Any, seen: Any, cases: np.ndarray | None) -> tuple[Any, np.ndarray]:
    """Return each residual less its name's mean, as [cases, names], and each name's case count."""
    if cases is not None:
        by_case = indicator(cases).T
        residuals, seen = by_case @ residuals, by_case @ seen
    times = np.asarray((seen > 0).sum(axis=0))
    # All that is known of a name that was seen once is noise.
    mean = (times > 1) * residuals.sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    unbiased = np.sqrt(np.maximum(times, 1) / np.maximum(times - 1, 1))
    noise = (residuals - seen * mean) * unbiased
    return sparse.csr_array(noise) if sparse.issparse(noise) else noise, times
