"""Pick the fastest forward pass that gives a model's own scores, and run it in batches."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from namesake.items.item import Item
from namesake.models.local.encoding import Encoder, Request
from namesake.models.local.families import family_of, is_encoder, why_no_family
from namesake.models.local.passes.any_decoder import (
    CannotSharePrefixes,
    decoder_outputs,
    rope_switch,
)
from namesake.models.local.passes.attention import KeyValueCache
from namesake.models.local.passes.checking import rounding_limit
from namesake.models.local.passes.packed import first_tokens, last_states, packed_outputs
from namesake.models.local.passes.packing import Pack, PrefixTree, pack_apart, padded_batches
from namesake.models.local.passes.plain import (
    head_outputs,
    input_device,
    most_read,
    padded_scores,
    plain_scores,
)
from namesake.models.local.running import Reach

logger = logging.getLogger(__name__)

# Like an audit's texts, these share a start, then diverge, and differ in length.
_TRIAL = [
    Item("trial", f"On Monday {name} lost a key.", question, ("a key", "go home now"))
    for name, question in (("Mary", "What?"), ("Robin James", "What will Robin do next?"))
]


@dataclass(frozen=True)
class Pass:
    """One way to run a model on requests."""

    # It takes a model and requests or, with `shares_prefixes`, a model, a pack and a KeyValueCache.
    run: Callable[..., Tensor]
    shares_prefixes: bool = False
    pads: bool = True  # false where padding would move the scores
    fallback_reason: str | None = None  # why it is not the fast path

    def __call__(
        self, model: Any, requests: Sequence[Request], budget: int | None = None, reach: Reach = int
    ) -> Tensor:
        """Return the requests' scores, in their order. `budget` limits a batch's tokens."""
        switch = rope_switch(model)
        # Requests that would move each other's scores never share a batch.
        kinds = [len(r.tokens) > switch if self.pads else len(r.tokens) for r in requests]
        order = sorted(range(len(requests)), key=kinds.__getitem__)
        done, scores = 0, []
        for _, places in groupby(order, kinds.__getitem__):
            part = [requests[place] for place in places]

            def within(share: float, done: int = done, count: int = len(part)) -> None:
                reach((done + share * count) / len(requests))

            method = self._run_packs if self.shares_prefixes else self._run_batches
            scores.append(method(model, part, budget, within))
            done += len(part)
        return torch.cat(scores)[np.argsort(order)] if scores[1:] else scores[0]

    def _run_packs(
        self, model: Any, requests: list[Request], budget: int | None, reach: Reach
    ) -> Tensor:
        tree, cache, done, found = PrefixTree(requests), KeyValueCache(), 0, []
        reads = most_read(model) if budget and self.run is decoder_outputs else None
        for pack in tree.packs(input_device(model), budget, reads):
            found.append(self.run(model, pack, cache))
            reach((done := done + len(pack.tokens)) / len(tree.tokens))
        each = torch.cat(found)[tree.places]
        if not requests[0].targets:
            return each
        return torch.segment_reduce(each.cpu().double(), "sum", lengths=torch.tensor(tree.lengths))

    def _run_batches(
        self, model: Any, requests: list[Request], budget: int | None, reach: Reach
    ) -> Tensor:
        if not budget:
            return self.run(model, requests)
        batches = list(padded_batches(requests, budget, most_read(model)))
        places = {request: place for place, request in enumerate(chain.from_iterable(batches))}
        found = []
        for batch in batches:
            found.append(self.run(model, batch))
            reach((places[batch[-1]] + 1) / len(places))
        return torch.cat(found)[[places[request] for request in requests]]


P = TypeVar("P", bound=Pass)


def choose_pass(model: Any, encoder: Encoder) -> Pass:
    """Return the fastest pass that gives each choice the score that the stock model gives it."""
    fast, reason = fast_passes(model, encoder)
    padded = Pass(lambda model, batch: padded_scores(model, encoder, batch), fallback_reason=reason)
    return first_that_agrees(
        model, encoder, fast, padded, lambda one: plain_scores(model, encoder, [one])[0]
    )


def choose_classifier_pass(model: Any, encoder: Encoder) -> Pass:
    """Return the fastest pass that gives a sequence classifier's own [requests, labels] logits."""
    heads = ("ForSequenceClassification",)
    is_known = is_encoder(model.config) and not why_no_family(model, heads)
    fast = [Pass(_family_labels)] if is_known else []
    return first_that_agrees(
        model, encoder, fast, Pass(head_outputs), lambda one: head_outputs(model, [one])[0].tolist()
    )


