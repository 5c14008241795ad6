"""The classifier whose head also reads the role tagger's vector for each sentence."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import AutoModel

from namesake.downloads.pretrained import load_pretrained
from namesake.errors import InputError
from namesake.storage.manifest import read_manifest
from namesake.studies.conjnli.classifier import (
    Classifier,
    PairExample,
    label_order,
    load_classifier,
)
from namesake.studies.conjnli.roles.features import load_features

ROLE_VALUES = 40
_HEAD_FILE = "head.safetensors"


class PredicateAware(Classifier):
    """It is saved as a bare encoder and a head file, so that no loader silently drops the roles."""

    def __init__(self, encoder: Any, tokenizer: Any, labels: Sequence[str]) -> None:
        super().__init__(encoder, tokenizer, labels)
        config = encoder.config
        layers = {
            "roles": nn.Linear(config.role_tagger["width"], ROLE_VALUES),
            "dense": nn.Linear(config.hidden_size + 2 * ROLE_VALUES, config.hidden_size),
            "out": nn.Linear(config.hidden_size, len(labels)),
        }
        self.head: Any = nn.ModuleDict(layers)
        self.dropout = nn.Dropout(config.hidden_dropout_prob)

    def forward(self, batch: Sequence[PairExample]) -> Tensor:
        first = self.first_tokens(batch)
        vectors = torch.stack([torch.stack(example.features or ()) for example in batch])
        roles = self.head.roles(vectors.to(first.device)).flatten(1)
        joined = self.dropout(torch.cat([first, roles], dim=1))
        return self.head.out(self.dropout(self.head.dense(joined).tanh()))

    def save_pretrained(self, folder: Path) -> None:
        super().save_pretrained(folder)
        save_file(self.head.state_dict(), folder / _HEAD_FILE)


def with_roles(plain: Classifier, features: Path, seed: int) -> PredicateAware:
    """Add seeded random weights for the roles to a classifier, and keep all of its own."""
    encoder, head = plain.model.base_model, plain.model.classifier
    dense, out = (encoder.pooler.dense, head) if encoder.pooler else (head.dense, head.out_proj)
    encoder.pooler = None
    record = read_manifest(features, "role-features")
    encoder.config.role_tagger = {"weights": record["tagger"], "width": record["width"]}
    torch.manual_seed(seed)
    aware = PredicateAware(encoder, plain.tokenizer, plain.labels)
    with torch.no_grad():
        aware.head.dense.weight[:, : dense.in_features] = dense.weight
        aware.head.dense.bias.copy_(dense.bias)
    aware.head.out.load_state_dict(out.state_dict())
    return aware


def load_any(folder: Path, labels: Sequence[str] | None = None) -> Classifier:
    """Load a trained classifier, whether or not it is predicate-aware."""
    if not (folder / _HEAD_FILE).exists():
        return load_classifier(folder, labels)
    encoder, tokenizer = load_pretrained(folder, AutoModel, add_pooling_layer=False)
    aware = PredicateAware(encoder, tokenizer, label_order(encoder.config, folder))
    aware.head.load_state_dict(load_file(folder / _HEAD_FILE))
    return aware.eval()


def features_for(
    model: Classifier, features: Path | None, pairs: Path
) -> list[tuple[Tensor, Tensor]] | None:
    """Return each pair's role vectors, or None if the model reads none."""
    if not isinstance(model, PredicateAware):
        return None
    if features is None:
        raise InputError(pairs, "has no role features, and a predicate-aware model needs them")
    return load_features(features, pairs, model.model.config.role_tagger["weights"])
