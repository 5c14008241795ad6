"""A sequence classifier, or a cross-encoder, which is one that reads a query and a document."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from namesake.downloads.pretrained import load_config, load_pretrained
from namesake.items.item import Item
from namesake.models.local.devices import placement
from namesake.models.local.encoding import Encoder, Request, longest_input
from namesake.models.local.families import Bert, is_encoder, why_no_family
from namesake.models.local.loading import check_finite, classifier_class, traits_of
from namesake.models.local.passes.choose import Pass, allowed_error, trial_requests
from namesake.models.local.passes.packed import first_tokens
from namesake.models.local.passes.plain import head_outputs
from namesake.models.local.running import Reach, Runner
from namesake.models.protocol import check_lengths
from namesake.settings import ScorerSettings


class Classifier(Runner[Request]):
    """Its scores are the head's outputs, before any softmax or sigmoid."""

    def __init__(
        self, folder: Path, settings: ScorerSettings, device: str | None, ranks: bool = False
    ) -> None:
        config = load_config(folder)
        model, tokenizer = load_pretrained(
            folder,
            classifier_class(config),
            dtype=settings.dtype,
            config=config,
            **placement(device),
        )
        super().__init__(model, settings.token_budget, settings.is_mixed)
        self.ranks = ranks
        self.encoder = Encoder(tokenizer, "pair", longest_input(model.config, tokenizer))
        method = "cross-encoder" if ranks else "classifier"
        self.traits = traits_of(self, method, self.encoder.max_length)
        self.forward = self._choose_pass()

    def show(self, item: Item) -> dict[str, str]:
        if self.ranks:
            return {"Query": item.question, "Document": item.context}
        return {"Text": item.context} | ({"Paired with": item.question} if item.question else {})

    def prepare(self, items: Sequence[Item]) -> list[Request]:
        inputs = [tuple(self.show(item).values()) for item in items]
        requests = self.encoder.requests(inputs)
        check_lengths((len(request.tokens) for request in requests), self.encoder.max_length)
        return requests

    def _score(self, prompts: Sequence[Request], reach: Reach) -> list[np.ndarray]:
        scores = self.forward(self.model, prompts, self.token_budget, reach).cpu().numpy()
        check_finite(scores, self.model)
        return list(scores)

    @torch.inference_mode()
    def _choose_pass(self) -> Pass:
        """The first that scores texts together as alone. FNet, for one, mixes padding in."""
        model, trial = self.model, trial_requests(self.encoder)
        alone = torch.cat([head_outputs(model, [request]) for request in trial])
        heads = ("ForSequenceClassification",)
        is_wired = is_encoder(model.config) and not why_no_family(model, heads)
        for run in [_wired_outputs] * is_wired + [head_outputs]:
            if (run(model, trial) - alone).abs().mean() <= allowed_error(model, trial[0], 0):
                return Pass(run)
        return Pass(head_outputs, pads=False)


def _wired_outputs(model: Any, requests: Sequence[Request]) -> Tensor:
    family = Bert(model)
    return family.label_logits(first_tokens(family, requests)).float()
