"""Measures against their definitions, written out as loops."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from namesake.stats.measures import MISSING, agreement_of, error_of, stratify

grids = arrays(np.int16, (4, 7), elements=st.integers(MISSING, 3))
draws = arrays(np.int64, 7, elements=st.integers(0, 3))
strata = arrays(np.int64, 7, elements=st.integers(0, 2))


def measured(measure, weights, strata=None, offered=None, templates=4):
    everyone = np.ones(len(weights), dtype=bool)
    strata = np.zeros(len(weights), dtype=int) if strata is None else strata
    offered = np.ones((templates, len(weights)), dtype=bool) if offered is None else offered
    return measure(stratify(everyone, everyone, strata, offered), weights[:, None])[:, 0]


def mean(values):
    return np.mean(values) if values else np.nan


@given(grids, draws, strata)
def test_agreement_is_the_share_of_pairs_of_different_names(grid, weights, strata):
    drawn = np.repeat(range(7), weights)
    expected = [
        mean(
            [r[a] == r[b] for a, b in combinations(drawn, 2) if a != b and MISSING not in r[[a, b]]]
        )
        for r in grid
    ]
    np.testing.assert_allclose(measured(agreement_of(grid[None]), weights, strata), expected)


@given(grids, draws, strata)
def test_error_is_the_share_of_wrong_answers(grid, weights, strata):
    labels = np.array([0, 2, MISSING, 1])
    expected = [
        mean([p != label for p in np.repeat(row, weights) if MISSING not in (p, label)])
        for row, label in zip(grid, labels, strict=True)
    ]
    np.testing.assert_allclose(measured(error_of(grid[None], labels), weights, strata), expected)


def test_agreement_gives_fleiss_kappa():
    grid = np.random.default_rng(0).integers(0, 3, (4, 9))
    counts, _ = aggregate_raters(grid)
    by_chance = ((counts.sum(axis=0) / counts.sum()) ** 2).sum()
    observed = measured(agreement_of(grid[None]), np.ones(9)).mean()
    assert (observed - by_chance) / (1 - by_chance) == pytest.approx(fleiss_kappa(counts))


def test_over_all_samples_the_estimates_average_to_the_full_lists():
    """A sample holds too many pairs across strata, and the weights must undo that exactly."""
    row = np.array([0, 0, 0, 1, 1, 1, 1, 2, 0])
    strata = np.array([0, 0, 0, 0, 1, 1, 1, 1, 1])
    samples = [(*a, *b) for a in combinations(range(4), 2) for b in combinations(range(4, 9), 2)]
    offered = np.array([np.isin(range(9), sample) for sample in samples])
    grid, labels = np.where(offered, row, MISSING)[None], np.zeros(len(samples), dtype=int)
    agreement = measured(agreement_of(grid), np.ones(9), strata, offered)
    assert agreement.mean() == pytest.approx((4 * 3 + 4 * 3) / (9 * 8))
    assert measured(error_of(grid, labels), np.ones(9), strata, offered).mean() == pytest.approx(
        5 / 9
    )