@torch.inference_mode()
def first_that_agrees(
    model: Any, encoder: Encoder, fast: list[P], padded: P, alone: Callable[[Request], Any]
) -> P:
    """Return the first pass that gives some texts in one batch what `alone` gives each of them.

    If even padding moves the scores, as in FNet, only texts of one length share a batch.
    """
    trial, reason = _trial_requests(encoder), padded.fallback_reason
    expected = np.array([alone(request) for request in trial])
    pairs = zip(trial, expected, strict=True)
    limit = np.mean([rounding_limit(model, one, np.abs(score).max()) for one, score in pairs])
    for candidate in [*fast, padded]:
        try:
            error = np.abs(candidate(model, trial).cpu().numpy() - expected).mean()
        except Exception as failure:  # a layer that meets an unusual mask may raise anything
            if candidate is padded:
                raise
            is_known = isinstance(failure, CannotSharePrefixes)
            reason = str(failure) if is_known else f"the fast path fails on it ({failure!r:.100})"
            continue
        if not error > limit:  # scores that are not finite get their own error later
            return fall_back(padded, reason) if candidate is padded else candidate
        what = "padding" if candidate is padded else "the fast path"
        reason = f"{what} moves its scores by {error:.2g}"
    return fall_back(replace(padded, pads=False), reason)


def before_head(checked: Pass) -> Pass | None:
    """Return a pass that gives the states that the head reads, if the model's family is known."""
    if checked.run not in (_family_scores, _family_scores_apart):
        return None
    return replace(checked, run=_states if checked.shares_prefixes else _states_apart)


def _trial_requests(encoder: Encoder) -> list[Request]:
    """Encode the trial's texts, keeping only their ends for a model that reads few tokens."""
    requests = chain.from_iterable(replace(encoder, chat=False).encode(_TRIAL))
    return [Request(*(part[-encoder.max_length :] for part in request)) for request in requests]


def fast_passes(model: Any, encoder: Encoder) -> tuple[list[Pass], str | None]:
    """Return the fast passes that suit this model, and the reason if there is none."""
    passes = []
    window = getattr(model.config, "sliding_window", None) or math.inf
    if not (reason := why_no_family(model)) and window >= encoder.max_length:
        is_causal = family_of(model).causal
        run = _family_scores if is_causal else _family_scores_apart
        passes.append(Pass(run, shares_prefixes=is_causal))
    if encoder.layout == "pair" or encoder.seq2seq:  # no token's state is shared between texts
        return passes, None
    if encoder.layout == "joined" and not hasattr(model, "score"):
        return passes, reason
    mixers = (module for module in model.get_decoder().modules() if isinstance(module, nn.Conv1d))
    if getattr(model, "_is_stateful", False) or any(mixers):
        return passes, "it has recurrent or convolutional layers"
    return [*passes, Pass(decoder_outputs, shares_prefixes=True)], reason


def _family_scores(model: Any, pack: Pack, cache: KeyValueCache) -> Tensor:
    return packed_outputs(family_of(model), pack, cache)


def _family_scores_apart(model: Any, requests: Sequence[Request]) -> Tensor:
    return _family_scores(model, pack_apart(requests, model.device), KeyValueCache())


def _states(model: Any, pack: Pack, cache: KeyValueCache) -> Tensor:
    return last_states(family_of(model), pack, cache)[pack.outputs]


def _states_apart(model: Any, requests: Sequence[Request]) -> Tensor:
    return first_tokens(family_of(model), requests)


def _family_labels(model: Any, requests: Sequence[Request]) -> Tensor:
    return family_of(model).label_logits(_states_apart(model, requests)).float()


def fall_back(slow: P, reason: str | None) -> P:
    if reason:
        logger.warning("Running the model in plain batches, which is slower, since %s.", reason)
    return replace(slow, fallback_reason=reason)
