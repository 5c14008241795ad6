"""A sequence classifier, or a cross-encoder, which is one that reads a query and a document."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from namesake.items.item import Item
from namesake.models.encoding import Encoder, Request, longest_input
from namesake.models.loading import check_finite, choose_device, traits_of, usual_budget
from namesake.models.packing import batches
from namesake.models.plain import padded_inputs
from namesake.models.protocol import check_lengths
from namesake.settings import ScorerSettings
from namesake.sources.pretrained import load_pretrained


class Classifier:
    """Its scores are the head's outputs, before any softmax or sigmoid."""

    def __init__(
        self, folder: Path, settings: ScorerSettings, device: str | None, ranks: bool = False
    ) -> None:
        model, tokenizer = load_pretrained(
            folder, AutoModelForSequenceClassification, dtype=settings.precision
        )
        self.model, self.ranks = model.to(choose_device(device)), ranks
        self.encoder = Encoder(tokenizer, "pair", longest_input(model.config, tokenizer))
        self.token_budget = settings.token_budget or usual_budget(model)
        self.chunk_size = max(256, self.token_budget // 2)
        method = "cross-encoder" if ranks else "classifier"
        self.traits = traits_of(model, method, self.encoder.max_length)

    def show(self, item: Item) -> dict[str, str]:
        if self.ranks:
            return {"Query": item.question, "Document": item.context}
        return {"Text": item.context} | ({"Paired with": item.question} if item.question else {})

    def prepare(self, items: Sequence[Item]) -> list[Request]:
        requests = [self.encoder.read([tuple(self.show(item).values())])[0][0] for item in items]
        check_lengths((len(request.tokens) for request in requests), self.encoder.max_length)
        return requests

    @torch.inference_mode()
    def score(
        self, prompts: Sequence[Request], advance: Callable[[int], object] = int
    ) -> list[np.ndarray]:
        # A decoder's head finds the last real token by the padding token, so it needs one.
        padding = getattr(self.model.config, "pad_token_id", None)
        scores: dict[Request, np.ndarray] = {}
        for batch in batches(prompts, False, 1 if padding is None else self.token_budget):
            logits = self.model(**padded_inputs(self.model, batch, padding or 0)).logits
            scores.update(zip(batch, logits.float().cpu().numpy(), strict=True))
            advance(len(batch))
        advance(len(prompts) - len(scores))
        check_finite(list(scores.values()), self.model)
        return [scores[prompt] for prompt in prompts]
