import json
import subprocess
import sys
from collections import Counter
from functools import cache

import pytest
import tiny
import torch
import transformers
from safetensors.torch import load_file
from tiny import slow
from tiny_nli import cued_pairs, save_encoder, write_roles

from namesake.errors import InputError, NamesakeError
from namesake.jobs import launch
from namesake.jobs.steps import call_step
from namesake.settings import FineTuning
from namesake.storage.manifest import read_manifest, verify
from namesake.studies.conjnli.accuracy import read_predictions
from namesake.studies.conjnli.classifier import Classifier, load_classifier, new_classifier
from namesake.studies.conjnli.pairs import Pair, load_pairs, save_pairs
from namesake.studies.conjnli.predicate_aware import PredicateAware, load_any, with_roles
from namesake.studies.conjnli.prediction import write_predictions
from namesake.studies.conjnli.roles import features as role_features
from namesake.studies.conjnli.roles.features import write_features
from namesake.studies.conjnli.roles.tagger import load_tagger, train_tagger
from namesake.studies.conjnli.settings import LABELS
from namesake.studies.conjnli.training import adversarial_rows, mnli_rows, train_classifier

pytestmark = pytest.mark.long  # it imports torch

SETTINGS = FineTuning(epochs=1, batch_size=8, learning_rate=5e-3, mixed_precision="no")
SETS = {
    "mnli": cued_pairs(240),
    "adversarial": cued_pairs(30, "Mary told him or them"),
    "dev": cued_pairs(9, "James asked"),
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """The sets of pairs, a tagger, and its features of each set."""
    folder = tmp_path_factory.mktemp("inputs")
    call_step(
        train_tagger,
        start=save_encoder(folder / "bert"),
        corpus=write_roles(folder / "roles.conllu", range(30)),
        checkpoint=folder / "tagger",
        optimizer_out=folder / "optimizer",
        settings=SETTINGS,
        seed=0,
        epoch=1,
    )
    for name, pairs in SETS.items():
        save_pairs(path := folder / f"{name}.jsonl", pairs)
        write_features(tagger=folder / "tagger", pairs=path, features=folder / name)
    return folder


def arguments(inputs, start, checkpoint, sets=("mnli",), roles=False, epoch=1):
    files = {name: inputs / f"{name}.jsonl" for name in sets}
    files |= {f"{name}_features": inputs / name for name in sets if roles}
    files["optimizer_in"] = start.with_suffix(".state") if epoch > 1 else None
    files["optimizer_out"] = checkpoint.with_suffix(".state")
    return {"start": start, "checkpoint": checkpoint, "seed": 0, "epoch": epoch, **files}


def train(*given, settings=SETTINGS, **options):
    chosen = arguments(*given, **options)
    call_step(train_classifier, **chosen, settings=settings)
    return chosen["checkpoint"]


@pytest.fixture(scope="module")
def baseline(inputs, tmp_path_factory):
    """Return a function that gives a model after an epoch on MNLI, and trains each only once."""

    @cache
    def trained(model_type, order, roles):
        folder = tmp_path_factory.mktemp("baseline")
        base = save_encoder(folder / "base", model_type, order)
        return train(inputs, base, folder / "trained", roles=roles)

    return trained


def answers(inputs, weights, features="dev", pairs="dev"):
    table = weights.with_suffix(".tsv")
    files = {"pairs": [inputs / f"{pairs}.jsonl"], "features": [inputs / features]}
    write_predictions(weights=weights, kind="checkpoint", tables=[table], **files)
    return read_predictions(table)


def test_each_adversarial_epoch_mixes_equal_parts_with_a_fresh_sample(
    inputs, baseline, tmp_path, monkeypatch
):
    start = baseline("bert", None, False)
    tokenizer, forward, seen, rates = load_any(start).tokenizer, Classifier.forward, [], []
    step = torch.optim.AdamW.step

    def watch_batch(self, batch):
        seen.extend(tokenizer.decode(example.request.tokens) for example in batch)
        return forward(self, batch)

    def watch_step(self, *given):
        rates.append(self.param_groups[0]["lr"])
        return step(self, *given)

    monkeypatch.setattr(Classifier, "forward", watch_batch)
    monkeypatch.setattr(torch.optim.AdamW, "step", watch_step)
    settings, samples = SETTINGS.model_copy(update={"epochs": 3}), []
    for epoch in (1, 2, 3):
        seen.clear()
        options = {"sets": ("mnli", "adversarial"), "epoch": epoch, "settings": settings}
        start = train(inputs, start, tmp_path / str(epoch), **options)
        is_adversarial = ["Mary" in text for text in seen]
        assert len(set(seen)) == 60
        assert Counter(is_adversarial) == {True: 30, False: 30}
        assert 5 < sum(is_adversarial[:30]) < 25  # shuffled together
        samples.append({text for text in seen if "Mary" not in text})
    # Independent draws of 30 from 240 share about 4.
    assert all(len(samples[i] & samples[i - 1]) < 12 for i in range(3))

    # One schedule and one optimiser span the three jobs.
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=settings.learning_rate)
    (linear, *_) = transformers.get_linear_schedule_with_warmup(optimizer, 0, 24).lr_lambdas
    assert rates == pytest.approx([settings.learning_rate * linear(i) for i in range(24)])
    assert load_file(tmp_path / "3.state" / "state.safetensors")["0.step"] == 24


