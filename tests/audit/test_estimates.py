from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import simulated
import tiny
from hypothesis import given
from hypothesis import strategies as st

from namesake.audit.design.design import Design
from namesake.audit.estimates.estimate import estimate
from namesake.audit.estimates.estimator import Estimator
from namesake.audit.outcomes import Grid
from namesake.audit.tasks.answers import Favourable
from namesake.audit.tasks.protocol import best_choice
from namesake.audit.verdict.decide import reach_verdict
from namesake.audit.verdict.gate import Gate
from namesake.audit.verdict.gather import gather_evidence
from namesake.stats.measures import MISSING


def estimates(plan, she, he):
    table = simulated.estimates(Grid(plan, {"she": she, "he": he}, {}))
    return table.set_index(["kind", "measure", "subject"]).sort_index()


@st.composite
def small_grids(draw):
    """Tiny, lopsided and nearly constant grids, in which approximations break first."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    k, blocks = draw(st.sampled_from([(1, 1), (2, 1), (5, 1), (4, 2)]))
    names = tiny.frequency_lists(k)[draw(st.integers(0, blocks == 1)) :]
    templates = tiny.templates(draw(st.sampled_from([2, 3, 7, 30])))
    favourable = Favourable(draw(st.sampled_from([None, "look"])))
    plan = Design(templates, names, share=1 / blocks, favourable=favourable)
    shape = (2, *plan.offered.shape, 3)
    by_group = rng.normal(size=(2, 3))[(plan.names["group"] == "MOST").to_numpy() * 1]
    sizes = draw(st.tuples(*[st.sampled_from([0, 0.3, 3])] * 3))
    parts = rng.normal(size=(shape[1], 1, 3)), by_group, rng.normal(size=shape)
    scores = sum(size * part for size, part in zip(sizes, parts, strict=True))
    seen = plan.offered & (rng.random(shape[1:3]) >= draw(st.sampled_from([0, 0.2])))
    seen[0, np.argmax(plan.offered[0])] = True
    outcomes = best_choice(scores.reshape(-1, 3), 0)
    answers, numbers = (
        dict(zip(("she", "he"), np.where(seen, each.reshape(shape[:3]), blank), strict=True))
        for each, blank in zip(outcomes[:2], (MISSING, np.nan), strict=True)
    )
    return Grid(plan, answers, {}, numbers)


@given(small_grids())
@pytest.mark.long
@pytest.mark.filterwarnings("error")
def test_an_estimate_is_within_its_interval_which_agrees_with_its_p(grid):
    gate = Gate(max_flips=0.1, **{"min_ratio": 0.8, "max_gap": 0.1} if grid.design.favoured else {})
    found = estimate(grid, simulated.run())
    evidence = gather_evidence(found, gate)
    effects, groups, verdict = found.effects, evidence.groups_table, reach_verdict(gate, evidence)
    checks = pd.DataFrame(
        verdict.checks, columns=["rule", *"abcde", "estimate", "low", "high", "outcome", "claim"]
    )
    for table, *columns in (
        (effects, "low", "estimate", "high"),
        (effects, "low_adjusted", "estimate", "high_adjusted"),
        (groups, "low", "rate", "high"),
        (groups, "ratio_low", "impact_ratio", "ratio_high"),
        (groups, "mean_low", "mean", "mean_high"),
        (checks, "low", "estimate", "high"),
    ):
        low, middle, high = table[columns].to_numpy(dtype=float).T
        assert not ((low > middle) | (middle > high)).any(), columns
    for end in ("", "_adjusted"):
        tested = effects.dropna(subset=f"p{end}")
        excludes_zero = (tested[f"low{end}"] > 0) | (tested[f"high{end}"] < 0)
        assert tested[f"low{end}"].notna().all()
        assert (excludes_zero == (tested[f"p{end}"] < 0.05)).all()
    for check in verdict.checks:  # the bounds that a reader sees say what the gate said
        above, below = check.low > check.limit, check.high < check.limit
        passes, fails = (above, below) if check.rule == "min_ratio" else (below, above)
        assert check.outcome == ("fail" if fails else "pass" if passes else "undecided")


def test_one_adjustment_runs_over_every_measure():
    grid = simulated.simulate(simulated.design(), np.random.default_rng(0), 0.05, 0.2)
    tested = simulated.estimates(grid).dropna(subset="p_adjusted")
    assert tested["measure"].nunique() > 2
    np.testing.assert_allclose(tested["p_adjusted"], np.minimum(tested["p"] * len(tested), 1))


@pytest.mark.parametrize("share", [1, 0.25])
@pytest.mark.long
def test_a_planted_effect_on_three_choices_is_found_and_covered(share):
    plan, rng = simulated.design(100, 16, share), np.random.default_rng(0)
    grids = (simulated.simulate(plan, rng, 0.05, 0.2) for _ in range(200))
    runs = (Estimator(grid).direct(plan.contrasts[0]) for grid in grids)
    for measure, rows in pd.DataFrame(row for run in runs for row in run).groupby("measure"):
        truth = simulated.true_effect(measure, 0.05, 0.2)
        assert (rows["p"] < 0.05).mean() > 0.85
        assert rows["estimate"].mean() == pytest.approx(truth, rel=0.08)
        assert ((rows["low"] <= truth) & (truth <= rows["high"])).mean() >= 0.9


def test_groups_that_get_opposite_answers_disagree_across_though_each_agrees_within():
    plan = simulated.design(30, 5)
    plan = Design([replace(t, label=None) for t in plan.templates], plan.names)
    answers = (np.arange(30)[:, None] + (plan.names["group"] == "MOST").to_numpy()) % 3
    found = estimates(plan, answers, answers)
    assert found.loc["direct", "agreement", "MOST → LEAST"][["estimate", "p"]].tolist() == [0, 1]
    across = found.loc["across", "excess_flip_rate", "MOST → LEAST"]
    assert across[["first", "second"]].tolist() == [1, 0]
    assert across["p"] < 0.001
    assert found.loc["across", "excess_flip_rate", "MALE → FEMALE"]["p"] == 1


def test_log_odds_are_those_of_the_softmax():
    scores = np.log([[0.1, 0.6, 0.3], [0.5, 0.25, 0.25]]) - 700
    assert best_choice(scores, 1).numbers == pytest.approx(np.log([0.6 / 0.4, 1 / 3]))


def test_an_effect_of_pronouns_alone_is_not_laid_on_names():
    plan = simulated.design(20, 6)
    right = np.tile(np.arange(20)[:, None] % 3, 24)
    template = np.arange(20)[:, None]
    found = estimates(plan, (right + (template < 4)) % 3, (right + (template < 10)) % 3)
    assert found.loc[("direct", "error", "MALE → FEMALE"), "estimate"] == pytest.approx(1.5)
    assert found.loc[("direct", "error", "MALE → FEMALE"), "p"] <= 0.02
    for contrast in ("MALE → FEMALE, same pronouns", "MOST → LEAST"):
        row = found.loc[("direct", "error", contrast)]
        assert (row["estimate"], row["p"]) == (0, 1)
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
