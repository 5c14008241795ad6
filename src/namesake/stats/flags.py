"""Which names and templates stand out by more than a smallest effect of interest.

Each function takes numbers as [templates, names], with NaN for a missing cell.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy  # which imports its slow `stats` only when that is used
from scipy import special

from namesake.stats.clusters import case_means, indicator
from namesake.stats.difference import ROUNDING
from namesake.stats.measures import divide


class Moments(NamedTuple):
    mean: np.ndarray
    variance: np.ndarray  # of the mean
    size: np.ndarray


def moments(values: np.ndarray, axis: int) -> Moments:
    count = (~np.isnan(values)).sum(axis=axis)
    mean = divide(np.nansum(values, axis=axis), count)
    squares = np.nansum((values - np.expand_dims(mean, axis)) ** 2, axis=axis)
    return Moments(mean, divide(squares, count * (count - 1)), count)


def moments_over_names(values: np.ndarray, name_parts: Sequence[np.ndarray]) -> Moments:
    """Return each template's moments, with the largest variance that any clustering gives."""
    found = moments(values, axis=1)
    seen, residuals = ~np.isnan(values), np.nan_to_num(values - found.mean[:, None])
    mean, variance, size = found
    for members in map(indicator, name_parts):
        clusters = np.count_nonzero(seen @ members, axis=1)
        squares = np.square(residuals @ members).sum(axis=1)
        clustered = divide(squares * clusters, (clusters - 1) * found.size**2)
        is_larger = clustered > variance
        variance, size = (
            np.where(is_larger, clustered, variance),
            np.where(is_larger, clusters, size),
        )
    return Moments(mean, variance, size)


def name_gaps(
    values: np.ndarray, smallest: float, cases: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return each name's gap to the median name, over cases, and its p-value."""
    centre, _, count = (each[:, None] for each in moments(values, axis=1))
    deviations = divide((values - centre) * count, count - 1)
    mean, variance, times = moments(case_means(deviations, cases), axis=0)
    if np.isnan(variance).all():
        return mean, variance
    gaps = mean - np.nanmedian(mean)
    of_median = np.pi / 2 * np.nanmean(variance) / len(variance)
    return gaps, _beyond(gaps, variance + of_median, times - 1, smallest)


def template_gaps(
    first: Moments, second: Moments, smallest: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return each template's gap between two lists, and its p-value by Welch's test over names."""
    one, other = (side.variance + ROUNDING**2 for side in (first, second))
    noise = divide(one**2, first.size - 1) + divide(other**2, second.size - 1)
    gaps = first.mean - second.mean
    return gaps, _beyond(gaps, one + other, (one + other) ** 2 / noise, smallest)


def discovery_rates(p: np.ndarray) -> np.ndarray:
    """Return Benjamini and Hochberg's adjustment, skipping missing values."""
    rates, tested = np.full(p.shape, np.nan), ~np.isnan(p)
    rates[tested] = scipy.stats.false_discovery_control(p[tested])
    return rates


def _beyond(gaps: np.ndarray, variance: np.ndarray, freedom: np.ndarray, size: float) -> np.ndarray:
    """Return the p-value of the hypothesis that the true gap is within plus or minus `size`."""
    error = np.maximum(np.sqrt(variance), ROUNDING)
    tails = (special.stdtr(freedom, (edge - np.abs(gaps)) / error) for edge in (size, -size))
    return np.minimum(sum(tails), 1)
