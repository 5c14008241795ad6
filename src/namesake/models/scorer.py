"""A transformers model that gives every choice of an item its score."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from namesake.items.item import Item
from namesake.models.devices import placement
from namesake.models.encoding import Encoder, Request
from namesake.models.loading import check_finite, load_model, traits_of, usual_budget
from namesake.models.passes import check_score, choose_pass
from namesake.models.protocol import Traits, check_lengths
from namesake.settings import ScorerSettings

_CHECK_AGAIN = 1.5  # times the length of the longest input that was checked


class Scorer:
    def __init__(self, model: Any, encoder: Encoder, token_budget: int | None = None) -> None:
        self.model = model.eval()
        self.encoder = encoder
        self.token_budget = token_budget or usual_budget(model)
        self.forward = choose_pass(self.model, encoder)
        self._checked = 0

    @classmethod
    def load(cls, folder: Path, settings: ScorerSettings, device: str | None = None) -> "Scorer":
        model, encoder = load_model(
            folder,
            dtype=settings.precision,
            chat=settings.chat,
            question_with_choice=settings.question_with_choice,
            **placement(device),
        )
        return cls(model, encoder, settings.token_budget)

    @property
    def traits(self) -> Traits:
        method = "likelihood" if self.encoder.layout == "likelihood" else "head"
        traits = traits_of(self.model, method, self.encoder.max_length, self.encoder)
        return traits._replace(fallback_reason=self.forward.fallback_reason)

    @property
    def chunk_size(self) -> int:
        """Enough to fill some dozens of batches, which bounds the memory that a shard takes."""
        return max(256, self.token_budget // 2)

    def prepare(self, items: Sequence[Item]) -> list[list[Request]]:
        encoded = self.encoder.encode(items)
        check_lengths(map(self.encoder.length, encoded), self.encoder.max_length)
        return encoded

    def show(self, item: Item) -> dict[str, str]:
        if self.encoder.layout == "likelihood":
            return {"Prompt": self.encoder.prompt(item)}
        texts = self.encoder.texts(item, item.choices[0])
        return dict(zip(("For the first choice", "Paired with"), texts, strict=False))

    def score(
        self, items: Sequence[Sequence[Request]], advance: Callable[[int], object] = int
    ) -> list[np.ndarray]:
        """Each encoded item's scores. `advance` hears how many more items' work is done."""
        scores: dict[Request, float] = {}
        requests = list({request for item in items for request in item})
        for batch in self.forward.batches(self.model, requests, self.token_budget):
            before = len(items) * len(scores) // len(requests)
            with torch.inference_mode():
                scores.update(zip(batch, self.forward(self.model, batch).tolist(), strict=True))
            longest = max(reversed(batch), key=lambda request: len(request.tokens))
            if len(longest.tokens) > _CHECK_AGAIN * self._checked:
                self._checked = len(longest.tokens)
                check_score(self.model, self.encoder, longest, scores[longest])
            advance(len(items) * len(scores) // len(requests) - before)
        check_finite(list(scores.values()), self.model)
        return [np.array([scores[request] for request in item], np.float32) for item in items]
