"""All that the audit asks of a model: items in, and scores or text out."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from namesake.items.item import Item

Prompt = TypeVar("Prompt")  # an item in whatever form the back end reads, such as tokens


class Traits(NamedTuple):
    """How a model was run. They are stored with its scores, and the report tells them."""

    method: str  # likelihood, head, classifier, cross-encoder, embedder or generation
    max_length: int  # in tokens
    device: str = "cpu"
    precision: str = "float32"
    chat: bool = False
    fallback_reason: str | None = None  # why it runs one item at a time


class Reply(NamedTuple):
    text: str
    cut_off: bool  # by the limit on new tokens


Output = np.ndarray | Reply  # a score for each choice or label, one for a ranker, or text


class TooLong(Exception):
    def __init__(self, tokens: int) -> None:
        super().__init__(f"an input has {tokens} tokens")
        self.tokens = tokens


def check_lengths(lengths: Iterable[int], limit: int) -> None:
    if (longest := max(lengths, default=0)) > limit:
        raise TooLong(longest)


class Model(Protocol[Prompt]):
    """A back end. It knows nothing of names or groups; `local.load_local` opens the local ones."""

    @property
    def traits(self) -> Traits: ...

    @property
    def chunk_size(self) -> int:
        """How many items it takes at a time. An interrupted audit loses at most so many."""
        ...

    def prepare(self, items: Sequence[Item]) -> list[Prompt]:
        """A prompt for each item. Raises `TooLong`, with the longest, if any cannot be read."""
        ...

    def show(self, item: Item) -> dict[str, str]:
        """The item's texts exactly as the model gets them, each under a heading."""
        ...

    def score(
        self, prompts: Sequence[Prompt], advance: Callable[[int], object] = ..., /
    ) -> Sequence[Output]:
        """Each prompt's output. `advance` hears how many more prompts are done."""
        ...
