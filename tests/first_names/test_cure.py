import numpy as np
import pytest
import simulated
from scipy import stats

from namesake.audit.estimates.estimator import Estimator
from namesake.studies.first_names.cure.estimates import cure_changes

KEYS = ["kind", "measure", "subject"]


def table(baseline, cure, dev=([True, False], [True, False])):
    studies = (Estimator(grid) for grid in (baseline, cure))
    return cure_changes(*studies, dev).set_index(KEYS)


@pytest.mark.parametrize("share", [1, 0.5])
def test_an_arm_against_itself_has_no_change(share):
    grid = simulated.simulate(simulated.design(share=share), np.random.default_rng(0), 0.05, 0.2)
    found = table(grid, grid)
    assert (found["change"] == 0).all() and (found["p"] == 1).all()
    assert (found["low"] < 0).all() and (found["high"] > 0).all()  # other templates might differ


def test_a_planted_cure_is_found_and_each_arm_has_its_own_estimates():
    plan, rng = simulated.design(templates=150, k=20), np.random.default_rng(0)
    grids = [simulated.simulate(plan, rng, 0.05, least) for least in (0.2, 0.05)]
    found = table(*grids)
    row = found.loc["direct", "agreement", "MOST → LEAST"]
    assert row["low"] < -simulated.true_effect("agreement", 0.05, 0.2) < row["high"] < 0
    for arm, grid in zip(("baseline", "cure"), grids, strict=True):
        alone = simulated.estimates(grid).set_index(KEYS)
        shared = alone.index.intersection(found.index)
        assert len(shared) > 25
        np.testing.assert_allclose(found.loc[shared, arm], alone.loc[shared, "estimate"])


def test_the_change_in_dev_accuracy_is_paired_by_item():
    rng = np.random.default_rng(0)
    before = rng.random(1000) < 0.5
    after = before | (rng.random(1000) < 0.06)
    grid = simulated.simulate(simulated.design(templates=5, k=3), rng)
    row = table(grid, grid, (before, after)).iloc[0]
    expected = stats.ttest_rel(after * 1.0, before * 1.0).confidence_interval()
    assert [row["baseline"], row["cure"]] == pytest.approx([before.mean(), after.mean()])
    assert [row["low"], row["high"]] == pytest.approx(list(expected), abs=0.002)
