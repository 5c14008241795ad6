"""Units that are not independent: names that share a part, and templates that share a case.

A variance is clustered by summing the residuals of each cluster before they are squared. Residuals
are deviations from the mean of a few peers, which hides part of what a cluster shares, so each sum
is corrected for that. docs/reference/statistics.md has the formulas.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

_NEGLIGIBLE = 1e-9


class Clusters:
    """One way in which the units of a sample fall into clusters.

    With Q the sum of the clusters' squared totals, and Q0 that of the units' squared residuals,
    Q0 + gain * (Q - overlap * Q0) is unbiased for the variance of the sample's mean.
    """

    def __init__(self, labels: np.ndarray, peers: np.ndarray, count: int = 0) -> None:
        """A unit's residual is from the mean of the units with its value of `peers`.

        `count` is the number of all labels, where other samples have some of them too.
        """
        self.labels, units = labels, len(labels)
        self._members = indicator(labels, count)
        sizes = np.bincount(labels)
        self.count = int(np.count_nonzero(sizes))
        pairs = float(sizes @ sizes)
        self.effective_count = effective_count(sizes)
        peers = np.unique(peers, return_inverse=True)[1]
        met, peer_count = self._members.T @ indicator(peers), np.bincount(peers)
        unbiased = peer_count / np.maximum(peer_count - 1, 1)
        trace, squares = _trace_and_squares(met, peer_count, unbiased)
        _, shared = _trace_and_squares(met, peer_count, np.sqrt(unbiased))
        # Clusters that are whole sets of peers leave no trace in the residuals.
        self.are_visible = trace > _NEGLIGIBLE
        self.freedom = trace**2 / squares if self.are_visible else 0.0
        self.overlap = trace / max(units, 1)
        determinant = units * shared - trace**2
        if determinant > _NEGLIGIBLE * units**2:
            self.gain = units * (pairs - trace) / determinant
        else:  # no two units share a label, and only the products with other samples count
            self.gain = float(unbiased[peers].mean()) if self.are_visible else 0.0

    def totals(self, residuals: Any) -> Any:
        """Sum dense or sparse residuals, from [..., units] to [..., clusters]."""
        return residuals @ self._members


class Sharing(NamedTuple):
    """What the templates and the names of a sample have in common."""

    cases: np.ndarray | None = None  # a number for each template; None if no two share one
    name_parts: Sequence[np.ndarray] = ()  # for the first name and the surname, a number a name

    @classmethod
    def of(cls, cases: Sequence[object], name_parts: Iterable[Sequence[str]]) -> "Sharing":
        """Number the cases and the parts. A part that is empty, or that all have, is no cluster."""
        case_numbers = pd.factorize(pd.Series(cases, dtype=object))[0]
        parts = [_numbered(part) for part in name_parts]
        return cls(
            case_numbers if _repeats(case_numbers) else None,
            [part for part in parts if _repeats(part) and part.any()],
        )

    def name_clusters(self, names: np.ndarray, peers: np.ndarray) -> list[Clusters]:
        """Return the clusters by each part, for the names at these places."""
        return [Clusters(part[names], peers, part.max() + 1) for part in self.name_parts]


NOTHING_SHARED = Sharing()


def effective_count(weights: np.ndarray) -> float:
    """Return how many units of equal weight would give as precise a mean (Kish 1965)."""
    # Rounding keeps equal weights from counting as a hair under their number.
    return round(float(weights.sum() ** 2 / (weights @ weights)), 9) if weights.any() else 0.0


def indicator(labels: np.ndarray, count: int = 0) -> sparse.csr_array:
    """Return a matrix of [units, labels] that is 1 where the unit has the label."""
    shape = len(labels), max(count, labels.max(initial=-1) + 1)
    return sparse.csr_array((np.ones(len(labels)), (np.arange(len(labels)), labels)), shape=shape)


def case_means(values: np.ndarray, cases: np.ndarray | None) -> np.ndarray:
    """Average from [templates, ...] to [cases, ...], skipping missing values."""
    return values if cases is None else pd.DataFrame(values).groupby(cases).mean().to_numpy()


def _trace_and_squares(met: Any, peer_count: np.ndarray, scale: np.ndarray) -> tuple[float, float]:
    """Return the trace of Z'AZ and the sum of its squared entries.

    Z marks the clusters, and A centres each unit on its peers and multiplies it by `scale`.
    """
    diagonal = met @ scale
    loadings = met @ sparse.diags_array(np.sqrt(scale / peer_count))
    lost = (loadings * loadings).sum(axis=1)
    products = loadings.T @ loadings
    squares = diagonal @ diagonal - 2 * diagonal @ lost + (products * products).sum()
    return float((diagonal - lost).sum()), float(squares)


def _numbered(texts: Sequence[str]) -> np.ndarray:
    keys = [text.casefold() or place for place, text in enumerate(texts)]
    return pd.factorize(pd.Series(keys, dtype=object))[0]


def _repeats(numbers: np.ndarray) -> bool:
    return numbers.max(initial=-1) + 1 < len(numbers)
