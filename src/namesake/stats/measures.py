"""Per-template measures of a list of names, under many weightings of the names at once.

A weighting is a column of `weights`: zeros and ones for a list as it is or relabelled, and counts
for a bootstrap draw. Each measure maps [names, weightings] to [templates, weightings], with NaN
where a template has too few answers.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

MISSING = -1


@dataclass(frozen=True)
class Stratum:
    """A stratum of a list, and how many names or pairs each one that a template saw stands for."""

    columns: np.ndarray
    per_name: np.ndarray  # [templates, 1]; all ones unless the design is sampled
    per_pair: np.ndarray


Measure = Callable[[Sequence[Stratum], np.ndarray], np.ndarray]


def stratify(
    members: np.ndarray, pool: np.ndarray, strata: np.ndarray, offered: np.ndarray
) -> list[Stratum]:
    """The strata of the list `members`, whose weightings may draw on any name in `pool`."""
    result = []
    for value in np.unique(strata[members]):
        own = members & (strata == value)
        size, seen = own.sum(), offered[:, own].sum(axis=1, keepdims=True)
        pairs = size * (size - 1) / np.maximum(seen * (seen - 1), 1)
        columns = np.flatnonzero(pool & (strata == value))
        result.append(Stratum(columns, size / np.maximum(seen, 1), pairs))
    return result


def mean_of(values: np.ndarray) -> Measure:
    """The mean over names of values[pronoun sets, templates, names], in which NaN is missing."""
    present = ~np.isnan(values)
    layers = np.stack([np.where(present, values, 0), present]).astype(np.float32)

    def measure(strata: Sequence[Stratum], weights: np.ndarray) -> np.ndarray:
        total, count = np.sum([s.per_name * _tally(layers, s, weights) for s in strata], axis=0)
        return divide(total, count).mean(axis=0)

    return measure


def wrong(predictions: np.ndarray, labels: np.ndarray) -> np.ndarray:
    known = (predictions != MISSING) & (labels[:, None] != MISSING)
    return np.where(known, predictions != labels[:, None], np.nan)


def error_of(predictions: np.ndarray, labels: np.ndarray) -> Measure:
    return mean_of(wrong(predictions, labels))


def agreement_of(predictions: np.ndarray) -> Measure:
    """The share of pairs of different names that get one answer."""
    choices = np.arange(max(predictions.max(), 0) + 1)[:, None, None, None]
    chosen = (predictions == choices).astype(np.float32)
    present = chosen.sum(axis=0)

    def measure(strata: Sequence[Stratum], weights: np.ndarray) -> np.ndarray:
        counts = [_tally(chosen, stratum, weights) for stratum in strata]
        # A name drawn w times makes w * w pairs with itself, and those are left out.
        selves = np.sum([s.per_pair * _tally(present, s, weights**2) for s in strata], axis=0)
        agreeing = _pairs(counts, strata).sum(axis=0) - selves
        possible = _pairs([count.sum(axis=0) for count in counts], strata) - selves
        return divide(agreeing, np.where(possible > 1e-6, possible, 0)).mean(axis=0)

    return measure


def divide(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """NaN where the denominator is zero."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def _tally(layers: np.ndarray, stratum: Stratum, weights: np.ndarray) -> np.ndarray:
    """Weighted counts. They are small whole numbers, so the float32 product is exact."""
    rows = layers[..., stratum.columns].reshape(-1, len(stratum.columns))
    product = rows @ weights[stratum.columns].astype(np.float32)
    return product.astype(np.float64).reshape(*layers.shape[:-1], -1)


def _pairs(counts: Sequence[np.ndarray], strata: Sequence[Stratum]) -> np.ndarray:
    """Ordered pairs, across strata and within them, scaled up to the whole list."""
    pairs = sum(s.per_name * count for s, count in zip(strata, counts, strict=True)) ** 2
    for stratum, count in zip(strata, counts, strict=True):
        if (correction := stratum.per_pair - stratum.per_name**2).any():
            pairs = pairs + correction * count**2
    return np.asarray(pairs)
