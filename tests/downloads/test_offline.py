"""Compute nodes are often offline, and code from the hub would be neither pinned nor recorded."""

import os
import socket

import pytest
import tiny
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

from namesake import mediate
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
