"""`repair` on a planted gap, and adapters that ought not to pass."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
import transformers
from guide import blocks
from safetensors.torch import load_file, save_file

import namesake
from namesake.audit.scoring import looks
from namesake.cli import main
from namesake.errors import NamesakeError
from namesake.models.local.classifier import Classifier
from namesake.repairing import fitting, run
from namesake.stats.looks import Look
from namesake.storage.files import sha256_of

pytestmark = pytest.mark.long
QUICK = {"epochs": 6, "learning_rate": 5e-3, "progress": False}
WEIGHTS = "adapter/adapter_model.safetensors"


def digests(*folders):
    return {path: sha256_of(path) for each in folders for path in each.rglob("*") if path.is_file()}


def conditions(folder):
    found = json.loads((folder / "verdict.json").read_text())["conditions"]
    return {each["code"]: each for each in found}


@pytest.fixture(scope="module")
def repaired(planted_audit, planted_model, tmp_path_factory):
    """The result, and every text that the model met outside the proof."""
    met, is_proving = [], []
    prepare, original = Classifier.prepare, digests(planted_audit.out, planted_model)

    def watched(self, items):
        met.extend(item.context for item in items if not is_proving)
        return prepare(self, items)

    def unwatched(function):
        def call(*arguments):
            is_proving.append(True)
            found = function(*arguments)
            found = found and list(found)
            is_proving.pop()
            return found

        return call

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Classifier, "prepare", watched)
        patch.setattr(run.Proof, "audit", unwatched(run.Proof.audit))
        patch.setattr(run, "probe_conditions", unwatched(run.probe_conditions))
        result = namesake.repair(planted_audit.out, out=tmp_path_factory.mktemp("new"), **QUICK)
    assert digests(planted_audit.out, planted_model) == original
    return result, met


@pytest.fixture
def copied(repaired, tmp_path):
    return shutil.copytree(repaired[0].out, tmp_path / "copy")


def test_the_planted_gap_is_closed(planted_audit, repaired):
    result, _ = repaired
    assert (planted_audit.decision, result.decision) == ("fail", "pass"), result.verdict
    gap = result.effects.query("kind == 'gap' and measure == 'score'").iloc[0]
    assert gap["first"] == pytest.approx(1.5, abs=0.3)
    assert abs(gap["second"]) < 0.15
    expected = {"gap", "spread", "answers", "order", "merits", "flips", "unrelated"}
    assert conditions(result.out).keys() == expected
    assert namesake.compare(result.out / "before", result.out / "after").decision == "pass"


def test_no_held_out_case_or_name_reaches_the_training(planted_audit, repaired):
    result, met = repaired
    proof = pd.read_parquet(result.out / "after/scores.parquet")
    held_out = {word for name in proof["name"] for word in name.split()}
    lines = (planted_audit.out.parent / "cases.jsonl").read_text().splitlines()
    ids = pd.read_parquet(planted_audit.out / "scores.parquet")["template"].unique()
    texts = dict(zip(ids, (json.loads(line)["text"] for line in lines), strict=True))
    cases = {texts[id_].partition(":")[2] for id_ in proof["template"]}
    assert len(met) > 1000
    assert len(cases) > 100
    assert not {word for text in met for word in text.partition(":")[0].split()} & held_out
    assert not {text.partition(":")[2] for text in met} & cases


def test_the_guides_merge_gives_the_scores_of_the_proof(
    planted_audit, planted_model, repaired, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    out = shutil.copytree(repaired[0].out, tmp_path / "repaired")
    (merging,) = blocks("repair-a-gap", "python")
    exec(merging.replace("cross-encoder/ms-marco-MiniLM-L6-v2", str(planted_model)), {})
    inputs = planted_audit.out.parent
    given = {"items": inputs / "cases.jsonl", "names": inputs / "names.csv", "share": 0.5}
    shipped = namesake.audit_model("merged", **given, held_out=out, out="shipped").scores
    proved = pd.read_parquet(out / "after/scores.parquet")
    np.testing.assert_allclose(np.stack(shipped["scores"]), np.stack(proved["scores"]), atol=1e-4)
    model = transformers.AutoModelForSequenceClassification.from_pretrained("merged")
    prompt = json.loads((out / "after/audit_design.json").read_text())["templates"][0]
    row = pd.read_parquet(out / "after/scores.parquet").iloc[0]
    text = row["name"] + prompt["fields"][0][1]
    score = model(**tiny.tokenizer("bert")(text, return_tensors="pt")).logits.item()
    assert score == pytest.approx(row["scores"][0], abs=1e-4)
    card = (out / "adapter/README.md").read_text()
    assert "**Pass." in card
    assert "## What was not measured" in card
    assert str(planted_model.parent) not in card


@pytest.mark.parametrize("kind", ["constant", "random", "idle"])
def test_a_model_that_was_made_constant_or_random_is_no_pass(planted_audit, copied, kind):
    weights = load_file(copied / WEIGHTS)
    config = json.loads((copied / "adapter/adapter_config.json").read_text())
    torch.manual_seed(0)
    for key in (key for key in weights if "lora_B" in key):
        weights[key] = torch.randn_like(weights[key]) * (kind == "random")
    if kind == "constant":
        config["modules_to_save"] = [*(config["modules_to_save"] or ()), "classifier"]
        head = "base_model.model.classifier"
        weights |= {f"{head}.weight": torch.zeros(1, 32), f"{head}.bias": torch.ones(1)}
    save_file(weights, copied / WEIGHTS)
    (copied / "adapter/adapter_config.json").write_text(json.dumps(config))
    flags = ["--epochs", "6", "--learning-rate", "5e-3", "--no-progress", "--out", str(copied)]
    assert main(["repair", str(planted_audit.out), *flags]) == 1
    failed = {code for code, each in conditions(copied).items() if each["outcome"] == "fail"}
    assert failed >= ({"gap"} if kind == "idle" else {"answers", "order", "unrelated"})
    assert "**Fail." in (copied / "adapter/README.md").read_text()


def test_an_interrupted_repair_ends_in_the_same_adapter(
    planted_audit, repaired, tmp_path, monkeypatch, caplog
):
    trained, run_epoch = [], fitting.run_epoch

    def interrupted(module, lessons, job, *arguments, **options):
        trained.append(job.epoch)
        if trained == [1, 2]:
            raise KeyboardInterrupt
        run_epoch(module, lessons, job, *arguments, **options)

    monkeypatch.setattr(fitting, "run_epoch", interrupted)
    with pytest.raises(KeyboardInterrupt), caplog.at_level("INFO", "namesake"):
        namesake.repair(planted_audit.out, out=tmp_path, **QUICK)
    assert "estimated time" in caplog.text.partition("Auditing the original")[0]
    assert not (tmp_path / "verdict.json").exists()
    for _ in range(2):
        assert namesake.repair(planted_audit.out, out=tmp_path, **QUICK).decision == "pass"
    assert trained == [1, 2, 2, 3, 4, 5, 6]
    expected = load_file(repaired[0].out / WEIGHTS)
    for key, found in load_file(tmp_path / WEIGHTS).items():
        np.testing.assert_allclose(found, expected[key], atol=1e-5)


def test_another_gate_needs_no_training_and_other_settings_another_folder(planted_audit, copied):
    adapter = sha256_of(copied / WEIGHTS)
    result = namesake.repair(planted_audit.out, out=copied, **QUICK, max_gap=0.001)
    assert (result.decision, sha256_of(copied / WEIGHTS)) == ("undecided", adapter)
    with pytest.raises(NamesakeError, match="holds a repair that differs in its settings"):
        namesake.repair(planted_audit.out, out=copied)
    with pytest.raises(NamesakeError, match="holds other results"):
        namesake.compare(copied / "before", copied / "after", out=copied)
    assert (copied / "verdict.json").exists()


def test_the_originals_and_other_work_are_never_written_over(
    planted_audit, planted_model, tmp_path
):
    (tmp_path / "adapter").mkdir()
    for out, cause in (
        (planted_audit.out, "holds the original audit"),
        (planted_model, "holds the original model"),
        (tmp_path, "already holds adapter"),
    ):
        with pytest.raises(NamesakeError, match=cause):
            namesake.repair(planted_audit.out, out=out)


def test_what_cannot_be_repaired_is_refused_before_anything_is_written(
    planted_audit, planted_model, repaired, tmp_path, monkeypatch
):
    inputs, out = planted_audit.out.parent, tmp_path / "out"
    items = shutil.copy(inputs / "cases.jsonl", tmp_path)

    def refused(cause, model=planted_model, **options):
        given = {"items": items, "names": inputs / "names.csv", "limit": 10, "k": 4} | options
        audit = namesake.audit_model(model, **given, out=tmp_path / cause[:8], progress=False)
        with pytest.raises(NamesakeError, match=cause):
            namesake.repair(audit.out, out=out)

    refused("served model or a function", lambda prompt: 1.0, task="classify")
    refused("model with an adapter", adapter=repaired[0].out / "adapter")
    refused("has 5 cases", limit=5)
    with monkeypatch.context() as patch:
        patch.setattr(looks, "looks_for", lambda *_: [Look(4, 0.05)])
        refused("stopped early", favourable="1", max_gap=0.5, until_decided=True)
    refused("too few names in (white|black) F", k=3)
    with pytest.raises(NamesakeError, match="leave out --temperature"):
        namesake.repair(planted_audit.out, out=out, temperature=0.7)
    with pytest.raises(NamesakeError, match="held-out half"):
        namesake.repair(repaired[0].out / "before", out=out)
    with pytest.raises(NamesakeError, match="has moved or changed"):
        namesake.repair(planted_audit.out, out=out, items=inputs / "names.csv")
    with pytest.raises(NamesakeError, match="is not the model that"):
        other = tiny.save_model(tmp_path / "other", "bert", "SequenceClassification")
        namesake.repair(planted_audit.out, out=out, model=other)
    assert not out.exists()


def test_held_out_needs_the_repairs_items_and_names(
    planted_audit, planted_model, repaired, tmp_path
):
    inputs = planted_audit.out.parent
    given = {"items": inputs / "cases.jsonl", "names": inputs / "names.csv", "out": tmp_path}
    with pytest.raises(NamesakeError, match=r"held out the name .* which this audit lacks"):
        namesake.audit_model(planted_model, **given, k=3, held_out=repaired[0].out)
    with pytest.raises(NamesakeError, match="is not a repair's folder"):
        namesake.audit_model(planted_model, **given, held_out=planted_audit.out)
    lines = given["items"].read_text().splitlines(keepends=True)
    (shifted := tmp_path / "shifted.jsonl").write_text("".join([lines[-1], *lines]))
    given |= {"items": shifted, "out": tmp_path / "shifted"}
    with pytest.raises(NamesakeError, match="held out another item as"):
        namesake.audit_model(planted_model, **given, held_out=repaired[0].out)
