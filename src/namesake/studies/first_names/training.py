"""Multiple choice as the trainer sees it: labelled examples, and logits for a batch of them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from namesake.errors import InputError
from namesake.items.item import load_items
from namesake.models.encoding import Encoder, Request
from namesake.models.families import family_of
from namesake.models.packed import packed_scores


class Example(NamedTuple):
    requests: list[Request]
    label: int

    @property
    def length(self) -> int:
        return Encoder.length(self.requests)


class ChoiceLogits(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.family = family_of(model)

    def forward(self, batch: Sequence[Example]) -> Tensor:
        scores = packed_scores(self.family, [r for example in batch for r in example.requests])
        rows = scores.split([len(example.requests) for example in batch])
        return pad_sequence(list(rows), batch_first=True, padding_value=float("-inf"))


def load_examples(path: Path, encoder: Encoder) -> list[Example]:
    items = load_items(path)
    examples = []
    for item, requests in zip(items, encoder.encode(items), strict=True):
        if item.label is None:
            raise InputError(path, "has no label, and training needs one", f"item {item.id}")
        example = Example(requests, item.label)
        if example.length > encoder.max_length:
            cause = f"has {example.length} tokens, and the model reads {encoder.max_length}"
            raise InputError(path, cause, f"item {item.id}")
        examples.append(example)
    return examples
