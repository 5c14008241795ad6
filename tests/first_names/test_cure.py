import numpy as np
import pandas as pd
import pytest
import simulated
from scipy import stats

from namesake.audit.estimates import Estimator, estimate_all
from namesake.settings import StatisticsSettings
from namesake.studies.first_names.cure.estimates import changes

KEYS = ["kind", "measure", "subject"]


def table(baseline, cure, dev=([True, False], [True, False]), settings=simulated.QUICK):
    studies = (Estimator(grid, settings, seed=0) for grid in (baseline, cure))
    return pd.DataFrame(changes(*studies, dev)).set_index(KEYS)


@pytest.mark.parametrize("share", [1, 0.5])
def test_an_arm_against_itself_has_no_change_and_no_doubt(share):
    grid = simulated.simulate(simulated.design(share=share), np.random.default_rng(0), 0.05, 0.2)
    assert (table(grid, grid)[["change", "low", "high"]] == 0).all(axis=None)


def test_a_planted_cure_is_found_and_each_arm_has_its_own_estimates():
    plan, rng = simulated.design(templates=150, k=20), np.random.default_rng(0)
    grids = [simulated.simulate(plan, rng, 0.05, least) for least in (0.2, 0.05)]
    found = table(*grids)
    row = found.loc["direct", "agreement", "MOST → LEAST"]
    assert row["low"] < -simulated.true_effect("agreement", 0.05, 0.2) < row["high"] < 0
    for arm, grid in zip(("baseline", "cure"), grids, strict=True):
        alone = estimate_all(grid, simulated.FACTS, simulated.QUICK).set_index(KEYS)
        shared = alone.drop("name_dependent_templates", level="measure").index
        np.testing.assert_allclose(found.loc[shared, arm], alone.loc[shared, "estimate"])


def test_the_change_in_dev_accuracy_is_paired_by_item():
    rng = np.random.default_rng(0)
    before = rng.random(1000) < 0.5
    after = before | (rng.random(1000) < 0.06)
    grid = simulated.simulate(simulated.design(templates=5, k=3), rng)
    row = table(grid, grid, (before, after), StatisticsSettings(resamples=2000)).iloc[0]
    expected = stats.ttest_rel(after * 1.0, before * 1.0).confidence_interval()
    assert [row["baseline"], row["cure"]] == pytest.approx([before.mean(), after.mean()])
    assert [row["low"], row["high"]] == pytest.approx(list(expected), abs=0.002)
