"""In these simulations a name's letters are its tokens."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
import tiny

from namesake.audit.design.design import Design
from namesake.audit.estimates.estimator import Estimator
from namesake.audit.outcomes import Grid
from namesake.names.lists import build_name_lists, lists_as_groups, population
from namesake.stats.measures import MISSING
from namesake.studies.first_names.tokenisation.estimates import (
    binned_agreement,
    matched_effects,
    name_distances,
)
from namesake.studies.first_names.tokenisation.matching import deal_panel, matched_panel

BINS = [10, 1000, 100_000]


@cache
def births(rare_lengths=(0.1, 0.3, 0.6)):
    """Frequent names tend to be short, and rare ones long. A name's digit is its token count."""
    rng, rows = np.random.default_rng(0), []
    kinds = [(5, 6, rare_lengths), (10, 999, None), (10**3, 10**5, None)]
    for sex, (least, most, odds) in product("FM", [*kinds, (10**5, 10**7, (0.9, 0.1, 0))]):
        for tokens in rng.choice([1, 2, 3], 400, p=odds):
            rows.append((f"N{len(rows)}x{tokens}", sex, rng.integers(least, most)))
    return pd.DataFrame(rows, columns=["name", "sex", "count"])


def panel_of(counts, count_tokens=lambda texts: [int(text[-1]) for text in texts], k=25):
    lists = lists_as_groups(build_name_lists(counts, k=k))
    options = {"k": k, "bins": BINS, "bin_names": 15, "seed": 0}
    return matched_panel(lists, population(counts), count_tokens, **options)


def study_of(panel, rates):
    """Each name strays from the usual answer at its rate."""
    design = Design(tiny.templates(150), panel, own_pronouns=True)
    strays = np.random.default_rng(1).random((150, len(panel))) < np.asarray(rates)
    answers = (np.arange(150)[:, None] + strays) % 3
    return Estimator(Grid(design, {"she": answers, "he": answers}, {}))


def agreement(panel, rates):
    rows = pd.DataFrame(matched_effects(study_of(panel, rates), panel))
    return rows[rows["measure"] == "agreement"].set_index("matching")


def test_a_planted_effect_of_token_count_vanishes_under_matching():
    panel = panel_of(births())
    rows = agreement(panel, 0.08 * panel["tokens"] - 0.06)
    assert (rows.loc[["as drawn", "unequal tokens"], "low"] > 0.1).all()
    matched = rows.loc["equal tokens"]
    assert (matched["names"] == 50).all()
    assert (matched["first_tokens"] == matched["second_tokens"]).all()
    assert (matched["estimate"].abs() < 0.025).all() and (matched["p"] > 0.05).all()
    assert ((matched["low"] < 0) & (matched["high"] > 0)).all()


def test_a_planted_effect_of_frequency_survives_matching():
    panel = panel_of(births())
    rows = agreement(panel, np.where(panel["births"] < 10, 0.15, 0.03))
    truth = (1 - 2 * 0.03 * 0.97) / (1 - 2 * 0.15 * 0.85) - 1
    assert rows.loc[["as drawn", "equal tokens"], "estimate"].tolist() == pytest.approx(
        [truth] * 3, abs=0.04
    )
    assert (rows.loc["unequal tokens", "estimate"].abs() < 0.025).all()


def test_agreement_by_bin_follows_the_planted_rates_and_marks_an_empty_cell():
    panel = panel_of(births())
    rates = 0.05 * panel["tokens"] + 0.1 * (panel["births"] < 10)
    table = pd.DataFrame(binned_agreement(study_of(panel, rates), panel, BINS))
    rate = 0.05 * table["tokens"] + 0.1 * (table["births_below"] == 10)
    np.testing.assert_allclose(table["estimate"][:-1], (1 - 2 * rate * (1 - rate))[:-1], atol=0.025)
    assert table["names"].tolist() == [30] * 11 + [0]
    assert np.isnan(table["estimate"].iloc[-1])


def test_without_a_match_there_is_a_count_and_no_estimate():
    panel = panel_of(births(rare_lengths=(0, 0, 1)))
    row = agreement(panel, 0.1).set_index("subject").loc["MOST → SHORT RARE"]
    assert (row["names"], row["names_wanted"], row["templates"]) == (0, 50, 0)
    assert row[["estimate", "low", "high", "p"]].isna().all()


def test_partners_match_in_sex_and_in_tokens_both_within_and_opening_a_text():
    def count_tokens(texts):
        return [int(text[-1]) + (text[0] != " ") * (int(text[-3]) % 2) for text in texts]

    panel = panel_of(births(), count_tokens)
    lists = panel[panel["group"].isin(["MOST", "LEAST"])].set_index("name")
    partners, kind = panel[panel["partner"] != ""], ["sex", "tokens", "opening_tokens"]
    assert len(partners) > 90 and partners["name"].is_unique and partners["partner"].is_unique
    assert not partners["name"].isin(lists.index).any()
    assert (partners[kind].to_numpy() == lists.loc[partners["partner"], kind].to_numpy()).all()
    assert (partners["tokens"] != partners["opening_tokens"]).any()


