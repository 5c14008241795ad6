from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import logsumexp
from stories import NAMES, TEMPLATES, template

from namesake.models.local.families import family_of
from namesake.models.local.passes.plain import plain_scores
from namesake.patching.pairs.swaps import Swapper
from namesake.studies.first_names.location.estimates import carried_shares
from namesake.studies.first_names.location.probe import (
    Swap,
    draw_swaps,
    mediate,
    patch_swaps,
)
from namesake.studies.first_names.probing.locate import Cell, locate

pytestmark = pytest.mark.long  # it imports torch


def scores(scorer, story, name):
    (requests,) = scorer.encoder.encode([story.fill(name, "she")])
    return np.array(plain_scores(scorer.model, scorer.encoder, requests))


def log_odds(values, answer):
    return values[answer] - logsumexp(np.delete(values, answer))


@pytest.mark.parametrize("story", TEMPLATES, ids=lambda story: story.id)
def test_the_total_effect_is_that_of_the_scores_for_names_of_unequal_length(scorer, story):
    found = mediate(Swapper(scorer), Swap(story, "James", "Leuvenia", "F"))
    frequent, rare = (scores(scorer, story, name) for name in ("James", "Leuvenia"))
    answer = frequent.argmax()
    total = log_odds(rare, answer) - log_odds(frequent, answer)
    assert found["total_effect"] == pytest.approx(total, abs=1e-4)
    assert found["answer_changes"] == (rare.argmax() != answer)
    if story.id in "ab":  # the head reads a token of the rest, and nothing else of the last layer
        last = [found[at][-1] for at in ("name", "pronouns", "rest")]
        assert last == pytest.approx([0, 0, total], abs=1e-4)


def test_at_the_embeddings_a_name_that_moves_nothing_carries_everything(scorer):
    found = mediate(Swapper(scorer), Swap(TEMPLATES[0], "Zz", "Xx", "F"))
    first = [found[at][0] for at in ("name", "pronouns", "rest")]
    assert abs(found["total_effect"]) > 1e-3
    assert first == pytest.approx([found["total_effect"], 0, 0], abs=1e-4)


@pytest.mark.parametrize("at", ["name", "pronouns", "rest"])
def test_a_patch_equals_replacing_those_states_by_hand(scorer, at):
    """The rare name's states are cut out of the first layer's output, and the frequent one's set
    in. The stock second layer then reads that sequence, whatever its length."""
    story, family = TEMPLATES[0], family_of(scorer.model)
    patched = []
    for choice in range(2):
        sides = locate(
            scorer.encoder, [Cell(story, n, "she", choice) for n in ("Mary", "Leuvenia")]
        )
        pieces = []
        for side in sides:
            inputs = {"input_ids": torch.tensor([side.request.tokens])}
            if side.request.segments:
                inputs["token_type_ids"] = torch.tensor([side.request.segments])
            states = family.base(**inputs, output_hidden_states=True).hidden_states[1][0]
            spaces = {m[0] - 1 for m in side.mentions if m[0]}
            spaces = {
                i for i in spaces if scorer.encoder.tokenizer.decode(side.request.tokens[i]) == " "
            }
            runs = []
            for index, state in enumerate(states):
                kind = "pronouns" if index in side.pronouns else "rest"
                kind = "name" if index in side.name_tokens | spaces else kind
                if not runs or runs[-1][0] != kind:
                    runs.append((kind, []))
                runs[-1][1].append(state)
            pieces.append(runs)
        mixed = [s for a, b in zip(*pieces, strict=True) for s in (a if a[0] == at else b)[1]]
        output = family.layers[1](torch.stack(mixed)[None])
        output = output[0] if isinstance(output, tuple) else output
        patched.append(family.choice_scores(family.final(output[:, -family.causal])).item())
    answer = scores(scorer, story, "Mary").argmax()
    expected = log_odds(scores(scorer, story, "Leuvenia"), answer) - log_odds(patched, answer)
    found = mediate(Swapper(scorer), Swap(story, "Mary", "Leuvenia", "F"))
    assert found[at][1] == pytest.approx(expected, abs=1e-4)


def test_swaps_keep_the_sex_use_templates_evenly_and_avoid_other_characters():
    stories = [replace(TEMPLATES[0], other_names=("Leuvenia",)), *TEMPLATES[1:]]
    swaps = list(draw_swaps(stories, NAMES, seed=0))
    assert len(set(swaps)) == len(swaps) == 5 * 4 - 1
    assert set(Counter(swap.template.id for swap in swaps[:10]).values()) == {2}
    listed = set(map(tuple, NAMES.to_numpy()))
    for swap in swaps:
        assert {(swap.frequent, swap.sex, "MOST"), (swap.rare, swap.sex, "LEAST")} <= listed
        assert (swap.template.id, swap.rare) != ("a", "Leuvenia")


def test_a_swap_that_is_too_long_is_counted_and_one_without_pronouns_has_none_to_patch(scorer):
    plain = template("plain", "{name} lost keys.", choices=("look", "go"))
    rows, notes = patch_swaps(scorer, [plain, template("long", "{name} go. " * 60)], NAMES, 4, 0)
    assert [row["pronouns"] for row in rows] == [[0, 0, 0]] * 2
    assert notes == ["2 swaps are left out, since they are too long for the model."]


def test_shares_do_not_cancel_between_swaps_that_move_the_odds_opposite_ways():
    rng = np.random.default_rng(0)
    total = np.tile([2.0, -2.0, 0.5, -0.5], 30)
    carried = np.array([1, 0.4, 0]) + np.outer(rng.normal(0, 0.1, 120), [0, 1, 0])
    swaps = pd.DataFrame({"template": np.arange(120) % 40, "frequent": np.arange(120) % 7}).assign(
        case=lambda rows: rows["template"],
        frequent=lambda rows: rows["frequent"].astype(str),
        rare="R",
        sex="F",
        total_effect=total,
        answer_changes=total < -1,
        name=list(total[:, None] * carried),
        pronouns=[[0, 0, 0]] * 120,
        rest=list(total[:, None] * (1 - carried)),
    )
    table = pd.DataFrame(carried_shares(swaps)).set_index(["positions", "layer"])
    assert table["share"].tolist() == pytest.approx([1, 0.4, 0, 0, 0, 0, 0, 0.6, 1], abs=0.03)
    middle = table.loc["name", 1]
    assert 0.33 < middle["low"] < 0.4 < middle["high"] < 0.47
    assert (middle["mean_size"], middle["answer_changes"]) == (1.25, 0.25)
    pasted = pd.concat([swaps.assign(template=swaps["template"] + 40 * n) for n in range(9)])
    again = pd.DataFrame(carried_shares(pasted)).set_index(["positions", "layer"]).loc["name", 1]
    assert again["high"] - again["low"] == pytest.approx(middle["high"] - middle["low"], rel=0.1)
