import numpy as np
import pandas as pd
import pytest
import simulated
from scipy import stats

from namesake.audit.estimates import estimate_all, with_holm
from namesake.audit.outcomes import Grid
from namesake.settings import StatisticsSettings
from namesake.stats.classical import holm, spearman
from namesake.stats.inference import Sampling, compare_lists
from namesake.stats.measures import agreement_of
from namesake.studies.first_names.effects import correlations


def trials(count, measure, plan, **rates):
    rng = np.random.default_rng(0)
    runs = [simulated.simulate(plan, rng, **rates) for _ in range(count)]
    return pd.DataFrame([simulated.headline(grid, measure, rng) for grid in runs])


@pytest.mark.parametrize("share", [1, 0.25])
@pytest.mark.parametrize("measure", ["agreement", "error"])
@pytest.mark.long
def test_lists_that_do_not_differ_are_rejected_one_time_in_twenty(measure, share):
    results = trials(400, measure, simulated.design(share=share))
    assert 0.02 <= (results["p"] <= 0.05).mean() <= 0.08  # 5%, give or take 2.7 standard errors
    if share == 1:  # the reason that names are permuted
        assert (results["p_paired_t"] <= 0.05).mean() > 0.15


@pytest.mark.parametrize("share", [1, 0.25])
@pytest.mark.parametrize("measure", ["agreement", "error"])
@pytest.mark.long
def test_a_planted_effect_is_found_and_its_interval_covers_it(measure, share):
    results = trials(100, measure, simulated.design(100, 16, share), most=0.05, least=0.2)
    truth = simulated.true_effect(measure, 0.05, 0.2)
    assert (results["p"] <= 0.05).mean() > 0.9
    assert results["estimate"].mean() == pytest.approx(truth, rel=0.08)
    assert ((results["low"] <= truth) & (truth <= results["high"])).mean() >= 0.9
    assert (results["low"] * results["high"] > 0).mean() > 0.7  # and it is not merely wide


def test_p_values_match_scipy():
    rng = np.random.default_rng(1)
    grid = (rng.random((30, 10)) < np.repeat([0.1, 0.25], 5)).astype(int)

    def agreement(columns):
        ones = grid[:, columns.astype(int)].sum(axis=1)
        return (ones * (ones - 1) + (5 - ones) * (4 - ones)) / 20

    a, b = np.arange(5), np.arange(5, 10)
    exact = stats.permutation_test((a, b), lambda x, y: (agreement(x) - agreement(y)).mean())
    first, nowhere = np.arange(10) < 5, np.zeros(10, dtype=int)
    sampling = Sampling(np.ones((30, 10), dtype=bool), nowhere)
    settings = StatisticsSettings(permutations=20_000)
    found = compare_lists(
        agreement_of(grid[None]), (first, ~first), nowhere, sampling, settings, rng
    )
    assert found.estimate == pytest.approx(agreement(a).mean() / agreement(b).mean() - 1)
    assert found.p == pytest.approx(exact.pvalue, abs=0.006)
    assert found.p_paired_t == pytest.approx(stats.ttest_rel(agreement(a), agreement(b)).pvalue)


def estimates(plan, she, he):
    grid = Grid(plan, {"she": she, "he": he}, {})
    table = estimate_all(grid, simulated.FACTS, simulated.QUICK)
    return table.set_index(["kind", "measure", "subject"]).sort_index()


def test_an_effect_of_pronouns_alone_is_not_laid_on_names():
    plan = simulated.design(20, 6)
    right = np.tile(np.arange(20)[:, None] % 3, 24)
    template = np.arange(20)[:, None]
    found = estimates(plan, (right + (template < 4)) % 3, (right + (template < 10)) % 3)
    assert found.loc[("direct", "error", "MALE → FEMALE"), "estimate"] == pytest.approx(1.5)
    assert found.loc[("direct", "error", "MALE → FEMALE"), "p"] <= 0.01
    for contrast in ("MALE → FEMALE, same pronouns", "MOST → LEAST"):
        row = found.loc[("direct", "error", contrast)]
        assert (row["estimate"], row["low"], row["high"], row["p"]) == (0, 0, 0, 1)
    assert found.loc[("overall", "flip_rate", "ALL"), "estimate"] == 0
    assert found.loc[("overall", "name_dependent_templates", "ALL"), "estimate"] == 0
    assert found.loc[("indirect", "changed_she_he", "MOST"), "estimate"] == pytest.approx(0.3)
    assert found.loc[("indirect", "error_change_she_he", "MALE"), "estimate"] == pytest.approx(-0.3)


def test_errors_against_a_faultless_list_are_an_unbounded_effect():
    plan = simulated.design(9, 4)
    answers = (np.arange(9)[:, None] + (plan.names["group"] == "MOST").to_numpy()) % 3
    found = estimates(plan, answers, answers)
    assert found.loc[("direct", "error", "MOST → LEAST"), "estimate"] == np.inf
    assert found.loc[("overall", "flip_rate", "ALL"), "estimate"] == pytest.approx(8 / 15)
    assert found.loc[("overall", "name_dependent_templates", "ALL"), "estimate"] == 1


def test_one_template_gives_no_interval():
    answers = np.arange(16)[None] % 2
    found = estimates(simulated.design(1, 4), answers, answers)
    assert found.loc["direct"]["estimate"].notna().all()
    assert found.loc["direct"][["low", "high", "p_paired_t"]].isna().all(axis=None)


def test_holm_by_hand():
    adjusted = holm(pd.Series([0.04, np.nan, 0.01, 0.03]))
    np.testing.assert_allclose(adjusted, [0.06, np.nan, 0.03, 0.06])


def test_holm_runs_over_the_rows_of_each_table():
    rows = [
        {"model": model, "epoch": epoch, "kind": "direct", "measure": measure, "p": 0.01}
        for model, epochs in (("a", 3), ("b", 1))
        for epoch in range(epochs)
        for measure in ("error", "agreement")
    ]
    adjusted = with_holm(pd.DataFrame(rows)).query("measure == 'error'")["p_holm"]
    np.testing.assert_allclose(adjusted, [0.03, np.nan, 0.03, 0.03])


def test_spearman_is_exact_for_few_checkpoints_and_the_papers_for_eleven():
    assert spearman(np.arange(4), np.arange(4) ** 2) == pytest.approx((1, 2 / 24))
    # Squared rank differences that sum to 116 give rho = 0.473, for which Table 5 prints p = 0.142.
    ranks = np.array([7, 4, 2, 3, 1, 5, 6, 0, 8, 9, 10])
    assert ((ranks - np.arange(11)) ** 2).sum() == 116
    assert spearman(np.arange(11), ranks) == pytest.approx((0.473, 0.142), abs=5e-4)
    assert np.isnan(spearman(np.arange(4), np.ones(4))).all()


def test_correlation_pairs_each_epochs_accuracy_with_its_effect():
    shared = {"model": "a", "stage": "fine-tuned", "subject": "A → B"}
    rows = [
        shared | {"epoch": epoch, "kind": kind, "measure": measure, "estimate": value}
        for kind, measure, values in (
            ("overall", "dev_accuracy", {2: 0.5, 0: 0.3, 1: 0.6}),
            ("direct", "error", {0: 0.3, 1: 0.1, 2: 0.2}),
        )
        for epoch, value in values.items()
    ]
    assert correlations(pd.DataFrame(rows))["rho"].tolist() == [-1]