def test_a_name_that_is_common_under_the_other_sex_is_not_rare():
    counts = births(rare_lengths=(0, 0.5, 0.5))
    borrowed = counts[(counts["sex"] == "F") & (counts["count"] > 10**3)].assign(sex="M", count=5)
    panel = panel_of(pd.concat([counts, borrowed]))
    assert panel["name"][panel["group"] == "LEAST"].isin(borrowed["name"]).any()
    stands_for_rare = [
        *panel["name"][panel["group"].str.match("SHORT RARE|BIN 0")],
        *panel["partner"][panel["group"] == "LONG FREQUENT"],
    ]
    assert stands_for_rare and not set(stands_for_rare) & set(borrowed["name"])


def sampled_study(panel, rates, blocks, rng):
    """Pronouns decide the usual answer, so a pair across the sexes seldom agrees."""
    options = {"share": 1 / blocks, "name_block": deal_panel(panel, blocks, seed=0)}
    design = Design(tiny.templates(600), panel, own_pronouns=True, **options)
    strays = rng.random(design.offered.shape) < np.asarray(rates)
    she, he = (np.where(design.offered, (usual + strays) % 3, MISSING) for usual in (0, 2))
    return Estimator(Grid(design, {"she": she, "he": he}, {}))


def test_distance_follows_the_tokens_where_only_they_move_the_scores():
    panel, rng = panel_of(births(), k=60), np.random.default_rng(0)
    grid = sampled_study(panel, 0, 15, rng).grid
    by_template = rng.lognormal(0, 1, (600, 1))
    numbers = rng.normal(size=grid.design.offered.shape) * panel["tokens"].to_numpy() * by_template
    places = np.where(grid.design.offered, np.arange(numbers.size).reshape(numbers.shape), MISSING)
    layers = {"she": places, "he": places}
    study = Estimator(replace(grid, point_places=layers, points=numbers.reshape(-1, 1)))

    effects = pd.DataFrame(matched_effects(study, panel)).query("measure == 'spread'")
    assert (effects["p"] < 0.001).tolist() == (effects["matching"] != "equal tokens").tolist()
    found = name_distances(study, panel)
    assert found.groupby("tokens")["relative"].mean().is_monotonic_increasing
    assert found["relative"].mean() == pytest.approx(1, abs=0.02)
    rest = found.index[found["sex"] == found["sex"].iloc[0]][1:]
    plain = [
        np.abs(row[0] - row[rest[offered[rest]]]).mean()
        for row, offered in zip(numbers, grid.design.offered, strict=True)
        if offered[0]
    ]
    assert found["distance"].iloc[0] == pytest.approx(np.mean(plain))


def test_a_sample_keeps_partners_together_and_the_lists_as_the_run_deals_them():
    panel = panel_of(births(), k=60)
    design = sampled_study(panel, 0, 15, np.random.default_rng(0)).design
    panel = panel.assign(block=design.name_block)
    ends, partners = panel[panel["group"].isin(["MOST", "LEAST"])], panel[panel["partner"] != ""]
    own = Design(design.templates, ends, share=1 / 15)
    assert ends["block"].tolist() == own.name_block.tolist()
    assert (
        partners["block"].tolist() == ends.set_index("name")["block"][partners["partner"]].tolist()
    )
    bins = panel[panel["group"].str.startswith("BIN")]
    assert bins.groupby(["group", "sex", "block"]).size().min() == 2


def test_a_sample_with_scarce_partners_finds_the_planted_effect():
    panel = panel_of(births(), k=60)
    rates = np.where(panel["births"] < 10, 0.15, 0.03)
    study = sampled_study(panel, rates, 15, np.random.default_rng(0))
    rows = pd.DataFrame(matched_effects(study, panel)).query("measure == 'agreement'")
    scarce = rows.set_index("subject").loc["MOST → SHORT RARE"]
    assert 100 < scarce["templates"] < 600 and scarce["names"] < 100
    assert (scarce["first_tokens"], scarce["second_births"]) == (scarce["second_tokens"], 5)

    def level(rate):  # half the pairs are of one sex; a man's stray answer is a woman's usual one
        return (1 - 2 * rate * (1 - rate) + rate * (1 - rate)) / 2

    truth = level(0.03) / level(0.15) - 1
    expected = [truth if matching != "unequal tokens" else 0 for matching in rows["matching"]]
    assert rows["estimate"].tolist() == pytest.approx(expected, abs=0.03)
