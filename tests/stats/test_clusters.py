"""Variances over names that share a part and templates that share a case."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import shared_worlds
import statsmodels.formula.api as smf
from shared_worlds import STUDIES

from namesake.stats import recorded
from namesake.stats.clusters import Clusters, Sharing
from namesake.stats.inference import Means
from namesake.stats.measures import Mean, Roster, Sampling


def gap_of(values, first, cases=None, parts=(), reach=0):
    sharing = Sharing.of(range(len(values)) if cases is None else cases, parts)
    whole = Sampling(np.zeros(len(values), dtype=int), np.zeros(len(first), dtype=int), sharing)
    rosters = (Roster(members, whole.name_blocks, whole) for members in (first, ~first))
    return Means([Mean(values[None], reach).side(roster) for roster in rosters]).gap()


@pytest.mark.parametrize("seed", range(10))
def test_the_corrected_sum_of_squares_is_unbiased_for_any_sizes(seed):
    """The expectation of a quadratic form is exact, from dense matrices that are written out."""
    rng, count = np.random.default_rng(seed), 24
    labels, peers = rng.integers(0, 6, count), rng.permutation(np.arange(count) % (seed % 4 + 1))
    same_label, same_peers = labels[:, None] == labels, peers[:, None] == peers
    size = same_peers.sum(axis=1, keepdims=True)
    to_residuals = (np.eye(count) - same_peers / size) * np.sqrt(size / (size - 1))
    covariance = rng.random() * np.eye(count) + rng.random() * same_label
    of_residuals = to_residuals @ covariance @ to_residuals.T
    apart, together = np.trace(of_residuals), (of_residuals * same_label).sum()
    clusters = Clusters(labels, peers)
    corrected = apart + clusters.gain * (together - clusters.overlap * apart)
    assert corrected == pytest.approx(covariance.sum())


def test_pasting_the_cases_changes_no_interval():
    values, first = np.random.default_rng(0).normal(size=(12, 20)), np.arange(20) < 10
    pasted = gap_of(np.tile(values, (25, 1)), first, cases=list(range(12)) * 25)
    assert pasted.interval() == pytest.approx(gap_of(values, first).interval(), rel=0.02)


def test_names_that_differ_only_by_surname_count_as_their_surnames():
    by_surname, first = np.random.default_rng(0).normal(size=(1, 16)), np.arange(16) < 8
    values = np.tile(by_surname, (30, 1))
    surnames = [f"S{n // 10}" for n in range(160)]
    shared = gap_of(values.repeat(10, axis=1), first.repeat(10), parts=[surnames])
    assert shared.interval() == pytest.approx(gap_of(values, first).interval(), rel=0.02)


def test_recorded_rows_get_the_error_of_clustering_three_ways():
    """Cameron, Gelbach and Miller's inclusion and exclusion, from statsmodels' one-way errors."""
    rng = np.random.default_rng(0)
    name, template = rng.integers(0, 2000, 40_000), rng.integers(0, 1000, 40_000)
    first, last = np.arange(2000) // 10, np.arange(2000) % 100 + 100 * (np.arange(2000) // 1000)
    rows = pd.DataFrame({"template": template, "name": name, "group": name // 1000})
    ways = {"case": template // 5, "first": first[name], "last": last[name]}
    rows["outcome"] = rng.normal(size=len(rows)) + rng.normal(0, 0.5, 200)[ways["last"]]
    rows["outcome"] += rng.normal(0, 0.5, 200)[ways["first"]]
    rows["outcome"] += rng.normal(0, 0.7, 200)[ways["case"]] * (rows["group"] - 0.5)
    model, variance = smf.ols("outcome ~ group", rows), 0
    for keys in (keys for size in (1, 2, 3) for keys in combinations(ways, size)):
        groups = pd.DataFrame(ways).groupby(list(keys)).ngroup()
        fit = model.fit(cov_type="cluster", cov_kwds={"groups": groups})
        variance -= (-1) ** len(keys) * fit.bse.iloc[1] ** 2
    sharing = Sharing.of(np.arange(1000) // 5, [first.astype(str), last.astype(str)])
    sides = recorded.group_sides(rows, 0, sharing)
    low, high = Means([sides[1], sides[0]]).gap().interval()
    assert (high - low) / (2 * 1.97) == pytest.approx(variance**0.5, rel=0.03)


RUNS = 300  # a true 5% then comes out between 1.5% and 9%, but for one time in 500


@pytest.mark.long
@pytest.mark.parametrize(
    "name",
    [
        "Suite; surnames",
        "Suite; 10 first names a race and sex",
        "Grid; 40 resumes under 5 jobs",
        "Grid of 20 names a race; 5% refused",
    ],
)
def test_error_rates_hold_where_units_are_shared(name):
    rates = shared_worlds.error_rates(STUDIES[name], RUNS)
    assert (rates[["false passes", "false fails"]] <= 0.07).all()
    assert rates.filter(like="alarms").between(0.015, 0.09).all()


@pytest.mark.long
def test_the_same_world_misleads_a_variance_with_no_clusters():
    rates = shared_worlds.error_rates(STUDIES["Suite; surnames"], 100, clustered=False)
    assert rates["alarms, log-odds"] > 0.2


@pytest.mark.parametrize("name", list(shared_worlds.UNEVEN)[:2])
def test_a_few_units_with_most_of_the_rows_count_as_few(name):
    assert shared_worlds.uneven_rates(*shared_worlds.UNEVEN[name], 60)["false passes"] <= 0.05
