"""Fine-tune a model on multiple choice, one epoch and one checkpoint at a time."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from namesake.errors import InputError
from namesake.items.item import load_items
from namesake.models.local.encoding import Encoder, Request
from namesake.models.local.loading import load_model, load_with_new_head
from namesake.models.local.passes.choose import choose_pass
from namesake.settings import EpochSettings
from namesake.storage.manifest import verify
from namesake.training.epoch import EpochJob, run_epoch


class Example(NamedTuple):
    requests: list[Request]
    label: int

    @property
    def length(self) -> int:
        return Encoder.length(self.requests)


class ChoiceLogits(nn.Module):
    def __init__(self, model: Any, encoder: Encoder) -> None:
        super().__init__()
        self.model = model
        self.tokenizer = encoder.tokenizer
        self.scores = choose_pass(model, encoder)

    def save_pretrained(self, folder: Path) -> None:
        self.model.save_pretrained(folder)

    def forward(self, batch: Sequence[Example]) -> Tensor:
        scores = self.scores(self.model, [r for example in batch for r in example.requests])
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


def train_checkpoint(
    job: EpochJob,
    dev: Path,
    train: Path | None = None,
    settings: EpochSettings = EpochSettings(),  # noqa: B008 (frozen)
) -> None:
    """Make one checkpoint: epoch 0 from the pretrained model, any other from the epoch before."""
    verify(job.start, "checkpoint" if job.epoch else "snapshot")
    model, encoder = load_model(job.start) if job.epoch else load_with_new_head(job.start, job.seed)
    questions = load_examples(dev, encoder)
    examples = load_examples(train, encoder) if train else []
    facts = {"dev_chance": sum(1 / len(each.requests) for each in questions) / len(questions)}
    run_epoch(ChoiceLogits(model, encoder), examples, job, settings, facts, dev=questions)
