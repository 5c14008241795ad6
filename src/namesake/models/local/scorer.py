"""Score each choice of an item with a transformers model."""

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from torch import Tensor

from namesake.items.item import Item
from namesake.models.local.devices import placement
from namesake.models.local.encoding import Encoder, Request
from namesake.models.local.loading import check_finite, load_model
from namesake.models.local.passes.checking import CHECK_AGAIN, check_against_plain
from namesake.models.local.passes.choose import choose_pass
from namesake.models.local.passes.plain import padded_scores
from namesake.models.local.running import Reach, Runner
from namesake.models.protocol import Traits, check_lengths
from namesake.settings import ScorerSettings


class Scorer(Runner[Any]):
    def __init__(
        self, model: Any, encoder: Encoder, token_budget: int | None = None, mixed: bool = False
    ) -> None:
        super().__init__(model, token_budget, mixed)
        self.encoder = encoder
        self.forward = choose_pass(self.model, encoder)
        self._checked_length = 0

    @classmethod
    def load(cls, folder: Path, settings: ScorerSettings, device: str | None = None) -> Self:
        model, encoder = load_model(
            folder,
            dtype=settings.dtype,
            chat=settings.chat,
            question_with_choice=settings.question_with_choice,
            **placement(device),
        )
        return cls(model, encoder, settings.token_budget, settings.is_mixed)

    @property
    def traits(self) -> Traits:
        method = "likelihood" if self.encoder.layout == "likelihood" else "head"
        traits = self._traits(method, self.encoder.max_length, self.encoder)
        return traits._replace(fallback_reason=self.forward.fallback_reason)

    def prepare(self, items: Sequence[Item]) -> list[Any]:
        """Return each item's requests, one for each choice."""
        encoded = self.encoder.encode(items)
        check_lengths(map(self.encoder.length, encoded), self.encoder.max_length)
        return encoded

    def show(self, item: Item) -> dict[str, str]:
        if self.encoder.layout == "likelihood":
            return {"Prompt": self.encoder.prompt(item)}
        texts = self.encoder.texts(item, item.choices[0])
        return dict(zip(("For the first choice", "Paired with"), texts, strict=False))

    def differentiable_scores(self, prompts: Sequence[Sequence[Request]]) -> list[Tensor]:
        scores = self.forward(self.model, list(chain.from_iterable(prompts)))
        return list(scores.float().split(list(map(len, prompts))))

    def _score(self, prompts: Sequence[Sequence[Request]], reach: Reach) -> list[np.ndarray]:
        requests = list(chain.from_iterable(prompts))
        scores = self.forward(self.model, requests, self.token_budget, reach).cpu().numpy()
        check_finite(scores, self.model)
        length, place = max((len(request.tokens), place) for place, request in enumerate(requests))
        if length > CHECK_AGAIN * self._checked_length:
            plain = padded_scores(self.model, self.encoder, [requests[place]]).cpu().numpy()
            check_against_plain(self.model, requests[place], scores[[place]], plain, self.mixed)
            self._checked_length = length
        scores, ends = scores.astype(np.float32), accumulate(map(len, prompts), initial=0)
        return [scores[start:end] for start, end in pairwise(ends)]
