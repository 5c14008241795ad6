"""A transformers model that gives every choice of an item its score."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.models.encoding import Encoder, Request
from namesake.models.families import family_of, why_no_family
from namesake.models.loading import check_finite, choose_device, load_model, traits_of, usual_budget
from namesake.models.packed import packed_scores
from namesake.models.packing import batches
from namesake.models.plain import plain_scores
from namesake.models.protocol import Traits, check_lengths
from namesake.settings import ScorerSettings

logger = logging.getLogger(__name__)

# Far above float32 rounding, and far below what a wrongly wired layer gives.
_CHECK_TOLERANCE = 5e-3


class Scorer:
    def __init__(self, model: Any, encoder: Encoder, token_budget: int | None = None) -> None:
        self.model = model.eval()
        self.encoder = encoder
        self.token_budget = token_budget or usual_budget(model)
        self.fallback_reason = why_no_family(model)
        self._checked = False
        if self.fallback_reason:
            logger.warning("Scoring one item at a time, since %s.", self.fallback_reason)

    @classmethod
    def load(cls, folder: Path, settings: ScorerSettings, device: str | None = None) -> "Scorer":
        target = choose_device(device)
        model, encoder = load_model(
            folder,
            dtype=settings.precision,
            chat=settings.chat,
            question_with_choice=settings.question_with_choice,
        )
        return cls(model.to(target), encoder, settings.token_budget)

    @property
    def traits(self) -> Traits:
        method = "likelihood" if self.encoder.layout == "likelihood" else "head"
        return traits_of(self.model, method, self.encoder.max_length)._replace(
            chat=self.encoder.chat, fallback_reason=self.fallback_reason
        )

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
        distinct = len({request for item in items for request in item})

        def keep(batch: list[Request], values: list[float]) -> None:
            before = len(items) * len(scores) // distinct
            scores.update(zip(batch, values, strict=True))
            advance(len(items) * len(scores) // distinct - before)

        # The packed pass has no sliding window, which matters only to inputs longer than it.
        window = getattr(self.model.config, "sliding_window", None) or float("inf")
        packable = [r for item in items for r in item if len(r.tokens) <= window]
        if not self.fallback_reason:
            family = family_of(self.model)
            for batch in batches(packable, family.causal, self.token_budget):
                with torch.inference_mode():
                    keep(batch, packed_scores(family, batch).tolist())
                self._check_once(batch[-1], scores[batch[-1]])
        for item in items:
            if rest := [request for request in dict.fromkeys(item) if request not in scores]:
                keep(rest, plain_scores(self.model, self.encoder, rest))
        check_finite(list(scores.values()), self.model)
        return [np.array([scores[request] for request in item], np.float32) for item in items]

    def _check_once(self, request: Request, score: float) -> None:
        """Guard against a variant of a known family that the packed pass does not follow."""
        if self._checked or self.model.dtype != torch.float32:
            return
        self._checked = True
        (expected,) = plain_scores(self.model, self.encoder, [request])
        if abs(score - expected) > _CHECK_TOLERANCE + 1e-4 * abs(expected):
            raise NamesakeError(
                f"the fast path scores a choice {score:.4f} and the model's own forward pass "
                f"{expected:.4f}, so this {self.model.config.model_type} variant is not supported"
            )
