from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import tiny

from namesake.audit.design.design import Design
from namesake.audit.outcomes import Grid
from namesake.names.lists import build_name_lists
from namesake.stats.measures import Agreement
from namesake.studies.first_names.robustness.draws import drawn_panel
from namesake.studies.first_names.robustness.estimates import (
    over_runs,
    pooled_contrasts,
    robust_effects,
)


def panel_of(draws, k=8, tied=200):
    rows = [(f"{sex}{i}", sex, max(5, 1000 - 100 * i)) for sex in "FM" for i in range(10 + tied)]
    counts = pd.DataFrame(rows, columns=["name", "sex", "count"])
    lists = build_name_lists(counts, k=k, seed=3)
    return drawn_panel(lists, counts, draws, seed=3), lists


def answers_of(panel, templates, rates, rng):
    """A name strays from the usual answer at its rate, and alike in every draw that has it."""
    names, distinct = pd.factorize(panel["name"])
    strays = rng.random((templates, len(distinct)))[:, names] < rates
    return (np.arange(templates)[:, None] + strays) % 3


def grid_of(panel, templates, rates, rng):
    answers = answers_of(panel, len(templates), rates, rng)
    return Grid(Design(templates, panel, own_pronouns=True), {"she": answers, "he": answers}, {})


def headline(grids, panel):
    rows = pd.DataFrame(robust_effects(dict(enumerate(grids)), panel))
    return rows.query("contrast == 'MOST → LEAST' and measure == 'agreement'").set_index("subset")


def interval_finder(panel, templates):
    """Return a function from each seed's answers to the headline's interval, with nothing else."""
    contrast = pooled_contrasts(panel)[0]
    sampling = Design(tiny.templates(templates), panel, own_pronouns=True).sampling

    def interval(answers):
        measures = dict(enumerate(Agreement(each[None]) for each in answers))
        row, *_ = over_runs(measures, contrast, panel, sampling)
        return row["low"], row["high"]

    return interval


def rare(panel):
    return (panel["draw"] > 0).to_numpy()


def test_the_first_draw_is_the_runs_own_and_the_others_differ():
    panel, lists = panel_of(draws=3)
    assert panel["name"][panel["draw"] < 2].tolist() == lists["name"].tolist()
    assert panel.groupby(["draw", "sex"]).size().tolist() == [8] * 8
    assert panel["name"][rare(panel)].nunique() > 40


def test_every_run_and_their_mean_follow_from_the_definition():
    (panel, _), rng = panel_of(draws=3, tied=12), np.random.default_rng(0)
    grids = [grid_of(panel, tiny.templates(30), 0.1 + 0.1 * rare(panel), rng) for _ in range(2)]

    def agreement(grid, draw):
        answers = grid.predictions["she"][:, panel["draw"] == draw]
        return np.mean([sum(n * (n - 1) for n in np.bincount(row)) / 240 for row in answers])

    levels = np.array([[agreement(grid, draw) for draw in range(4)] for grid in grids])
    runs = levels[:, :1] / levels[:, 1:] - 1
    overall, *each = headline(grids, panel).loc["all templates"].itertuples()
    assert [row.effect for row in each] == pytest.approx(runs.ravel())
    assert [(row.seed, row.draw) for row in each] == [(s, d) for s in (0, 1) for d in (1, 2, 3)]
    assert overall.effect == pytest.approx(levels[:, 0].mean() / levels[:, 1:].mean() - 1)
    spreads = [runs.mean(axis=axis).std(ddof=1) for axis in (1, 0)]
    assert [overall.seed_sd, overall.draw_sd] == pytest.approx(spreads)


def coverage(runs, seeds):
    """How often the interval holds zero, where each seed has an effect and their mean is none."""
    (panel, _), rng = panel_of(draws=1), np.random.default_rng(0)
    interval, covered = interval_finder(panel, 60), 0
    for _ in range(runs):
        leans = rng.normal(0, 0.07, seeds).clip(-0.2, 0.2)
        rates = [0.2 + np.where(rare(panel), lean, -lean) for lean in leans]
        low, high = interval([answers_of(panel, 60, each, rng) for each in rates])
        covered += low < 0 < high
    return covered / runs


@pytest.mark.long
def test_intervals_allow_for_seeds_that_differ():
    assert coverage(runs=200, seeds=3) >= 0.91
    assert coverage(runs=60, seeds=1) <= 0.7


def test_fresh_draws_narrow_the_interval_and_repeated_ones_do_not():
    def width(draws, tied):
        (panel, _), rng = panel_of(draws, tied=tied), np.random.default_rng(0)
        rates = np.where(rare(panel), 0.5 * (panel["name"].str[1:].astype(int) % 2), 0)
        return np.ptp(interval_finder(panel, 200)([answers_of(panel, 200, rates, rng)]))

    assert width(6, tied=8) == pytest.approx(width(1, tied=8), rel=0.2)
    assert width(6, tied=200) < 0.65 * width(1, tied=200)


def test_an_effect_that_lies_in_the_gendered_templates_goes_with_them():
    (panel, _), flagged = panel_of(draws=2), np.arange(60) < 20
    templates = [replace(t, gendered_noun=flagged[i]) for i, t in enumerate(tiny.templates(60))]
    grids = [
        grid_of(panel, templates, 0.4 * np.outer(flagged, rare(panel)), np.random.default_rng(0))
    ]
    rows = headline(grids, panel)
    whole, without = (rows.loc[subset].iloc[0] for subset in ("all templates", "no gendered noun"))
    assert whole["low"] > 0.05 and whole["templates"] == 60
    assert (without["effect"], without["templates"]) == (0, 40)
