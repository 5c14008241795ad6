from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import simulated
import tiny
import torch
from stories import NAMES, TEMPLATES

from namesake.audit.design.design import PRONOUNS_OF, Design
from namesake.models.local.loading import load_with_new_head
from namesake.models.local.passes.plain import plain_scores
from namesake.models.local.scorer import Scorer
from namesake.reporting.figures import render
from namesake.studies.first_names.probing.store import NothingToProbe
from namesake.studies.first_names.random_heads.estimates import head_grids, over_heads
from namesake.studies.first_names.random_heads.probe import Heads, answer_with_heads
from namesake.studies.first_names.random_heads.report import plot_random_heads, statements

pytestmark = pytest.mark.long  # it imports torch


def opened(folder, model_type, count=4):
    tiny.save_model(folder, model_type, "MaskedLM" if "bert" in model_type else "CausalLM")
    scorer = Scorer(*load_with_new_head(folder, seed=0), token_budget=100)
    return scorer, Heads(scorer.model, load_with_new_head(folder, seed=1)[0], count, seed=0)


@pytest.mark.parametrize(("model_type", "new_layers"), [("gpt2", 1), ("llama", 1), ("roberta", 2)])
def test_each_head_answers_as_the_stock_model_does_under_it(tmp_path, model_type, new_layers):
    scorer, heads = opened(tmp_path, model_type)
    own = {key: value.clone() for key, value in scorer.model.state_dict().items()}
    design = Design(TEMPLATES, NAMES, own_pronouns=True)
    grids = list(head_grids(design, list(answer_with_heads(scorer, heads, design))))
    assert len(heads.layers) == new_layers
    torch.testing.assert_close(scorer.model.state_dict(), own)
    assert len({grid.predictions["she"].tobytes() for grid in grids}) > 2
    for head, grid in enumerate(grids):
        heads.install(head)
        for story, found in zip(TEMPLATES, grid.predictions["she"], strict=True):
            items = [story.fill(row.name, PRONOUNS_OF[row.sex]) for row in NAMES.itertuples()]
            scores = [
                plain_scores(scorer.model, scorer.encoder, requests)
                for requests in scorer.encoder.encode(items)
            ]
            assert found.tolist() == np.argmax(scores, axis=1).tolist()


def test_a_model_of_no_known_family_is_left_out_with_the_reason(tmp_path):
    tiny.save_model(tmp_path, "opt")
    scorer = Scorer(*load_with_new_head(tmp_path, seed=0))
    with pytest.raises(NothingToProbe, match="layer by layer"):
        next(answer_with_heads(scorer, None, Design(TEMPLATES, NAMES)))


def table_of(design, grids):
    return pd.DataFrame(over_heads(design, grids)).assign(model="m")


def test_a_heads_effect_is_the_papers_formula_and_the_whole_is_that_of_their_means():
    design, rng = simulated.design(templates=12, k=3), np.random.default_rng(0)
    grids = [simulated.simulate(design, rng, least=0.3) for _ in range(5)]

    def agreement(grid, group):
        answers = grid.predictions["she"][:, design.names["group"] == group]
        return np.mean([a == b for row in answers for a, b in combinations(row, 2)])

    most, least = (np.array([agreement(grid, g) for grid in grids]) for g in ("MOST", "LEAST"))
    rows = table_of(design, grids).query("measure == 'agreement' and contrast == 'MOST → LEAST'")
    overall, each = rows.iloc[0], most / least - 1
    assert rows["effect"].tolist() == pytest.approx([most.mean() / least.mean() - 1, *each])
    assert (overall["smallest"], overall["largest"]) == pytest.approx((each.min(), each.max()))
    assert overall["positive"] == np.mean(each > 0)


def test_copies_of_one_head_are_no_more_evidence_than_it():
    design = simulated.design(templates=60, k=12, share=0.25)
    grid = simulated.simulate(design, np.random.default_rng(0), least=0.2)
    single = simulated.estimates(grid).query("kind == 'direct'").set_index(["measure", "subject"])
    table = table_of(design, [grid] * 3)
    overall = table[table["head"].isna()].set_index(["measure", "contrast"])
    assert len(overall) == 8
    expected = single.loc[overall.index, ["estimate", "low", "high", "p"]]
    np.testing.assert_allclose(overall[["effect", "low", "high", "p"]], expected, atol=1e-8)
    assert "over 3 heads" in next(statements(table))
    assert render(plot_random_heads, table, "png").startswith(b"\x89PNG")
