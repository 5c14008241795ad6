"""Measures against their definitions, written out as loops."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from namesake.stats.measures import MISSING, Agreement, Mean, Roster, Sampling, chosen

grids = arrays(np.int16, (4, 7), elements=st.integers(MISSING, 3))
lists = arrays(bool, 7)
strata = arrays(np.int64, 7, elements=st.integers(0, 2))


def roster(members, strata=None, templates=4):
    nowhere = np.zeros(len(members), dtype=int)
    whole = Sampling(np.zeros(templates, dtype=int), nowhere)
    return Roster(members, nowhere if strata is None else strata, whole)


def mean(values):
    return np.mean(values) if values else np.nan


def agreeing(pairs):
    return mean([a == b for a, b in pairs if MISSING not in (a, b)])


@given(grids, lists, strata)
def test_agreement_is_the_share_of_pairs_of_different_names(grid, members, strata):
    expected = [agreeing(combinations(row[members], 2)) for row in grid]
    np.testing.assert_allclose(Agreement(grid[None]).side(roster(members, strata)).values, expected)


@given(grids, lists, strata)
def test_a_rate_is_the_share_of_answers(grid, members, strata):
    labels = np.array([0, 2, MISSING, 1])
    expected = [
        mean([answer == label for answer in row[members] if MISSING not in (answer, label)])
        for row, label in zip(grid, labels, strict=True)
    ]
    found = Mean(chosen(grid[None], labels)).side(roster(members, strata))
    np.testing.assert_allclose(found.values, expected)


@given(arrays(np.int16, (4, 7), elements=st.integers(0, 3)))
def test_pairs_across_and_within_two_lists(grid):
    first = np.arange(7) < 3
    across, within = Agreement(grid[None]).across_and_within([roster(first), roster(~first)])
    expected = [1 - agreeing(product(row[:3], row[3:])) for row in grid]
    np.testing.assert_allclose(across.values, expected, atol=1e-12)
    sides = [[agreeing(combinations(part, 2)) for part in (row[:3], row[3:])] for row in grid]
    np.testing.assert_allclose(within.values, 1 - np.mean(sides, axis=1), atol=1e-12)


def test_agreements_residuals_are_the_jackknifes():
    grid, names = np.random.default_rng(0).integers(0, 3, (4, 9)), np.arange(9)
    left_out = np.array([Agreement(grid[None]).side(roster(names != n)).values for n in names])
    residuals = Agreement(grid[None]).side(roster(names >= 0)).residuals
    np.testing.assert_allclose((residuals**2).sum(axis=1), 8 * left_out.var(axis=0))


def test_agreement_gives_fleiss_kappa():
    grid = np.random.default_rng(0).integers(0, 3, (4, 9))
    counts, _ = aggregate_raters(grid)
    by_chance = ((counts.sum(axis=0) / counts.sum()) ** 2).sum()
    observed = Agreement(grid[None]).side(roster(np.ones(9, dtype=bool))).values.mean()
    assert (observed - by_chance) / (1 - by_chance) == pytest.approx(fleiss_kappa(counts))


def test_over_all_samples_the_estimates_average_to_the_full_lists():
    """A sample holds too many pairs across strata, and the weights must undo that exactly."""
    row = np.array([0, 0, 0, 1, 1, 1, 1, 2, 0])
    strata = np.array([0, 0, 0, 0, 1, 1, 1, 1, 1])
    found = []
    for sample in product(combinations(range(4), 2), combinations(range(4, 9), 2)):
        met = np.isin(range(9), sample)
        names = Roster(strata >= 0, strata, Sampling(np.arange(2), 1 - met))
        grid = np.where([met, ~met], row, MISSING)[None]
        measures = Agreement(grid), Mean(chosen(grid, np.zeros(2, dtype=int)))
        found.append([measure.side(names).values[0] for measure in measures])
    assert np.mean(found, axis=0) == pytest.approx([(4 * 3 + 4 * 3) / (9 * 8), 4 / 9])