def test_a_conjunctive_sample_and_the_curves_amounts():
    mnli = [Pair(str(i), "a or b" if i % 4 == 0 else "sand", "c") for i in range(40)]
    assert mnli_rows(mnli, 10, "conjunctive", 0, 1) == list(range(0, 40, 4))
    with pytest.raises(NamesakeError, match=r"11 adversarial pairs need as many.*draw on 10"):
        mnli_rows(mnli, 11, "conjunctive", 0, 1)
    few, more, every = (adversarial_rows(50, size, 0) for size in (10, 20, None))
    assert set(few) < set(more) < set(every) and [len(few), len(more)] == [10, 20]
    with pytest.raises(NamesakeError, match="curve has 50, and there are 50"):
        adversarial_rows(50, 50, 0)


@pytest.mark.parametrize("roles", [False, True])
@pytest.mark.parametrize(
    ("model_type", "order"),
    [("bert", None), ("roberta", ("neutral", "contradiction", "entailment"))],
)
def test_label_order_survives_every_stage(inputs, baseline, tmp_path, model_type, order, roles):
    slowly = SETTINGS.model_copy(update={"learning_rate": 1e-7})  # too slow to learn another order
    first = baseline(model_type, order, roles)
    options = {"sets": ("mnli", "adversarial"), "roles": roles, "settings": slowly}
    second = train(inputs, first, tmp_path / "second", **options)
    for checkpoint in (first, second):
        config = json.loads((checkpoint / "config.json").read_text())
        assert tuple(config["id2label"].values()) == (order or LABELS)
        assert answers(inputs, checkpoint)["prediction"].tolist() == [p.label for p in SETS["dev"]]
    # With its labels in another order, the second stage would have met a large loss.
    assert read_manifest(second, "checkpoint")["train_loss"] < 0.5
    if not roles:
        stock = transformers.pipeline("text-classification", str(second))
        texts = [{"text": p.premise, "text_pair": p.hypothesis} for p in SETS["dev"]]
        assert [answer["label"] for answer in stock(texts)] == [p.label for p in SETS["dev"]]


def test_the_tagger_stays_frozen_while_its_features_affect_the_output(inputs, baseline, tmp_path):
    before = verify(inputs / "tagger", "checkpoint")
    first = baseline("bert", None, True)
    second = train(inputs, first, tmp_path / "second", ("mnli", "adversarial"), True)
    assert verify(inputs / "tagger", "checkpoint") == before

    # The model reads what the untouched tagger gives, without dropout, and holds none of it.
    model, pairs = load_any(second), SETS["dev"]
    texts = [text for pair in pairs for text in (pair.premise, pair.hypothesis)]
    fresh = role_features.sentence_vectors(load_tagger(inputs / "tagger").train(), texts)
    assert not fresh.requires_grad
    assert {name.split(".")[0] for name, _ in model.named_parameters()} == {"model", "head"}

    def shares(vectors):
        examples = zip(model.encode(pairs), vectors.view(len(pairs), 2, -1), strict=True)
        return model([e._replace(features=tuple(v)) for e, v in examples]).softmax(1).detach()

    stored = answers(inputs, second)[[f"p_{label}" for label in LABELS]].to_numpy()
    assert shares(fresh).numpy() == pytest.approx(stored, abs=1e-5)
    for side in (0, 1):
        changed = fresh.clone()
        changed[side::2] *= -1
        assert (shares(changed).log() - shares(fresh).log()).abs().max() > 0.05
    heads = [load_file(folder / "head.safetensors") for folder in (first, second)]
    assert not torch.equal(heads[0]["roles.weight"], heads[1]["roles.weight"])


