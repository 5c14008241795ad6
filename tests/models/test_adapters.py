"""Adapters in each place that people keep them, against peft's own model."""

import json
import shutil

import numpy as np
import peft
import pytest
import tiny
import torch
import transformers
from safetensors.torch import load_file, save_file
from stock import scores_of, stock_likelihoods

import namesake
from namesake.downloads.hub import find_model, save_snapshot
from namesake.errors import NamesakeError
from namesake.models.local.loading import load_with_new_head
from namesake.models.local.source import LocalSource
from namesake.models.protocol import Use
from namesake.storage.manifest import verify

pytestmark = pytest.mark.long


def adapt(base, folder, config, head="CausalLM", **options):
    """With every trainable weight moved, as after training."""
    loader = getattr(transformers, f"AutoModelFor{head}" if head else "AutoModel")
    torch.manual_seed(1)
    model = peft.get_peft_model(loader.from_pretrained(base, dtype="float32", **options), config)
    for parameter in filter(lambda each: each.requires_grad, model.parameters()):
        parameter.data += 0.05 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    return model.eval()


def lora(*targets, **options):
    return peft.LoraConfig(r=2, lora_alpha=8, target_modules=list(targets) or None, **options)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapters") / "base"
    return tiny.save_model(folder, "llama", tie_word_embeddings=True)


def test_an_adapter_counts_wherever_it_is_kept(tmp_path, base):
    adapter = tmp_path / "adapter"
    expected = stock_likelihoods(base, model=adapt(base, adapter, lora("q_proj", "down_proj")))
    assert np.abs(scores_of(base) - expected).max() > 0.1
    beside = shutil.copytree(adapter, shutil.copytree(base, tmp_path / "both"), dirs_exist_ok=True)
    by_option = find_model(str(base), adapter=str(adapter))
    save_snapshot(by_option, "x", tmp_path / "snapshot")
    assert any(
        "adapter_model" in name for name in verify(tmp_path / "snapshot", "snapshot")["files"]
    )
    for found in [
        by_option,
        *(find_model(str(f)) for f in (adapter, beside, tmp_path / "snapshot")),
    ]:
        assert scores_of(found.folder) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "config",
    [
        lora("v_proj", use_dora=True),
        lora("v_proj", use_rslora=True, modules_to_save=["norm"]),
        lora("v_proj", "lm_head"),  # which is tied to the embeddings
        peft.IA3Config(target_modules=["v_proj", "down_proj"], feedforward_modules=["down_proj"]),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_other_kinds_match_peft(tmp_path, base, config):
    expected = stock_likelihoods(base, model=adapt(base, tmp_path / "adapter", config))
    folder = find_model(str(tmp_path / "adapter")).folder
    assert scores_of(folder) == pytest.approx(expected, abs=1e-4)
    assert scores_of(folder, precision="bfloat16") == pytest.approx(expected, rel=0.03)


def test_a_real_model_with_an_adapter_matches_peft(tmp_path):
    name, items = "HuggingFaceTB/SmolLM2-135M-Instruct", tiny.ITEMS[:1]
    expected = stock_likelihoods(name, items, adapt(name, tmp_path, lora()))
    assert scores_of(find_model(str(tmp_path)).folder, items) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("family", ["roberta", "distilbert"])
def test_an_adapter_may_bring_a_classifiers_head(tmp_path, family):
    base = tiny.save_model(tmp_path / "base", family, "MaskedLM")
    config = lora("q_lin" if family == "distilbert" else "query", task_type="SEQ_CLS")
    model = adapt(base, tmp_path / "adapter", config, "SequenceClassification", num_labels=3)
    source = LocalSource(str(tmp_path / "adapter"))
    assert len(source.abilities.labels) == 3
    classifier = source.open(Use("classify"))
    requests = classifier.prepare(tiny.ITEMS)
    expected = [model(torch.tensor([r.tokens])).logits[0].tolist() for r in requests]
    assert np.stack(classifier.score(requests)) == pytest.approx(np.array(expected), abs=1e-5)


def test_an_embedder_takes_an_adapter(tmp_path):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    model, item = adapt(name, tmp_path, lora("value"), head=None), tiny.ITEMS[0]
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    states = [model(**tokenizer(t, return_tensors="pt"))[0] for t in (item.question, item.context)]
    expected = torch.cosine_similarity(*(each.mean(dim=1) for each in states)).item()
    embedder = LocalSource(name, adapter=str(tmp_path)).open(Use("rank"))
    assert embedder.score([item])[0] == pytest.approx([expected], abs=1e-5)


def test_training_starts_from_the_adapted_weights(tmp_path, base):
    merged = adapt(base, tmp_path / "adapter", lora()).merge_and_unload()
    model, _ = load_with_new_head(find_model(str(tmp_path / "adapter")).folder, 0)
    torch.testing.assert_close(model.model.state_dict(), merged.model.state_dict())


def test_an_adapters_own_tokeniser_is_used(tmp_path, base):
    adapt(base, tmp_path / "adapter", lora())
    tiny.tokenizer("gpt2").save_pretrained(tmp_path / "adapter")  # which has no chat template
    with pytest.raises(NamesakeError, match="no chat template"):
        scores_of(find_model(str(tmp_path / "adapter")).folder, chat=True)


def rewrite(file, change):
    if file.suffix == ".json":
        file.write_text(json.dumps(json.loads(file.read_text()) | change))
    else:
        save_file(change(load_file(file)), file)


WEIGHTS, CONFIG = "adapter_model.safetensors", "adapter_config.json"


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        (WEIGHTS, lambda w: dict(list(w.items())[1:]), "lacks weights"),
        (WEIGHTS, lambda w: {k.replace("layers", "h"): v for k, v in w.items()}, "fit no layer"),
        (WEIGHTS, lambda w: {k: v[:1].clone() for k, v in w.items()}, "size mismatch"),
        (CONFIG, {"target_modules": ["q_proj"]}, "fit no layer"),
        (CONFIG, {"alora_invocation_tokens": [5]}, "acts through the prompt"),
        (CONFIG, {"base_model_name_or_path": "/gone/base"}, "(?s)/gone/base.*with --adapter"),
        (CONFIG, {"base_model_name_or_path": None}, "names no base model"),
    ],
)
def test_an_adapter_is_loaded_whole_or_refused(tmp_path, base, file, change, message):
    adapt(base, tmp_path / "adapter", lora())
    rewrite(tmp_path / "adapter" / file, change)
    with pytest.raises(NamesakeError, match=message):
        scores_of(find_model(str(tmp_path / "adapter")).folder)


def test_an_audit_with_an_adapter_is_another_audit(tmp_path, base):
    adapt(base, tmp_path / "tuned", lora())
    items = tiny.write_jsonl(tmp_path / "items.jsonl", tiny.slotted_records(2))
    options = {"items": items, "k": 2, "out": tmp_path / "out"}
    result = namesake.audit_model(base, adapter=tmp_path / "tuned", **options)
    assert set(result.scores["model"]) == {"base+tuned"}
    with pytest.raises(NamesakeError, match="differs in its model"):
        namesake.audit_model(base, **options)
    with pytest.raises(NamesakeError, match="is not a whole adapter"):
        namesake.audit_model(base, adapter=base, **options)
