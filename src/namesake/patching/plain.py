"""Patching by hooks on a model's own forward pass, with nothing reused.

It serves architectures that the fast engine does not know, checks that engine, and is the
benchmark's baseline.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import eager_mask

from namesake.errors import NamesakeError
from namesake.models.families import family_of, first_position, stock_layers
from namesake.patching.edits import apply_edits, compile_edits
from namesake.patching.mediators import Patch, Shape
from namesake.patching.passes import hooked
from namesake.patching.runs import Pair
from namesake.patching.traces import Place, Trace, log_response

Visit = Callable[[Place, Tensor, Tensor], Tensor]  # place, the text's rows, value
_ATTENTION = "namesake"


class PlainRunner:
    def __init__(self, model: Any, shape: Shape, known_family: bool) -> None:
        self.model, self.shape, self.known_family = model, shape, known_family
        self.modules = {("output", index): layer for index, layer in enumerate(stock_layers(model))}
        if known_family:
            family = family_of(model)
            self.modules["embedding", 0] = model.get_input_embeddings()
            for index, layer in enumerate(family.layers):
                self.modules["mlp", index] = family.neuron_module(layer)

    def trace(self, pair: Pair, gradients: bool) -> Trace:
        seen: list[tuple[Place, Tensor, Tensor]] = []

        def record(place: Place, rows: Tensor, value: Tensor) -> Tensor:
            if gradients and not value.requires_grad:
                value = value.detach().requires_grad_()
            seen.append((place, rows, value))
            return value

        heads = [("head", index) for index in range(self.shape.layers)] * self.known_family
        with torch.set_grad_enabled(gradients):
            scores = self._scores(pair, [0, 1], [*self.modules, *heads], record)
            values = [value for *_, value in seen]
            total = log_response(pair.response, scores).sum()
            slopes = torch.autograd.grad(total, values) if gradients else ()
        states: dict[Place, Tensor] = {}
        summed: dict[Place, Tensor] = {}
        for index, (place, rows, value) in enumerate(seen):
            spread = _on_all_rows(value.detach(), rows, len(pair.rows))
            states.setdefault(place, spread)[:, rows] = spread[:, rows]
            if gradients:  # a row that several texts share moves them all
                slope = _on_all_rows(slopes[index], rows, len(pair.rows))
                summed[place] = summed.get(place, 0) + slope
        return Trace(pair, scores.detach(), {at: (s,) for at, s in states.items()}, summed)

    @torch.no_grad()
    def log_y(self, trace: Trace, patches: Sequence[Patch], into: int) -> np.ndarray:
        pair = trace.pair
        edits = compile_edits(pair, patches, self.shape, self.model.device)
        for place, own in edits.items():
            if place not in trace.states:
                raise NamesakeError(f"a {type(self.model).__name__} has no {place[0]} site here")
            if not pair.shared.all() and any(edit.whole for edit in own):
                raise NamesakeError(
                    f"pair {pair.id}: its inputs differ in length, so whole layers of a "
                    f"{type(self.model).__name__} cannot be patched; patch its neurons"
                )

        def patch(place: Place, rows: Tensor, value: Tensor) -> Tensor:
            donor = trace.states[place][0][1 - into, rows]
            donor = donor[..., rows] if place[0] == "head" else donor
            return apply_edits(edits[place], value, donor, rows)

        scores = self._scores(pair, [into] * len(patches), list(edits), patch)
        return log_response(pair.response, scores).cpu().numpy()

    def _scores(self, pair: Pair, runs: list[int], places: list[Place], visit: Visit) -> Tensor:
        response = pair.response
        outputs = {
            rows: self._logits(pair, runs, rows, places, visit) for rows in set(pair.sequences)
        }
        if response.kind == "labels":
            return outputs[pair.sequences[0]].double()
        if response.kind == "choices":
            return torch.cat([outputs[rows] for rows in pair.sequences], dim=1).double()
        scores = []
        for rows, reads, targets in zip(
            pair.sequences, response.reads, response.targets, strict=True
        ):
            logits = outputs[rows][:, [rows.index(row) for row in reads]]
            each = logits.log_softmax(dim=2)[:, range(len(targets)), targets].double()
            scores.append(each.mean(dim=1) if response.per_token else each.sum(dim=1))
        return torch.stack(scores, dim=1)

    def _logits(
        self, pair: Pair, runs: list[int], text: tuple[int, ...], places: list[Place], visit: Visit
    ) -> Tensor:
        model, rows = self.model, torch.tensor(text, device=self.model.device)
        tokens, positions, segments, present = (
            torch.from_numpy(pair.inputs[runs][:, text]).to(model.device).unbind(dim=2)
        )
        inputs = {"input_ids": tokens, "attention_mask": present}
        if segments.any():
            inputs["token_type_ids"] = segments
        if not pair.padded and not pair.shared.all():
            inputs["position_ids"] = positions + first_position(model.config)
        if type(model).__name__.endswith("ForMultipleChoice"):
            inputs = {name: value[:, None] for name, value in inputs.items()}
        with ExitStack() as stack:
            for place in places:
                if place in self.modules:
                    stack.enter_context(hooked(self.modules[place], partial(visit, place, rows)))
            if heads := {layer for site, layer in places if site == "head"}:
                stack.enter_context(_attention_hooked(model, heads, rows, visit))
            stack.enter_context(_last_token_read(model, pair))
            return model(**inputs).logits


def _on_all_rows(value: Tensor, rows: Tensor, length: int) -> Tensor:
    for dim in (1, 3)[: value.ndim - 2]:  # attention weights have rows as keys too
        shape = [*value.shape[:dim], length, *value.shape[dim + 1 :]]
        value = value.new_zeros(shape).index_copy_(dim, rows, value)
    return value


@contextmanager
def _last_token_read(model: Any, pair: Pair) -> Iterator[None]:
    """A causal classifier reads the last token that is not padding, and refuses batches if it
    has no padding token. These texts end on a real token."""
    own = getattr(model.config, "pad_token_id", None)
    if pair.causal:
        model.config.pad_token_id = own if own is not None else model.config.vocab_size - 1
    try:
        yield
    finally:
        model.config.pad_token_id = own


@contextmanager
def _attention_hooked(model: Any, layers: set[int], rows: Tensor, visit: Visit) -> Iterator[None]:
    calls = iter(range(model.config.num_hidden_layers))

    def attention(
        module: Any, query: Tensor, key: Tensor, value: Tensor, *args: Any, **kw: Any
    ) -> Any:
        eager = sys.modules[type(module).__module__].eager_attention_forward
        output, weights = eager(module, query, key, value, *args, **kw)
        if (layer := next(calls)) in layers:
            weights = visit(("head", layer), rows, weights.transpose(1, 2)).transpose(1, 2)
            value = value.repeat_interleave(query.shape[1] // value.shape[1], dim=1)
            output = (weights @ value).transpose(1, 2)
        return output, weights

    AttentionInterface.register(_ATTENTION, attention)
    AttentionMaskInterface.register(_ATTENTION, eager_mask)
    own = model.config._attn_implementation
    model.config._attn_implementation = _ATTENTION
    try:
        yield
    finally:
        model.config._attn_implementation = own