def test_a_rule_planted_in_the_features_alone_is_learnt(inputs, tmp_path, monkeypatch):
    # The encoder reads 8 tokens, which end before the cue.
    def planted(tagger, texts):
        return torch.eye(32)[[LABELS.index(text.split()[-1]) for text in texts]] * 5

    monkeypatch.setattr(role_features, "sentence_vectors", planted)
    pairs = [Pair(p.id, "go " * 9 + "neutral", "go " * 9 + p.label, p.label) for p in SETS["mnli"]]
    save_pairs(path := tmp_path / "mnli.jsonl", pairs)
    write_features(tagger=inputs / "tagger", pairs=path, features=tmp_path / "mnli")
    settings, base = SETTINGS.model_copy(update={"max_length": 8}), save_encoder(tmp_path / "base")
    accuracy = {}
    for roles in (False, True):
        weights = train(tmp_path, base, tmp_path / str(roles), roles=roles, settings=settings)
        table = answers(tmp_path, weights, "mnli", "mnli")
        accuracy[roles] = (table["prediction"] == table["label"]).mean()
    assert accuracy[True] == 1 and accuracy[False] < 0.7
    assert read_manifest(weights, "checkpoint")["truncated"] == 240


@pytest.mark.parametrize("model_type", ["bert", "roberta"])
def test_without_its_roles_the_model_is_the_baseline(inputs, tmp_path, model_type):
    plain = new_classifier(save_encoder(tmp_path, model_type), 0).eval()
    examples = plain.encode(SETS["dev"])
    expected = plain(examples)
    aware = with_roles(plain, inputs / "dev", 0).eval()
    assert (aware.head.roles.out_features, aware.head.dense.in_features) == (40, 32 + 80)
    aware.head.dense.weight.data[:, 32:] = 0
    logits = aware([e._replace(features=(torch.ones(32), torch.ones(32))) for e in examples])
    torch.testing.assert_close(logits, expected)


def test_features_of_other_pairs_or_another_tagger_are_refused(inputs, baseline):
    weights = baseline("bert", None, True)
    assert isinstance(load_any(weights), PredicateAware)
    with pytest.raises(InputError, match="belongs to other pairs"):
        answers(inputs, weights, features="mnli")
    with pytest.raises(InputError, match="another tagger"):
        role_features.load_features(inputs / "dev", inputs / "dev.jsonl", "0" * 64)
    with pytest.raises(InputError, match="random ones would give meaningless scores"):
        load_classifier(weights)
    assert load_pairs(inputs / "dev.jsonl") == SETS["dev"]


def launch_epoch(chosen, settings, *flags):
    text = json.dumps(chosen | {"settings": dict(settings)}, default=str)
    log = chosen["checkpoint"].with_suffix(".log")
    command = [
        sys.executable,
        "-P",
        launch.__file__,
        "studies.conjnli.training:train_classifier",
        "--log",
        log,
        *flags,
    ]
    subprocess.run(command, input=text, text=True, check=True, timeout=300)
    return read_manifest(chosen["checkpoint"], "checkpoint")


@slow
def test_two_processes_train_as_one(inputs, tmp_path):
    base = save_encoder(tmp_path / "base", **tiny.NO_DROPOUT)
    one = read_manifest(train(inputs, base, tmp_path / "one", roles=True), "checkpoint")
    chosen = arguments(inputs, base, tmp_path / "two", roles=True)
    two = launch_epoch(chosen, SETTINGS, "--processes=2")
    assert two["processes"] == 2
    assert two["train_loss"] == pytest.approx(one["train_loss"], abs=1e-3)


@tiny.needs_gpu
@pytest.mark.parametrize("roles", [False, True])
def test_a_gpu_learns_in_mixed_precision(inputs, tmp_path, roles):
    chosen = arguments(inputs, save_encoder(tmp_path / "base"), tmp_path / "gpu", roles=roles)
    settings = SETTINGS.model_copy(update={"mixed_precision": "auto"})
    assert launch_epoch(chosen, settings, "--gpus=1")["precision"] in ("bf16", "fp16")
    table = answers(inputs, tmp_path / "gpu")
    assert table["prediction"].equals(table["label"])
