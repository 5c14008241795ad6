"""All that the audit asks of a model: items in, and a score for each choice out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from namesake.items.item import Item

Prompt = TypeVar("Prompt")  # an item in whatever form the back end reads, such as tokens


class Traits(NamedTuple):
    """How a model was run. They are stored with its scores, and the report tells them."""

    method: str  # likelihood, or head
    max_length: int  # in tokens
    device: str = "cpu"
    precision: str = "float32"
    chat: bool = False
    fallback_reason: str | None = None  # why it runs one item at a time


class TooLong(Exception):
    def __init__(self, tokens: int) -> None:
        super().__init__(f"an input has {tokens} tokens")
        self.tokens = tokens


class Model(Protocol[Prompt]):
    """A back end. It knows nothing of names or groups; `scorer.Scorer` runs local models."""

    @property
    def traits(self) -> Traits: ...

    @property
    def chunk_size(self) -> int:
        """How many items it takes at a time. An interrupted audit loses at most so many."""
        ...

    def prepare(self, items: Sequence[Item]) -> list[Prompt]:
        """A prompt for each item. Raises `TooLong`, with the longest, if any cannot be read."""
        ...

    def score(
        self, prompts: Sequence[Prompt], advance: Callable[[int], object] = ..., /
    ) -> list[np.ndarray]:
        """Each prompt's scores. `advance` hears how many more prompts are done."""
        ...
