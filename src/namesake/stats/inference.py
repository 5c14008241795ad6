"""Effects, tests and intervals for any per-template measure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import stats

from namesake.settings import StatisticsSettings
from namesake.stats.measures import Measure, Stratum, divide, stratify

_ROUND = 250  # weightings at a time, which bounds memory
_ROUNDING = 1e-12  # differences below this are ties


@dataclass(frozen=True)
class Sampling:
    """The pattern in which templates met names."""

    offered: np.ndarray  # [templates, names]
    blocks: np.ndarray  # [names]


class Estimate(NamedTuple):
    estimate: float
    low: float  # of the 95% interval
    high: float
    templates: int


class Comparison(NamedTuple):
    estimate: float  # (first - second) / second
    low: float
    high: float
    templates: int
    first: float
    second: float
    p: float  # by permuting names
    p_paired_t: float


NO_COMPARISON = Comparison(np.nan, np.nan, np.nan, 0, np.nan, np.nan, np.nan, np.nan)


def estimate_level(
    measure: Measure,
    members: np.ndarray,
    strata: np.ndarray,
    sampling: Sampling,
    settings: StatisticsSettings,
    rng: np.random.Generator,
) -> Estimate:
    """A list's mean over templates."""
    side = stratify(members, members, strata, sampling.offered)
    values = measure(side, members[:, None])
    usable = ~np.isnan(values[:, 0])
    if not usable.any():
        return Estimate(np.nan, np.nan, np.nan, 0)
    (draws,) = _bootstrap([measure], [side], len(members), usable, settings.resamples, rng)
    return Estimate(float(values[usable].mean()), *interval(draws), int(usable.sum()))


class Effect:
    """The first list against the second, over the templates that have a value on both sides."""

    def __init__(
        self,
        measures: Sequence[Measure],  # one for each list
        lists: Sequence[np.ndarray],
        strata: np.ndarray,
        sampling: Sampling,
    ) -> None:
        self._measures, self._names = measures, len(strata)
        self._sides = [stratify(members, members, strata, sampling.offered) for members in lists]
        first, second = (
            measure(side, members[:, None])[:, 0]
            for measure, side, members in zip(measures, self._sides, lists, strict=True)
        )
        self._usable = ~np.isnan(first) & ~np.isnan(second)
        self.first, self.second = first[self._usable], second[self._usable]
        self.templates = len(self.first)
        self.estimate = np.nan
        if self.templates:
            self.estimate = float(_relative(self.first.mean(), self.second.mean()))

    def resampled(self, resamples: int, rng: np.random.Generator) -> np.ndarray:
        """Two effects of the same lists and cells get the same resamples from equal generators."""
        return _relative(
            *_bootstrap(self._measures, self._sides, self._names, self._usable, resamples, rng)
        )


def compare_lists(
    measure: Measure,
    lists: tuple[np.ndarray, np.ndarray],
    strata: np.ndarray,
    sampling: Sampling,
    settings: StatisticsSettings,
    rng: np.random.Generator,
    pinned: np.ndarray | None = None,
) -> Comparison:
    """The direct effect of the first list against the second. Tests never move `pinned` names."""
    effect = Effect((measure, measure), lists, strata, sampling)
    if not effect.templates:
        return NO_COMPARISON
    first, second = effect.first, effect.second

    draws = effect.resampled(settings.resamples, rng)
    movable = (lists[0] | lists[1]) & (True if pinned is None else ~pinned)
    shuffled = _permuted_gaps(measure, lists, strata, movable, sampling, settings.permutations, rng)
    as_large = ~(np.abs(shuffled) < abs(first.mean() - second.mean()) - _ROUNDING)
    return Comparison(
        effect.estimate,
        *interval(draws),
        templates=effect.templates,
        first=float(first.mean()),
        second=float(second.mean()),
        p=float((1 + as_large.sum()) / (1 + len(as_large))),
        p_paired_t=_paired_t(first, second),
    )


def _relative(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Equal means have no effect, even at zero. Any gap over a base of zero is unbounded."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.abs(first - second) < _ROUNDING, 0.0, (first - second) / second)


def interval(draws: np.ndarray) -> tuple[float, float]:
    draws = draws[~np.isnan(draws)]
    if not len(draws):
        return np.nan, np.nan
    # Taking draws as they are, with none interpolated, lets an end be infinite.
    low, high = (
        np.quantile(draws, 0.025, method="lower"),
        np.quantile(draws, 0.975, method="higher"),
    )
    return float(low), float(high)


def _paired_t(first: np.ndarray, second: np.ndarray) -> float:
    gaps = first - second
    if len(gaps) < 2 or np.ptp(gaps) < _ROUNDING:  # no spread, so no t
        return np.nan
    return float(stats.ttest_rel(first, second).pvalue)


def _rounds(total: int) -> Iterator[int]:
    return (min(_ROUND, total - done) for done in range(0, total, _ROUND))


def draw_counts(size: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """[size, count]: how often each of `size` things comes up in `size` draws."""
    return rng.multinomial(size, np.full(size, 1 / size), count).T


def _means(values: Sequence[np.ndarray], template_weights: np.ndarray) -> np.ndarray:
    """[sides, weightings], over the templates that have a value on every side."""
    weights = template_weights * ~np.isnan(values).any(axis=0)
    return divide((np.nan_to_num(values) * weights).sum(axis=1), weights.sum(axis=0))


def _bootstrap(
    measures: Sequence[Measure],
    sides: Sequence[Sequence[Stratum]],
    names: int,
    usable: np.ndarray,
    resamples: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Each side's mean, with names drawn within its strata and the same templates for all sides."""
    if usable.sum() < 2:  # one template says nothing of how templates vary
        return np.full((len(sides), 1), np.nan)
    means = []
    for count in _rounds(resamples):
        values = []
        for measure, side in zip(measures, sides, strict=True):
            weights = np.zeros((names, count))
            for stratum in side:
                weights[stratum.columns] = draw_counts(len(stratum.columns), count, rng)
            values.append(measure(side, weights)[usable])
        means.append(_means(values, draw_counts(usable.sum(), count, rng)))
    return np.concatenate(means, axis=1)


def _permuted_gaps(
    measure: Measure,
    lists: tuple[np.ndarray, np.ndarray],
    strata: np.ndarray,
    movable: np.ndarray,
    sampling: Sampling,
    permutations: int,
    rng: np.random.Generator,
) -> np.ndarray:
    pool = lists[0] | lists[1]
    sides = [stratify(members, pool, strata, sampling.offered) for members in lists]
    cell = strata * (sampling.blocks.max() + 1) + sampling.blocks
    cells = [np.flatnonzero(movable & (cell == value)) for value in np.unique(cell[movable])]
    gaps = []
    for count in _rounds(permutations):
        in_first = np.repeat(lists[0][:, None], count, axis=1)
        for rows in cells:
            in_first[rows] = rng.permuted(in_first[rows], axis=0)
        values = measure(sides[0], in_first), measure(sides[1], pool[:, None] & ~in_first)
        first, second = _means(values, np.ones(1))
        gaps.append(first - second)
    return np.concatenate(gaps)
