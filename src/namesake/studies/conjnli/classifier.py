"""A three-way classifier of pairs, as the trainer sees it."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification

from namesake.errors import InputError
from namesake.models.encoding import Request, longest_input
from namesake.models.families import Bert, is_encoder
from namesake.models.loading import load_config, load_pretrained
from namesake.models.packed import packed_scores
from namesake.nli.examples import PairExample, encode_pairs
from namesake.nli.labels import LABELS, label_order, names_the_labels
from namesake.studies.conjnli.pairs import Pair


class _FirstToken(Bert):
    """Stops the packed forward pass short of any head."""

    def final(self, hidden: Tensor) -> Tensor:
        return hidden

    def choice_scores(self, final: Tensor) -> Tensor:
        return final


class Classifier(nn.Module):
    def __init__(self, model: Any, tokenizer: Any, labels: Sequence[str]) -> None:
        super().__init__()
        self.model = model
        self.tokenizer = tokenizer
        self.labels = tuple(labels)  # of its outputs, in order

    def encode(self, pairs: Sequence[Pair], max_length: int | None = None) -> list[PairExample]:
        longest = longest_input(self.model.config, self.tokenizer)
        return encode_pairs(pairs, self.tokenizer, self.labels, min(max_length or longest, longest))

    def forward(self, batch: Sequence[PairExample]) -> Tensor:
        if not is_encoder(self.model.config):
            return self._unpadded([example.request for example in batch])
        return Bert(self.model).label_logits(self.first_tokens(batch))

    def first_tokens(self, batch: Sequence[PairExample]) -> Tensor:
        return packed_scores(_FirstToken(self.model), [example.request for example in batch])

    def save_pretrained(self, folder: Path) -> None:
        self.model.save_pretrained(folder)

    def _unpadded(self, requests: Sequence[Request]) -> Tensor:
        """Any architecture's own forward pass, on groups of one length so that none is padded."""
        alone = getattr(self.model.config, "pad_token_id", None) is None  # decoders then take one
        groups = defaultdict(list)
        for index, request in enumerate(requests):
            groups[index if alone else len(request.tokens)].append(index)
        logits = torch.empty(len(requests), len(self.labels), device=self.model.device)
        for indices in groups.values():
            rows = {"input_ids": [requests[i].tokens for i in indices]}
            if requests[0].segments:
                rows["token_type_ids"] = [requests[i].segments for i in indices]
            inputs = {name: torch.tensor(row, device=logits.device) for name, row in rows.items()}
            mask = torch.ones_like(inputs["input_ids"])
            logits[indices] = self.model(**inputs, attention_mask=mask).logits
        return logits


def load_classifier(folder: Path, labels: Sequence[str] | None = None) -> Classifier:
    """A trained model. `labels` gives the order of its outputs, where its config does not."""
    config = load_config(folder)
    if labels is None or names_the_labels(config) or len(config.id2label) != len(labels):
        stated = label_order(config, folder)
        if labels is not None and tuple(labels) != stated:
            cause = f"orders its labels {', '.join(stated)}, not {', '.join(labels)}"
            raise InputError(folder, f"{cause}; take `labels` out of the config")
        labels = stated
    return Classifier(*load_pretrained(folder, AutoModelForSequenceClassification), labels)


def new_classifier(folder: Path, seed: int) -> Classifier:
    """An encoder under a seeded random head. One with an NLI head keeps it, in its own order."""
    config = load_config(folder)
    if not is_encoder(config):
        cause = f"is a {config.model_type} model; only the BERT and RoBERTa families can be trained"
        raise InputError(folder, cause)
    if names_the_labels(config):
        return load_classifier(folder)
    model, tokenizer = with_new_head(folder, AutoModelForSequenceClassification, LABELS, seed)
    return Classifier(model, tokenizer, LABELS)


def with_new_head(
    folder: Path, model_class: Any, labels: Sequence[str], seed: int
) -> tuple[Any, Any]:
    config = load_config(folder)
    config.id2label = dict(enumerate(labels))
    config.label2id = {label: index for index, label in enumerate(labels)}
    config.problem_type = None
    torch.manual_seed(seed)
    model, tokenizer = load_pretrained(
        folder, model_class, ("classifier.", "pooler."), config=config, ignore_mismatched_sizes=True
    )
    # Another task's head of the same size would have loaded.
    for layer in model.classifier.modules():
        if isinstance(layer, nn.Linear):
            nn.init.normal_(layer.weight, std=config.initializer_range)
            nn.init.zeros_(layer.bias)
    return model, tokenizer
