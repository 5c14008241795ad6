"""The ways to run a model on a batch, and the check that picks the fastest that is right."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.models.encoding import Encoder, Request
from namesake.models.families import family_of, why_no_family
from namesake.models.packed import packed_scores
from namesake.models.packing import batches, padded_batches
from namesake.models.plain import input_device, padded_scores, plain_scores
from namesake.models.tree import NoTree, tree_scores

logger = logging.getLogger(__name__)

# Far above float32 rounding, and far below what a wrongly wired layer gives.
_TOLERANCE = 5e-3
_SMALLEST_SCALE = 8  # a head's one output may be near zero, while what it sums is not
_MAX_LOGITS = 2**28  # held at once by a stock model's head: 1 GB in float32
# Texts that share a start, part, and differ in length, as those of an audit do.
_TRIAL = [
    Item("trial", f"On Monday {name} lost a key.", question, ("a key", "go home now"))
    for name, question in (("Mary", "What?"), ("Robin James", "What will Robin do next?"))
]


@dataclass(frozen=True)
class Pass:
    run: Callable[[Any, Sequence[Request]], Tensor]  # of a model and a batch
    shares_prefixes: bool = False
    pads: bool = True  # false where padding would move the scores
    fallback_reason: str | None = None  # why it is not the fast path

    def __call__(self, model: Any, requests: Sequence[Request]) -> Tensor:
        """The requests' scores, in their order."""
        parts = self._apart(model, requests)
        if len(parts) == 1:
            return self.run(model, requests)
        places = {r: place for place, r in enumerate(r for part in parts for r in part)}
        return torch.cat([self.run(model, part) for part in parts])[[places[r] for r in requests]]

    def batches(
        self, model: Any, requests: Sequence[Request], budget: int
    ) -> Iterator[list[Request]]:
        reads = _MAX_LOGITS // getattr(model.config.get_text_config(), "vocab_size", 1)
        for part in self._apart(model, requests):
            if self.shares_prefixes:
                yield from batches(part, budget, reads if self.run is tree_scores else None)
            else:
                yield from padded_batches(part, budget, reads)

    def _apart(self, model: Any, requests: Sequence[Request]) -> list[list[Request]]:
        """Requests that would move each other's scores go into different batches."""
        switch = rope_switch(model)

        def kind(request: Request) -> int:
            return len(request.tokens) > switch if self.pads else len(request.tokens)

        return [list(part) for _, part in groupby(sorted(requests, key=kind), kind)]


def rope_switch(model: Any) -> float:
    """The length of its longest text at which a batch gets other position encodings, as in Phi."""
    rope = getattr(model.config.get_text_config(), "rope_parameters", None) or {}
    is_switched = rope.get("rope_type") == "longrope"
    return rope["original_max_position_embeddings"] if is_switched else math.inf


def choose_pass(model: Any, encoder: Encoder) -> Pass:
    """The first that gives, on a few texts together, what the stock model gives each alone."""
    trial = trial_requests(encoder)
    with torch.inference_mode():
        expected = np.array([plain_scores(model, encoder, [request])[0] for request in trial])
    allowed = np.mean([allowed_error(model, r, e) for r, e in zip(trial, expected, strict=True)])
    padded = Pass(lambda model, batch: padded_scores(model, encoder, batch))
    fast, reason = _fast_passes(model, encoder)
    for candidate in [*fast, padded]:
        try:
            with torch.inference_mode():
                error = np.abs(candidate(model, trial).cpu().numpy() - expected).mean()
        except Exception as failure:  # a layer that meets an unusual mask may raise anything
            if candidate is padded:
                raise
            is_known = isinstance(failure, NoTree)
            reason = str(failure) if is_known else f"the fast path fails on it ({failure!r:.100})"
            continue
        if not error > allowed:  # scores that are not finite get their own error
            return candidate if candidate is not padded else _told(padded, reason)
        what = "padding" if candidate is padded else "the fast path"
        reason = f"{what} moves its scores by {error:.2g}"
    return _told(replace(padded, pads=False), reason)


def trial_requests(encoder: Encoder) -> list[Request]:
    encoded = replace(encoder, chat=False).encode(_TRIAL)
    return [r._replace(**_cut(r, encoder.max_length)) for item in encoded for r in item]


def allowed_error(model: Any, request: Request, score: float) -> float:
    """How far rounding alone may put two right passes apart. It grows with the logits' size."""
    rounding = 0.0
    if model.dtype.itemsize < 4:
        scale = max(_largest_logit(model, request) if request.targets else 0, _SMALLEST_SCALE)
        rounding = 2 * torch.finfo(model.dtype).eps * scale * max(len(request.targets), 1) ** 0.5
    return _TOLERANCE + 1e-4 * abs(score) + rounding


def check_score(model: Any, encoder: Encoder, request: Request, score: float) -> None:
    """Guard against what the trial's short texts cannot show. One score is noisier than a mean."""
    (expected,) = plain_scores(model, encoder, [request])
    if abs(score - expected) > 3 * allowed_error(model, request, expected):
        raise NamesakeError(
            f"a choice of {len(request.tokens):,} tokens scores {score:.4f} in a batch, and "
            f"{expected:.4f} by the model's own forward pass, so this {model.config.model_type} "
            f"variant is not supported in {str(model.dtype).removeprefix('torch.')}"
        )


def _fast_passes(model: Any, encoder: Encoder) -> tuple[list[Pass], str | None]:
    """And why there is none, where one might be expected."""
    passes = []
    window = getattr(model.config, "sliding_window", None) or math.inf
    if not (reason := why_no_family(model)) and window >= encoder.max_length:
        wired = Pass(lambda model, batch: packed_scores(family_of(model), batch))
        passes.append(replace(wired, shares_prefixes=family_of(model).causal))
    if encoder.layout == "pair" or encoder.seq2seq:  # no token's state is shared between texts
        return passes, None
    if encoder.layout == "joined" and not hasattr(model, "score"):
        return passes, reason
    mixers = (module for module in model.get_decoder().modules() if isinstance(module, nn.Conv1d))
    if getattr(model, "_is_stateful", False) or any(mixers):
        return passes, "it has recurrent or convolutional layers"
    return [*passes, Pass(tree_scores, shares_prefixes=True)], reason


def _told(slow: Pass, reason: str | None) -> Pass:
    if reason:
        logger.warning("Running the model in plain batches, which is slower, since %s.", reason)
    return replace(slow, fallback_reason=reason)


def _cut(request: Request, length: int) -> dict[str, Any]:
    """For a model that reads fewer tokens than the trial has."""
    return {name: tokens[-length:] for name, tokens in request._asdict().items()}


@torch.inference_mode()
def _largest_logit(model: Any, request: Request) -> float:
    tokens = torch.tensor([request.tokens[-16:]], device=input_device(model))
    begun = {"decoder_input_ids": tokens} if model.config.is_encoder_decoder else {}
    return model(input_ids=tokens, **begun, use_cache=False).logits.abs().amax(-1).median().item()
