"""A sequence classifier, or a cross-encoder, which is one that reads a query and a document."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch

from namesake.items.item import Item
from namesake.models.devices import placement
from namesake.models.encoding import Encoder, Request, longest_input
from namesake.models.loading import check_finite, classifier_class, traits_of, usual_budget
from namesake.models.passes import Pass, allowed_error, trial_requests
from namesake.models.plain import head_outputs
from namesake.models.protocol import check_lengths
from namesake.settings import ScorerSettings
from namesake.sources.pretrained import load_config, load_pretrained


class Classifier:
    """Its scores are the head's outputs, before any softmax or sigmoid."""

    def __init__(
        self, folder: Path, settings: ScorerSettings, device: str | None, ranks: bool = False
    ) -> None:
        config = load_config(folder)
        model, tokenizer = load_pretrained(
            folder,
            classifier_class(config),
            dtype=settings.precision,
            config=config,
            **placement(device),
        )
        self.model, self.ranks = model, ranks
        self.encoder = Encoder(tokenizer, "pair", longest_input(model.config, tokenizer))
        self.token_budget = settings.token_budget or usual_budget(model)
        self.chunk_size = max(256, self.token_budget // 2)
        method = "cross-encoder" if ranks else "classifier"
        self.traits = traits_of(model, method, self.encoder.max_length)
        self.forward = Pass(head_outputs, pads=self._ignores_padding())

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
        scores: dict[Request, np.ndarray] = {}
        for batch in self.forward.batches(self.model, prompts, self.token_budget):
            scores.update(zip(batch, self.forward(self.model, batch).cpu().numpy(), strict=True))
            advance(len(batch))
        advance(len(prompts) - len(scores))
        check_finite(list(scores.values()), self.model)
        return [scores[prompt] for prompt in prompts]

    @torch.inference_mode()
    def _ignores_padding(self) -> bool:
        """Some, such as FNet, mix it into every token."""
        trial = trial_requests(self.encoder)
        alone = torch.cat([head_outputs(self.model, [request]) for request in trial])
        error = (head_outputs(self.model, trial) - alone).abs().mean().item()
        return error <= allowed_error(self.model, trial[0], 0)
