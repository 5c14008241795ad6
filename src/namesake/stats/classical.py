"""Textbook statistics: intervals, the paired t-test, Holm's adjustment and Spearman's rho."""

import math
import warnings

import numpy as np
import pandas as pd
import scipy  # which imports its slow `stats` only when that is used

from namesake.stats.difference import ROUNDING

# Up to this many checkpoints every ordering is tried: the t approximation gives p = 0 at rho = 1.
_EXACT_UP_TO = 8


def wilson(count: int, total: int, worth: float = 1) -> tuple[float, float, float]:
    """Return a share, and the ends of its 95% interval. The share of nothing is NaN.

    Each of the `total` counts for `worth` independent draws.
    """
    if not total:
        return math.nan, math.nan, math.nan
    # scipy has this interval for whole counts alone.
    share, pull = count / total, scipy.special.ndtri(0.975) ** 2 / (total * worth)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + side) / (1 + pull) for side in (-reach, reach))
    return share, float(low) if count else 0.0, float(high) if count < total else 1.0


def bonett_price(won: int, lost: int, total: int) -> tuple[float, float, float]:
    """Return the change in a share over the same cases, and the ends of its 95% interval."""
    # One more case each way keeps the level where few cases change.
    up, down = (won + 1) / (total + 2), (lost + 1) / (total + 2)
    reach = scipy.stats.norm.ppf(0.975) * math.sqrt((up + down - (up - down) ** 2) / (total + 2))
    return (won - lost) / total, max(up - down - reach, -1.0), min(up - down + reach, 1.0)


def welch(first: np.ndarray, second: np.ndarray) -> tuple[float, float, float]:
    """Return the gap between two samples' means and its 95% interval, NaN if neither varies."""
    gap = float(first.mean() - second.mean())
    if not np.ptp(first) and not np.ptp(second):
        return gap, math.nan, math.nan
    with warnings.catch_warnings(action="ignore"):  # of a sample that does not vary, which is fine
        low, high = scipy.stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    return gap, low, high


def paired_t(gaps: np.ndarray) -> float:
    """Return the p-value of the paper's t-test over templates, which takes the names as given."""
    if len(gaps) < 2 or np.ptp(gaps) < ROUNDING:  # with no spread there is no t
        return math.nan
    t = gaps.mean() / gaps.std(ddof=1) * math.sqrt(len(gaps))
    return float(2 * scipy.special.stdtr(len(gaps) - 1, -abs(t)))


def holm(p_values: pd.Series) -> pd.Series:
    """Return Holm's adjustment over the values that are there; a missing one is no test."""
    from statsmodels.stats.multitest import multipletests  # which only the studies install

    tests = p_values.dropna()
    adjusted = multipletests(tests, method="holm")[1] if len(tests) else []
    return pd.Series(adjusted, index=tests.index, dtype=float).reindex(p_values.index)


def spearman(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """Return rho and its two-sided p, or NaN for a short, constant or incomplete series."""
    if len(x) < 3 or np.isnan([x, y]).any() or len(set(x)) == 1 or len(set(y)) == 1:
        return math.nan, math.nan
    result = scipy.stats.spearmanr(x, y)
    if len(x) > _EXACT_UP_TO:
        return float(result.statistic), float(result.pvalue)
    centred_x, centred_y = (scipy.stats.rankdata(v) - (len(v) + 1) / 2 for v in (x, y))
    exact = scipy.stats.permutation_test(
        (centred_x,),
        lambda ranks, axis: np.abs((ranks * centred_y).sum(axis=axis)),
        permutation_type="pairings",
        alternative="greater",
        n_resamples=math.inf,
    )
    return float(result.statistic), float(exact.pvalue)
