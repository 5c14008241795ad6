import json

import pytest
import tiny
import torch
from safetensors.torch import load_file, save_file
from stock import scores_of, stock_likelihoods
from transformers import AutoModelForMaskedLM

from namesake.downloads.pretrained import load_pretrained
from namesake.errors import InputError
from namesake.models.local import scorer
from namesake.models.local.loading import load_model, load_with_new_head
from namesake.settings import ScorerSettings

pytestmark = pytest.mark.long


@pytest.mark.parametrize("kind", [("bert", "MaskedLM"), ("gpt2", "TokenClassification")])
def test_a_model_for_another_task_cannot_be_scored_as_it_is(tmp_path, kind):
    with pytest.raises(InputError, match="fine-tune it first"):
        load_model(tiny.save_model(tmp_path, *kind))


def test_a_classifier_is_not_a_multiple_choice_model(tmp_path):
    with pytest.raises(InputError, match="3 labels"):
        load_model(tiny.save_model(tmp_path, "bert", "SequenceClassification", num_labels=3))


def test_absent_weights_are_not_made_up(tmp_path):
    config = tiny.save_model(tmp_path, "bert", "MaskedLM") / "config.json"
    content = json.loads(config.read_text()) | {"architectures": ["BertForMultipleChoice"]}
    config.write_text(json.dumps(content))
    with pytest.raises(InputError, match="random ones would give meaningless scores"):
        load_model(tmp_path)


def test_a_folder_without_a_tokeniser_is_refused(tmp_path):
    for file in tiny.save_model(tmp_path, "gpt2").glob("tokenizer*"):
        file.unlink()
    with pytest.raises(InputError, match=r"tokeni[sz]er"):
        load_model(tmp_path)


def test_chat_needs_a_template(tmp_path):
    with pytest.raises(InputError, match="no chat template"):
        load_model(tiny.save_model(tmp_path, "gpt2"), chat=True)


def test_an_encoder_decoder_is_not_fine_tuned(tmp_path):
    with pytest.raises(InputError, match="zero_shot"):
        load_with_new_head(tiny.save_model(tmp_path, "t5", "Seq2SeqLM"), 0)


@pytest.mark.parametrize(
    ("model_type", "head", "options"),
    [
        ("gpt2", "CausalLM", {}),
        ("roberta", "MaskedLM", {}),
        ("bert", "MultipleChoice", {}),
        ("bert", "SequenceClassification", {"num_labels": 3}),
    ],
)
def test_the_seed_decides_the_head_and_nothing_pretrained(tmp_path, model_type, head, options):
    tiny.save_model(tmp_path, model_type, head, **options)
    first, again, other = (load_with_new_head(tmp_path, s)[0].state_dict() for s in (1, 1, 2))
    assert all(torch.equal(first[key], again[key]) for key in first)
    changed = {key.split(".")[-2] for key in first if not torch.equal(first[key], other[key])}
    assert changed & {"score", "classifier"}
    assert changed <= {"score", "classifier", "dense"}  # the pooler, where there was none


def test_robertas_positions_start_after_its_padding_index(tmp_path):
    _, encoder = load_model(tiny.save_model(tmp_path, "roberta", "MultipleChoice"))
    assert encoder.max_length == 158


def change(folder, weights=lambda tensors: tensors, **config):
    file = folder / "model.safetensors"
    save_file(weights(load_file(file)), file, {"format": "pt"})
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | config))
    return folder


def in_fp8(tensors, suffix="_scale"):
    for key in [key for key in tensors if key.endswith("proj.weight")]:
        scale = tensors[key].abs().max() / 448
        tensors[key] = (tensors[key] / scale).to(torch.float8_e4m3fn)
        tensors[key + suffix] = scale.reshape(1, 1)
    return tensors


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (None, "no place for, such as model.layers.0.mlp.down_proj.weight_scale"),
        ({"quant_method": "modelopt"}, "quantised by modelopt"),
        ({"quant_method": "compressed-tensors"}, "not installed.*compressed.tensors"),
        ({"quant_method": "bitsandbytes", "load_in_8bit": True}, "not installed.*bitsandbytes"),
    ],
)
def test_scales_are_never_discarded(tmp_path, method, message):
    config = {"quantization_config": method} if method else {}
    with pytest.raises(InputError, match=f"(?s){message}"):
        load_model(change(tiny.save_model(tmp_path, "llama"), in_fp8, **config))


