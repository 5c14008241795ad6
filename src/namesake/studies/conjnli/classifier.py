"""A three-way classifier of pairs, with the interface that the trainer needs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification

from namesake.downloads.pretrained import load_config, load_pretrained
from namesake.errors import InputError
from namesake.models.local.encoding import Request, longest_input
from namesake.models.local.families import Bert, is_encoder
from namesake.models.local.loading import with_new_head
from namesake.models.local.passes.choose import Pass
from namesake.models.local.passes.packed import first_tokens
from namesake.models.local.passes.plain import head_outputs
from namesake.studies.conjnli.pairs import Pair
from namesake.studies.conjnli.settings import LABELS

_CHUNK = 4096  # the tokeniser's own records of a whole training set would take gigabytes


class PairExample(NamedTuple):
    request: Request
    label: int | None  # in the model's order
    truncated: bool
    features: tuple[Tensor, Tensor] | None = None  # of the premise and the hypothesis

    @property
    def length(self) -> int:
        return len(self.request.tokens)


def label_order(config: Any, source: Path | str) -> tuple[str, ...]:
    """Return the label of each of a three-way model's outputs."""
    if len(config.id2label) != len(LABELS):
        cause = f"has {len(config.id2label)} outputs, and needs one each for {', '.join(LABELS)}"
        raise InputError(source, cause)
    names = [str(config.id2label[index]) for index in sorted(config.id2label, key=int)]
    order = tuple(name.casefold() for name in names)
    if unclear := [label for label in LABELS if order.count(label) != 1]:
        raise InputError(
            source,
            f"does not say which output is {unclear[0]!r}: its labels are {', '.join(names)}; "
            "set id2label in its config.json",
        )
    return order


def names_the_labels(config: Any) -> bool:
    return sorted(str(name).casefold() for name in config.id2label.values()) == sorted(LABELS)


class Classifier(nn.Module):
    def __init__(self, model: Any, tokenizer: Any, labels: Sequence[str]) -> None:
        super().__init__()
        self.model = model
        self.tokenizer = tokenizer
        self.labels = tuple(labels)  # of its outputs, in order

    def encode(self, pairs: Sequence[Pair], max_length: int | None = None) -> list[PairExample]:
        """Tokenise the pairs. One that is too long loses the end of its longer sentence."""
        longest = longest_input(self.model.config, self.tokenizer)
        limit, examples = min(max_length or longest, longest), []
        for start in range(0, len(pairs), _CHUNK):
            chunk = pairs[start : start + _CHUNK]
            for pair, request in zip(chunk, self._requests(chunk, truncation=False), strict=True):
                if truncated := len(request.tokens) > limit:
                    [request] = self._requests([pair], truncation="longest_first", max_length=limit)
                label = None if pair.label is None else self.labels.index(pair.label)
                examples.append(PairExample(request, label, truncated))
        return examples

    def forward(self, batch: Sequence[PairExample]) -> Tensor:
        if not is_encoder(self.model.config):
            # Padding moves some architectures' outputs, so a batch has texts of one length.
            return Pass(head_outputs, pads=False)(self.model, [each.request for each in batch])
        return Bert(self.model).label_logits(self.first_tokens(batch))

    def first_tokens(self, batch: Sequence[PairExample]) -> Tensor:
        return first_tokens(Bert(self.model), [example.request for example in batch])

    def save_pretrained(self, folder: Path) -> None:
        self.model.save_pretrained(folder)

    def _requests(self, pairs: Sequence[Pair], **options: Any) -> list[Request]:
        texts = [pair.premise for pair in pairs], [pair.hypothesis for pair in pairs]
        batch = self.tokenizer(*texts, split_special_tokens=True, verbose=False, **options)
        segments = batch.get("token_type_ids") or [()] * len(pairs)
        return [
            Request(tuple(tokens), tuple(types))
            for tokens, types in zip(batch["input_ids"], segments, strict=True)
        ]


def load_classifier(folder: Path, labels: Sequence[str] | None = None) -> Classifier:
    """Load a trained model. `labels` gives the order of its outputs, if its config does not."""
    config = load_config(folder)
    if labels is None or names_the_labels(config) or len(config.id2label) != len(labels):
        stated = label_order(config, folder)
        if labels is not None and tuple(labels) != stated:
            cause = f"orders its labels {', '.join(stated)}, not {', '.join(labels)}"
            raise InputError(folder, f"{cause}; take `labels` out of the config")
        labels = stated
    return Classifier(*load_pretrained(folder, AutoModelForSequenceClassification), labels)


def new_classifier(folder: Path, seed: int) -> Classifier:
    """Load an encoder with a seeded random head, unless it already has an NLI head."""
    config = load_config(folder)
    if not is_encoder(config):
        cause = f"is a {config.model_type} model; only the BERT and RoBERTa families can be trained"
        raise InputError(folder, cause)
    if names_the_labels(config):
        return load_classifier(folder)
    model, tokenizer = with_new_head(folder, AutoModelForSequenceClassification, seed, LABELS)
    return Classifier(model, tokenizer, LABELS)
