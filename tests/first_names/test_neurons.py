from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from stories import NAMES, TEMPLATES

from namesake.errors import NamesakeError
from namesake.studies.first_names.neurons.probe import factorise, neuron_components
from namesake.studies.first_names.probing.locate import Cell, locate
from namesake.studies.first_names.probing.states import neuron_activations
from namesake.studies.first_names.probing.store import NothingToProbe

pytestmark = pytest.mark.long  # it imports torch


def test_activations_are_each_layers_after_the_non_linearity(scorer):
    (located,) = locate(scorer.encoder, [Cell(TEMPLATES[0], "Mary", "she", 1)])
    before, base = [], scorer.model.base_model
    hooks = [
        module.register_forward_hook(lambda _, __, output: before.append(output[0]))
        for name, module in base.named_modules()
        if name.endswith(("mlp.c_fc", "intermediate.dense"))
    ]
    found = neuron_activations(scorer, located.request)
    for hook in hooks:
        hook.remove()
    assert len(before) == 2
    np.testing.assert_allclose(found, torch.nn.functional.gelu(torch.cat(before, 1)), atol=2e-3)


def test_planted_components_come_back_whatever_lies_below_zero():
    rng = np.random.default_rng(0)
    groups, strengths = np.repeat([0, 1, 2], [30, 20, 10]), rng.uniform(1, 2, 60)
    patterns = np.kron(np.eye(3), np.full(4, 0.5))  # each of length 1
    planted = strengths[:, None] * patterns[groups]
    weights, found, settled = factorise(np.where(planted > 0, planted, -5), 3, seed=0)
    assert settled
    np.testing.assert_allclose(found, patterns, atol=0.02)
    np.testing.assert_allclose(weights, np.eye(3)[groups] * strengths[:, None], atol=0.05)


def test_each_names_tokens_give_back_its_text(scorer):
    tokens = pd.DataFrame(neuron_components(scorer, TEMPLATES, NAMES, "c", 4, seed=0)[0])
    special = tokens["token"].isin(scorer.encoder.tokenizer.all_special_tokens)
    for (name, sex), own in tokens[~special].groupby(["name", "sex"]):
        item = TEMPLATES[2].fill(name, "she" if sex == "F" else "he")
        text = "".join(" " * (not row.attached) + row.token for row in own.itertuples())
        assert text.split() == f"{item.stem} {item.choices[1]}".split()
        assert own[own["mention"] > 0].groupby("mention")["token"].sum().tolist() == [name] * 2
    weights = tokens.filter(like="weight_").to_numpy()
    assert (weights.argmax(axis=1) + 1 == tokens["component"]).all()


def test_one_fit_serves_all_names(scorer):
    """In a causal model, what precedes the name has the same activations under every name."""
    tokens = pd.DataFrame(neuron_components(scorer, TEMPLATES, NAMES, "b", 4, seed=0)[0])
    spread = np.ptp(tokens[tokens["position"] == 1].filter(like="weight_").to_numpy(), axis=0)
    assert (spread.max() < 1e-3) == (scorer.encoder.layout == "joined")


def test_the_example_has_no_other_character_with_one_of_the_names(scorer):
    clashing = replace(TEMPLATES[0], other_names=("james",))
    rows, _ = neuron_components(scorer, [clashing, *TEMPLATES[1:]], NAMES, None, 2, seed=0)
    assert rows[0]["template"] == "c"  # "b" mentions the name only once
    with pytest.raises(NothingToProbe):
        neuron_components(scorer, [clashing], NAMES, None, 2, seed=0)
    with pytest.raises(NamesakeError, match=r"neurons\.template: .* no template 'z'"):
        neuron_components(scorer, TEMPLATES, NAMES, "z", 2, seed=0)