def test_a_quantisation_that_transformers_knows_is_loaded(tmp_path):
    def rounded(tensors):
        stored = in_fp8(tensors)
        scales = {key: stored.pop(key) for key in list(stored) if key.endswith("_scale")}
        return {key: value.float() * scales.get(f"{key}_scale", 1) for key, value in stored.items()}

    expected = stock_likelihoods(change(tiny.save_model(tmp_path, "llama"), rounded))
    method = {"quant_method": "fp8", "weight_block_size": [128, 128]}
    change(tmp_path, lambda tensors: in_fp8(tensors, "_scale_inv"), quantization_config=method)
    assert scores_of(tmp_path) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("kind", "key", "is_lost"),
    [
        ("bert", "bert.encoder.layer.0.attention.self.distance_embedding.weight", True),
        ("bert", "dense.weight", True),  # of a head of its own
        ("bert", "cls.predictions.bias", False),
        ("bert", "bert.embeddings.position_ids", False),
        ("llama", "model.layers.2.mlp.up_proj.weight", True),
        ("llama", "model.extra_norm.weight", True),
        ("llama", "lm_head.bias", True),
        ("llama", "v_head.summary.weight", False),
        ("llama", "model.layers.0.self_attn.rotary_emb.inv_freq", False),
    ],
)
def test_a_weight_with_no_place_is_an_error_unless_no_text_meets_it(tmp_path, kind, key, is_lost):
    tiny.save_model(tmp_path, kind, "MultipleChoice" if kind == "bert" else "CausalLM")
    before = scores_of(tmp_path)
    change(tmp_path, lambda tensors: tensors | {key: torch.ones(4)})
    if not is_lost:
        assert scores_of(tmp_path) == pytest.approx(before, abs=1e-5)
        return
    with pytest.raises(InputError, match=f"such as {key}"):
        load_model(tmp_path)
    if "layer" in key:
        with pytest.raises(InputError, match=f"such as {key}"):
            load_with_new_head(tmp_path, 0)


def test_berts_other_pretraining_head_may_be_left_out(tmp_path):
    model, _ = load_pretrained(
        tiny.save_model(tmp_path, "bert", "PreTraining"), AutoModelForMaskedLM
    )
    assert not hasattr(model.cls, "seq_relationship")


@pytest.mark.parametrize("second", ["disk", pytest.param("cuda:0", marks=tiny.needs_gpu)])
def test_a_model_spread_over_devices_scores_the_same(tmp_path, monkeypatch, second):
    expected = stock_likelihoods(tiny.save_model(tmp_path, "llama"))
    parts = ["model.embed_tokens", "model.layers.0", "model.rotary_emb", "model.norm"]
    device_map = dict.fromkeys(parts, "cpu") | dict.fromkeys(["model.layers.1", "lm_head"], second)
    options = {"device_map": device_map, "offload_folder": tmp_path / "offload"}
    monkeypatch.setattr(scorer, "placement", lambda _: options)
    spread = scorer.Scorer.load(tmp_path, ScorerSettings(), "auto")
    assert len({parameter.device for parameter in spread.model.parameters()}) == 2
    assert spread.forward.shares_prefixes
    assert scores_of(tmp_path) == pytest.approx(expected, abs=1e-4)


@tiny.needs_gpu
@pytest.mark.parametrize("device", ["cuda", "auto"])
def test_a_model_loads_straight_onto_a_gpu(tmp_path, device):
    expected = stock_likelihoods(tiny.save_model(tmp_path, "gemma2"))
    assert scorer.Scorer.load(tmp_path, ScorerSettings(), device).traits.device == "cuda"
    assert scores_of(tmp_path, device=device) == pytest.approx(expected, abs=1e-4)
