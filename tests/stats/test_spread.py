"""Spread against its definition, written out as loops, and its error rates in simulation."""

from itertools import combinations

import numpy as np
import pytest
import spread_worlds
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from spread_worlds import spread_of
from worlds import Plan

from namesake.stats import spread
from namesake.stats.measures import Agreement, Roster, Sampling


def distance(one, other):
    """Return the root mean square change in the log-odds of every two choices."""
    pairs = combinations(range(len(one)), 2)
    return np.sqrt(np.mean([((one[i] - one[j]) - (other[i] - other[j])) ** 2 for i, j in pairs]))


def mean_over_pairs(scores):
    distances = [distance(*pair) for pair in combinations(scores, 2)]
    return np.mean(distances) if distances else np.nan


def roster(members, strata=None, templates=4):
    nowhere = np.zeros(len(members), dtype=int)
    whole = Sampling(np.zeros(templates, dtype=int), nowhere)
    return Roster(members, nowhere if strata is None else strata, whole)


@given(
    st.integers(2, 5),
    arrays(bool, (4, 7)),
    arrays(bool, 7),
    arrays(np.int64, 7, elements=st.integers(0, 2)),
)
def test_spread_is_the_mean_distance_over_pairs_of_different_names(choices, seen, members, strata):
    scores = np.random.default_rng(choices).normal(size=(4, 7, choices))
    expected = [mean_over_pairs(row[members & own]) for row, own in zip(scores, seen, strict=True)]
    found = spread_of(scores, seen).side(roster(members, strata))
    np.testing.assert_allclose(found.values, expected, rtol=1e-5)


@pytest.mark.parametrize("most_pairs", [1, 20, 200])
def test_the_size_of_a_piece_changes_nothing(monkeypatch, most_pairs):
    monkeypatch.setattr(spread, "_MOST_PAIRS", most_pairs)
    scores = np.random.default_rng(0).normal(size=(4, 9, 3))
    found = spread_of(scores).side(roster(np.ones(9, dtype=bool)))
    np.testing.assert_allclose(found.values, list(map(mean_over_pairs, scores)), rtol=1e-5)


def test_a_name_that_raises_all_scores_alike_adds_no_spread():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4, 1, 3)) + rng.normal(size=(4, 9, 1))
    np.testing.assert_allclose(
        spread_of(scores).side(roster(np.ones(9, bool))).values, 0, atol=1e-12
    )


def test_a_small_spread_among_large_scores_keeps_its_digits():
    scores = np.random.default_rng(0).normal(0, 1e-4, (4, 9, 2)) + np.array([1e4, 0])
    found = spread_of(scores).side(roster(np.ones(9, dtype=bool)))
    np.testing.assert_allclose(found.values, list(map(mean_over_pairs, scores)), rtol=1e-5)


def test_its_residuals_are_the_jackknifes():
    measure, names = spread_of(np.random.default_rng(0).normal(size=(4, 9, 3))), np.arange(9)
    left_out = np.array([measure.side(roster(names != n)).values for n in names])
    residuals = measure.side(roster(names >= 0)).residuals
    np.testing.assert_allclose((residuals**2).sum(axis=1), 8 * left_out.var(axis=0), rtol=1e-4)


def test_scores_that_are_all_or_nothing_give_the_flip_rate_in_a_sampled_design():
    plan = Plan(12, 24, 24, blocks=3)
    answers = np.random.default_rng(0).integers(0, 3, (12, 48))
    offered = plan.sampling.template_blocks[:, None] == plan.sampling.name_blocks
    step = distance(np.eye(3)[0], np.eye(3)[1])
    found = spread_of(np.eye(3)[answers] / step, offered).side(plan.rosters[2])
    agreement = Agreement(np.where(offered, answers, -1)[None]).side(plan.rosters[2])
    np.testing.assert_allclose(found.values, 1 - agreement.values, rtol=1e-5)
    np.testing.assert_allclose(found.residuals, -agreement.residuals, atol=1e-6)


def test_false_alarms_and_coverage_are_near_their_levels():
    rates = spread_worlds.error_rates(Plan(80, 32, 32, blocks=4), runs=500)
    assert rates[["false alarms", "paired"]].between(0.025, 0.075).all()
    assert rates[["coverage", "paired coverage"]].between(0.925, 0.975).all()
    assert rates["power"] > 0.4
