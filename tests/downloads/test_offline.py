"""Compute nodes are often offline, and code from the hub would be neither pinned nor recorded."""

import json
import os
import socket
from types import SimpleNamespace
from unittest import mock

import pytest
import tiny
import torch
import transformers
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from stock import scores_of
from transformers.quantizers import AutoQuantizationConfig

from namesake import mediate
from namesake.downloads.pretrained import load_config
from namesake.errors import InputError
from namesake.items.item import save_items
from namesake.jobs.steps import call_step
from namesake.models.local.rankers.embedder import Embedder
from namesake.models.local.scorer import Scorer
from namesake.settings import ScorerSettings
from namesake.storage.manifest import seal
from namesake.studies.first_names.training import train_checkpoint

pytestmark = pytest.mark.long


@pytest.fixture
def requests(monkeypatch):
    """Every connection, and every call of the function that on a GPU would fetch kernels."""
    made = []
    monkeypatch.delenv("USE_HUB_KERNELS", raising=False)
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: made.append(address))
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_, **__: made.append(host) or [])
    monkeypatch.setattr(
        transformers.modeling_utils, "kernelize", lambda model, **_: made.append(type(model))
    )
    return made


def test_the_library_itself_would_ask(tmp_path, requests):
    transformers.AutoModel.from_pretrained(tiny.save_model(tmp_path, "gpt2")).train()
    assert requests


@pytest.mark.parametrize("model_type", ["gpt2", "bert", "roberta"])
def test_training_and_scoring_make_no_request(tmp_path, requests, model_type):
    head = "CausalLM" if model_type == "gpt2" else "MaskedLM"
    seal(tiny.save_model(tmp_path / "-1", model_type, head), "snapshot")
    save_items(items := tmp_path / "items.jsonl", tiny.ITEMS)
    for epoch in (0, 1):
        folders = {"start": tmp_path / str(epoch - 1), "checkpoint": tmp_path / str(epoch)}
        call_step(train_checkpoint, **folders, train=items, dev=items, epoch=epoch, seed=0)
    scorer = Scorer.load(tmp_path / "1", ScorerSettings())
    assert len(scorer.score(scorer.prepare(tiny.ITEMS))) == len(tiny.ITEMS)
    assert requests == []
    assert "USE_HUB_KERNELS" not in os.environ


def test_mediation_makes_no_request(tmp_path, requests):
    pair = {"original": "Robin said she", "changed": "Robin said he"}
    pair |= {"numerator": "asked", "denominator": "lost"}
    mediate(tiny.save_model(tmp_path, "gpt2"), [pair])
    assert requests == []


def test_an_embedder_makes_no_request(tmp_path, requests):
    inner = modules.Transformer(str(tiny.save_model(tmp_path / "bert", "bert", "MaskedLM")))
    SentenceTransformer(modules=[inner, modules.Pooling(32)]).save(
        str(tmp_path / "embedder"), create_model_card=False
    )
    requests.clear()
    Embedder(tmp_path / "embedder", ScorerSettings(), None).model.train()
    assert requests == []


def quantised(folder, **stated):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"quantization_config": stated}))
    return folder


def test_fp8_weights_are_expanded_where_a_gpu_would_fetch_kernels(tmp_path, requests, monkeypatch):
    plain, packed = (tiny.save_model(tmp_path / name, "llama") for name in ("plain", "packed"))
    weights, in_fp8 = load_file(plain / "model.safetensors"), {}
    for key in (key for key in weights if key.endswith("proj.weight")):
        in_fp8[key] = (4 * weights[key]).to(torch.float8_e4m3fn)
        in_fp8[f"{key}_scale_inv"] = torch.full([size // 16 for size in weights[key].shape], 0.25)
        weights[key] = in_fp8[key].float() / 4
    save_file(weights, plain / "model.safetensors")
    save_file(weights | in_fp8, packed / "model.safetensors")
    quantised(packed, quant_method="fp8", weight_block_size=[16, 16])
    an_h100 = SimpleNamespace(is_available=lambda: True, get_device_capability=lambda: (9, 0))
    as_seen = mock.Mock(wraps=torch, cuda=an_h100)
    monkeypatch.setattr("transformers.quantizers.quantizer_finegrained_fp8.torch", as_seen)
    assert scores_of(packed) == pytest.approx(scores_of(plain), abs=1e-4)
    assert requests == []


def test_mxfp4_weights_are_to_be_expanded_too(tmp_path):
    config = load_config(quantised(tiny.save_model(tmp_path, "llama"), quant_method="mxfp4"))
    assert AutoQuantizationConfig.from_dict(config.quantization_config).dequantize


def test_a_quantisation_that_needs_the_hubs_code_is_refused(tmp_path):
    with pytest.raises(InputError, match="eetq, for which transformers would fetch code"):
        scores_of(quantised(tiny.save_model(tmp_path, "llama"), quant_method="eetq"))
