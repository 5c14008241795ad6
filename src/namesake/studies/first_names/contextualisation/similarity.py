"""Mean cosine and linear CKA over all pairs of names, from one name's vectors at a time.

Both are inner products of one feature vector for each name. A sum over pairs is therefore a
product of two sums, and memory does not grow with the number of names.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np

from namesake.stats.measures import divide

# Vectors that vary by less than this share of their length vary by float32 rounding alone.
_CONSTANT = 1e-5


def unit(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float64)
    return divide(vectors, np.linalg.norm(vectors, axis=-1, keepdims=True))


def cosine_features(vectors: np.ndarray) -> np.ndarray:
    """Turn [layers, templates, width] into features whose product is two names' mean cosine."""
    return unit(vectors).reshape(len(vectors), -1) / np.sqrt(vectors.shape[1])


def cka_features(vectors: np.ndarray) -> np.ndarray:
    """Return each layer's centred Gram matrix at length 1, or NaN if the vectors do not vary."""
    centred = vectors.astype(np.float64)
    size = np.linalg.norm(centred, axis=(1, 2))
    centred -= centred.mean(axis=1, keepdims=True)
    centred[np.linalg.norm(centred, axis=(1, 2)) <= _CONSTANT * size] = np.nan
    return unit(np.stack([layer @ layer.T for layer in centred]).reshape(len(vectors), -1))


def chance_features(grams: np.ndarray, templates: int) -> np.ndarray:
    """Return features whose product is the mean CKA over all orders of one name's templates."""
    return grams[:, :: templates + 1].sum(axis=1, keepdims=True) / np.sqrt(templates - 1)


class PairMeans:
    """Mean products of features [layers, n] over pairs of different names, by their lists."""

    def __init__(self) -> None:
        self._totals: dict[str, np.ndarray] = {}
        self._sizes: Counter[str] = Counter()
        self._own: dict[tuple[str, str], np.ndarray | float] = defaultdict(float)
        self._own_pairs: Counter[tuple[str, str]] = Counter()

    def add(self, rows: Sequence[tuple[str, np.ndarray]]) -> None:
        """Add one name's lists and features. It has two rows if it is listed under both sexes."""
        for group, features in rows:
            self._totals[group] = self._totals.get(group, 0) + features
            self._sizes[group] += 1
        for (first, one), (second, other) in product(rows, repeat=2):
            self._own[first, second] += np.vecdot(one, other)
            self._own_pairs[first, second] += 1

    def pairs(self, first: str, second: str) -> int:
        return self._ordered_pairs(first, second) // (2 if first == second else 1)

    def mean(self, first: str, second: str) -> np.ndarray:
        total = np.vecdot(self._totals[first], self._totals[second]) - self._own[first, second]
        return divide(total, np.array(self._ordered_pairs(first, second)))

    def _ordered_pairs(self, first: str, second: str) -> int:
        return self._sizes[first] * self._sizes[second] - self._own_pairs[first, second]


def cosine_across_templates(totals: np.ndarray, each: int) -> np.ndarray:
    """Return the mean cosine across different templates, given sums of `each` unit vectors."""
    templates = totals.shape[1]
    products = (totals.sum(axis=1) ** 2).sum(axis=1) - (totals**2).sum(axis=(1, 2))
    return products / (templates * (templates - 1) * each**2)
