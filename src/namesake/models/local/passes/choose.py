"""The ways to run a model on a batch, and the check that picks the fastest that is right."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.models.local.encoding import Encoder, Request
from namesake.models.local.families import family_of, why_no_family
from namesake.models.local.passes.attention import Kept
from namesake.models.local.passes.packed import first_tokens, last_states, packed_outputs
from namesake.models.local.passes.packing import Pack, PrefixTree, pack_apart, padded_batches
from namesake.models.local.passes.plain import input_device, padded_scores, plain_scores
from namesake.models.local.passes.any_decoder import NoTree, rope_switch, tree_outputs
from namesake.models.local.running import Reach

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
    run: Callable[..., Tensor]  # of a model and a batch, or of a model, a pack and its kept keys
    shares_prefixes: bool = False
    pads: bool = True  # false where padding would move the scores
    fallback_reason: str | None = None  # why it is not the fast path

    def __call__(
        self, model: Any, requests: Sequence[Request], budget: int | None = None, reach: Reach = int
    ) -> Tensor:
        """The requests' scores, in their order. With no `budget`, a batch has any size."""
        switch = rope_switch(model)
        # Requests that would move each other's scores never share a batch.
        kinds = [len(r.tokens) > switch if self.pads else len(r.tokens) for r in requests]
        order = sorted(range(len(requests)), key=kinds.__getitem__)
        done, scores = 0, []
        for _, places in groupby(order, kinds.__getitem__):
            part = [requests[place] for place in places]

            def within(share: float, done: int = done, count: int = len(part)) -> None:
                reach((done + share * count) / len(requests))

            method = self._shared if self.shares_prefixes else self._batched
            scores.append(method(model, part, budget, within))
            done += len(part)
        return torch.cat(scores)[np.argsort(order)] if scores[1:] else scores[0]

    def _shared(
        self, model: Any, requests: list[Request], budget: int | None, reach: Reach
    ) -> Tensor:
        tree, kept, done, found = PrefixTree(requests), Kept(), 0, []
        most_read = _most_read(model) if budget and self.run is tree_outputs else None
        for pack in tree.packs(input_device(model), budget, most_read):
            found.append(self.run(model, pack, kept))
            reach((done := done + len(pack.tokens)) / len(tree.tokens))
        each = torch.cat(found)[tree.places]
        if not requests[0].targets:
            return each
        return torch.segment_reduce(each.cpu().double(), "sum", lengths=torch.tensor(tree.lengths))

    def _batched(
        self, model: Any, requests: list[Request], budget: int | None, reach: Reach
    ) -> Tensor:
        if not budget:
            return self.run(model, requests)
        batches = list(padded_batches(requests, budget, _most_read(model)))
        places = {request: place for place, request in enumerate(chain.from_iterable(batches))}
        found = []
        for batch in batches:
            found.append(self.run(model, batch))
            reach((places[batch[-1]] + 1) / len(places))
        return torch.cat(found)[[places[request] for request in requests]]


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


def before_head(checked: Pass) -> Pass | None:
    """The same pass, giving the states that the head reads. Only the layer-by-layer one can."""
    if checked.run not in (_wired, _wired_apart):
        return None
    return replace(checked, run=_states if checked.shares_prefixes else _states_apart)


def trial_requests(encoder: Encoder) -> list[Request]:
    encoded = replace(encoder, chat=False).encode(_TRIAL)
    return [r._replace(**_cut(r, encoder.max_length)) for item in encoded for r in item]


def allowed_error(model: Any, request: Request, score: float, mixed: bool = False) -> float:
    """How far rounding alone may put two right passes apart. It grows with the logits' size."""
    rounding, dtype = 0.0, torch.bfloat16 if mixed else model.dtype
    if dtype.itemsize < 4:
        scale = max(_largest_logit(model, request) if request.targets else 0, _SMALLEST_SCALE)
        rounding = 2 * torch.finfo(dtype).eps * scale * max(len(request.targets), 1) ** 0.5
    return _TOLERANCE + 1e-4 * abs(score) + rounding


def check_score(model: Any, encoder: Encoder, request: Request, score: float, mixed: bool) -> None:
    """Guard against what the trial's short texts cannot show. One score is noisier than a mean."""
    expected = padded_scores(model, encoder, [request]).item()
    if abs(score - expected) > 3 * allowed_error(model, request, expected, mixed):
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
        is_causal = family_of(model).causal
        passes.append(Pass(_wired if is_causal else _wired_apart, shares_prefixes=is_causal))
    if encoder.layout == "pair" or encoder.seq2seq:  # no token's state is shared between texts
        return passes, None
    if encoder.layout == "joined" and not hasattr(model, "score"):
        return passes, reason
    mixers = (module for module in model.get_decoder().modules() if isinstance(module, nn.Conv1d))
    if getattr(model, "_is_stateful", False) or any(mixers):
        return passes, "it has recurrent or convolutional layers"
    return [*passes, Pass(tree_outputs, shares_prefixes=True)], reason


def _wired(model: Any, pack: Pack, kept: Kept) -> Tensor:
    return packed_outputs(family_of(model), pack, kept)


def _wired_apart(model: Any, requests: Sequence[Request]) -> Tensor:
    return _wired(model, pack_apart(requests, model.device), Kept())


def _states(model: Any, pack: Pack, kept: Kept) -> Tensor:
    return last_states(family_of(model), pack, kept)[pack.outputs]


def _states_apart(model: Any, requests: Sequence[Request]) -> Tensor:
    return first_tokens(family_of(model), requests)


def _most_read(model: Any) -> int:
    return _MAX_LOGITS // getattr(model.config.get_text_config(), "vocab_size", 1)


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
