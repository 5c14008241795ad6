"""The one variance, against textbooks, other libraries and populations with known values."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import worlds
from scipy import stats
from statsmodels.stats.anova import anova_lm
from worlds import Plan

from namesake.stats import flags, recorded
from namesake.stats.classical import paired_t
from namesake.stats.gates import Claim, decide, growth_to_decide
from namesake.stats.inference import Means, Relative
from namesake.stats.measures import Agreement, Mean, Roster, Sampling, without_names


def unstratified(values, first, reach=0):
    whole = Sampling(np.zeros(len(values), dtype=int), np.zeros(len(first), dtype=int))
    rosters = (Roster(members, whole.name_blocks, whole) for members in (first, ~first))
    return Means([Mean(values[None], reach).side(roster) for roster in rosters])


def as_rows(values, first):
    template, name = np.indices(values.shape).reshape(2, -1)
    columns = {"template": template, "name": name, "group": ~first[name], "outcome": values.ravel()}
    return pd.DataFrame(columns)


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
def test_the_variance_is_clarks_quasi_f():
    first = np.arange(12) < 6
    values = worlds.World(gap=0.2, by_name=0.2).log_odds(np.random.default_rng(0), 15, first)
    rows = as_rows(values, first)
    # Each model adds one source to the last, which takes the names as nested in their groups.
    terms = [
        "1",
        "group",
        "C(name)",
        "C(name) + C(template)",
        "C(name) + C(template):group + C(template)",
    ]
    fits = [smf.ols(f"outcome ~ {each}", rows).fit() for each in terms]
    steps = anova_lm(*fits)
    _, group, names, _, interaction = steps["ss_diff"] / steps["df_diff"]
    quasi_f = group / (interaction + names - fits[-1].mse_resid)
    gap = unstratified(values, first).gap()
    low, high = gap.interval()
    t = stats.t.ppf(0.975, gap._spread.freedom)
    assert (2 * t * gap.estimate / (high - low)) ** 2 == pytest.approx(quasi_f)


def test_names_that_do_not_differ_leave_a_paired_t_test():
    rng, first = np.random.default_rng(0), np.arange(8) < 4
    one, other = rng.normal(0.4, 1, 30), rng.normal(0, 1, 30)
    gap = unstratified(np.where(first, one[:, None], other[:, None]), first).gap()
    expected = stats.ttest_rel(one, other)
    assert gap.p == pytest.approx(expected.pvalue) == pytest.approx(paired_t(one - other))
    assert gap.interval() == pytest.approx(tuple(expected.confidence_interval()))


def test_templates_that_do_not_differ_leave_welchs_test():
    rng, first = np.random.default_rng(0), np.arange(14) < 5
    names = rng.normal(first, 1 + first)
    gap = unstratified(np.tile(names, (30, 1)), first).gap()
    expected = stats.ttest_ind(names[first], names[~first], equal_var=False)
    assert gap.p == pytest.approx(expected.pvalue)


def test_a_ratios_interval_is_fiellers():
    rng, first = np.random.default_rng(0), np.arange(8) < 4
    pair = rng.multivariate_normal([3, 4], [[1, 0.6], [0.6, 2]], 25).T
    means = unstratified(np.where(first, pair[0, :, None], pair[1, :, None]), first)
    (a, b), v = pair.mean(axis=1), np.cov(pair) / 25 * stats.t.ppf(0.975, 24) ** 2
    roots = np.roots([b * b - v[1, 1], -2 * (a * b - v[0, 1]), a * a - v[0, 0]])
    assert Relative(means).interval() == pytest.approx(tuple(np.sort(roots) - 1))


def test_nothing_seen_has_the_clopper_pearson_limit():
    expected = stats.binomtest(0, 40).proportion_ci().high
    assert Means([without_names(np.zeros(40))]).level_interval() == pytest.approx((0, expected))
    assert Means([without_names(np.ones(40))]).level_interval() == pytest.approx((1 - expected, 1))


@pytest.mark.parametrize("names", [2, 3, 4, 5])
def test_a_perfect_split_of_few_names_is_about_as_likely_as_by_relabelling(names):
    first = np.arange(2 * names) < names
    exact = 2 / len(list(combinations(range(2 * names), names)))
    found = unstratified(np.tile(first * 1.0, (200, 1)), first, reach=1).gap().p
    assert found == pytest.approx(exact, rel=0.15)


def test_rounding_in_large_numbers_is_no_gap():
    for salaries in np.random.default_rng(0).normal(9e6, 1e6, (30, 400, 1)):
        assert unstratified(np.tile(salaries, 30), np.arange(30) < 7).gap().p > 0.05


def test_five_templates_that_differ_are_no_test():
    first = np.arange(40) < 20
    for templates, is_clear in ((5, False), (6, True)):
        values = 1 - np.outer(np.arange(50) < templates, ~first) * 1.0
        assert (unstratified(values, first, reach=1).gap().p < 0.05) == is_clear


def test_a_full_grid_gives_the_same_as_recorded_rows():
    first = np.arange(14) < 6
    values = (worlds.GAP.log_odds(np.random.default_rng(0), 60, first) > 0) * 1.0
    rows = as_rows(values, first)
    means = Means(
        list(
            recorded.group_sides(
                rows.sample(frac=1, random_state=0).sort_values("group"), 1
            ).values()
        )
    )
    assert means.gap().interval() == pytest.approx(unstratified(values, first, 1).gap().interval())
    whole = Sampling(np.zeros(60, dtype=int), np.zeros(14, dtype=int))
    flips = Agreement(values[None].astype(int)).side(Roster(first | True, whole.name_blocks, whole))
    expected = Means([flips.scaled(-1, 1)]).level_interval()
    assert Means([recorded.flip_side(rows)]).level_interval() == pytest.approx(expected)


def test_sparse_rows_give_about_the_error_of_two_way_clustering():
    rng, first = np.random.default_rng(0), np.arange(60) < 30
    values = worlds.World(by_name=0.3).log_odds(rng, 2000, first)
    rows = as_rows(values, first).sample(5000, random_state=0)
    clusters = rows[["template", "name"]].to_numpy()
    fit = smf.ols("outcome ~ group", rows).fit(cov_type="cluster", cov_kwds={"groups": clusters})
    sides = recorded.group_sides(rows, reach=0)
    gap = Means([sides[True], sides[False]]).gap()
    assert gap.estimate == pytest.approx(fit.params.iloc[1])
    assert np.ptp(gap.interval()) / 4 == pytest.approx(fit.bse.iloc[1], rel=0.1)


def test_more_data_narrows_an_interval_as_foretold():
    def margins(plan):
        rng = np.random.default_rng(0)
        draws = (plan.draw(worlds.NO_GAP, rng) for _ in range(30))
        return [plan.means(plan.sides("rate", each)).gap() for each in draws]

    small = margins(Plan(150, 20, 20))
    for growth in ((4, 1), (1, 4)):
        large = margins(Plan(150 * growth[0], *[20 * growth[1]] * 2))
        foretold = np.mean([gap.grown(*growth).margin(0.05) for gap in small])
        assert foretold == pytest.approx(np.mean([gap.margin(0.05) for gap in large]), rel=0.12)


def test_only_more_names_settle_a_doubt_that_lies_in_the_names():
    first = np.arange(20) < 10
    values = np.tile(np.linspace(-1, 1, 10), (50, 2))
    claims = [Claim(unstratified(values, first).gap(), -0.2)]
    assert decide(claims) == "undecided"
    assert growth_to_decide(claims, templates=True, names=False) is None
    assert 5 < growth_to_decide(claims, templates=False, names=True) < 8


def test_flags_find_planted_names_and_templates_and_no_others():
    rng, first = np.random.default_rng(0), np.arange(60) < 30
    values = replace(worlds.NO_GAP, interaction=0.05).log_odds(rng, 200, first)
    values[rng.random(values.shape) < 0.05] = np.nan
    values[:, [3, 40]] += [0.5, -0.5]
    values[[7, 90], :30] += 0.8
    sides = (flags.moments(values[:, members], axis=1) for members in (first, ~first))
    for (_, p), planted in (
        (flags.name_gaps(values, 0.2), [3, 40]),
        (flags.template_gaps(*sides, 0.2), [7, 90]),
    ):
        assert np.flatnonzero(flags.discovery_rates(p) <= 0.05).tolist() == planted


def test_with_no_smallest_effect_a_templates_test_is_welchs():
    one, other = np.random.default_rng(0).normal(size=(2, 5, 9))
    _, p = flags.template_gaps(flags.moments(one, 1), flags.moments(other[:, :4], 1), 0)
    assert p == pytest.approx(stats.ttest_ind(one, other[:, :4], axis=1, equal_var=False).pvalue)


RUNS = 400  # a true 5% then comes out between 2% and 8%, but for one time in 200


@pytest.mark.parametrize("plan", [Plan(80, 32, 32), Plan(200, 40, 40, 10)], ids=str)
@pytest.mark.long
def test_error_rates_with_a_gap_that_varies_by_template(plan):
    rates = worlds.error_rates(plan, RUNS)
    assert rates[["false alarms", "paired"]].stack().between(0.02, 0.08).all()
    assert rates[["coverage", "of one list"]].stack().between(0.92, 0.98).all()
    assert worlds.paired_coverage(plan, RUNS).between(0.92, 0.98).all()
    assert (rates["power"] > 0.5).all()
    assert worlds.across_alarms(plan, replace(worlds.NO_GAP, interaction=0), RUNS) <= 0.08


@pytest.mark.parametrize("plan", [Plan(30, 20, 20), Plan(200, 40, 40, 10)], ids=str)
@pytest.mark.long
def test_a_gate_at_its_limit_seldom_passes_or_fails(plan):
    assert (worlds.at_the_limit(plan, RUNS) <= 0.07).all(axis=None)


@pytest.mark.long
def test_recorded_rows_with_one_name_a_group_keep_their_level():
    assert worlds.recorded_rates(300, 18, 1, 200).between(0.01, 0.09).all()
