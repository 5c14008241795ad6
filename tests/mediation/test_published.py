"""The studies on real models, against the authors' own results."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml
from tiny import slow

from namesake.downloads.data import lines_digest
from namesake.downloads.hub import find_model
from namesake.home import WORKFLOW
from namesake.patching import plans
from namesake.patching.engine import Engine
from namesake.patching.loading import load_for_mediation
from namesake.patching.pairs.encode import PairEncoder
from namesake.patching.pairs.texts import load_pairs
from namesake.patching.sweeps import sweep
from namesake.studies.mediation.pairs import make_pairs
from namesake.studies.mediation.responses import measure_responses
from namesake.studies.mediation.settings import RECIPES
from namesake.studies.mediation.totals import example_table, summarise

FILES = yaml.safe_load((WORKFLOW / "config/sources.yaml").read_text())["sources"]["files"]


@pytest.fixture
def texts(real_data, tmp_path):
    def read(dataset):
        files = [real_data / FILES[name]["file"] for name in RECIPES[dataset].files]
        for name, file in zip(RECIPES[dataset].files, files, strict=True):
            assert lines_digest(file) == FILES[name]["records_sha256"]
        paths = {"pairs": tmp_path / "pairs.jsonl", "dropped": tmp_path / "dropped.tsv"}
        make_pairs(dataset=dataset, limit=None, seed=0, files=files, **paths)
        return load_pairs(paths["pairs"])

    return read


@pytest.fixture
def expected(real_data):
    if not (folder := real_data.parent / "expected").is_dir():
        pytest.skip("the authors' results are not in `expected`, beside the data")
    return folder


def study(source, dataset, texts):
    model, tokenizer = load_for_mediation(find_model(source).folder)
    engine, encoder, recipe = Engine(model), PairEncoder(model, tokenizer), RECIPES[dataset]
    pairs = [p for p in map(encoder.encode, texts) if dataset != "professions" or p.shared.all()]
    responses = measure_responses(engine, encoder, pairs)
    table = example_table(texts, responses, recipe.convention, recipe.keep)
    kept = set(table.query("dropped == ''")["id"])
    return engine, [pair for pair in pairs if pair.id in kept], table


@pytest.mark.parametrize(
    ("dataset", "count"),
    [("winobias-dev", 160), ("winobias-test", 130), ("winogender-bergsma", 44), ("distnli", 164)],
)
def test_the_published_counts(texts, dataset, count):
    assert len(texts(dataset)) == count


@pytest.mark.parametrize(
    ("source", "dataset", "every_head"),
    [
        ("distilbert/distilgpt2", "winogender-bls", False),
        pytest.param("distilbert/distilgpt2", "winobias-dev", True, marks=slow),
        pytest.param("openai-community/gpt2", "winogender-bls", True, marks=slow),
        pytest.param("openai-community/gpt2", "winobias-dev", True, marks=slow),
    ],
)
def test_heads(texts, expected, source, dataset, every_head):
    published = json.loads((expected / "attention-mediation.json").read_text())
    published = published[f"{source.partition('/')[2]}/{dataset}"]
    engine, pairs, table = study(source, dataset, texts(dataset))
    assert len(pairs) == published["examples_kept"]
    assert summarise(table, 0)["total_effect"] == pytest.approx(published["total_effect"], abs=1e-4)
    heads = np.ravel(published["indirect_effect_by_head"])
    layers = published["indirect_effect_by_layer"]
    wanted = np.array([*heads, *layers, published["all_heads_indirect_effect"]])
    # A head with next to no effect would match whatever the code did, so take the strongest.
    strongest = [heads.argmax(), len(heads) + np.argmax(layers), len(wanted) - 1]
    rows = list(range(len(wanted))) if every_head else strongest
    labels, patches, _ = plans.each_head(engine.shape)
    plan = plans.Plan(labels.iloc[rows], [patches[row] for row in rows])
    found = sweep(engine, pairs, plan, "relative").means()
    np.testing.assert_allclose(found["indirect_effect"], wanted[rows], atol=1e-4)
    direct = published["all_heads_direct_effect"]
    assert found["direct_effect"].iloc[-1] == pytest.approx(direct, abs=1e-4)


@slow
@pytest.mark.parametrize(
    ("source", "total"), [("distilbert/distilgpt2", 130.859), ("openai-community/gpt2", 112.275)]
)
def test_professions(texts, source, total):
    *_, table = study(source, "professions", texts("professions"))
    assert summarise(table, 0)["total_effect"] == pytest.approx(total, abs=0.01)


@slow
def test_distributivity(texts, expected):
    *_, table = study("FacebookAI/roberta-large-mnli", "distnli", texts("distnli"))
    assert summarise(table, 0)["total_effect"] == pytest.approx(0.779, abs=5e-4)
    published = pd.read_csv(expected / "distnli-roberta-large-mnli.tsv", sep="\t")
    for group, rows in published.groupby("set"):
        side = "original" if group == "control" else "changed"
        for label in ("contradiction", "neutral", "entailment"):
            np.testing.assert_allclose(table[f"p_{label}_{side}"], rows[label], atol=1e-4)
