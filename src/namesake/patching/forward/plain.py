"""Patch by hooks on a model's own forward pass, with nothing reused.

This serves architectures that the fast pass does not know, checks that pass, and is the benchmark's
baseline. The model reads each text as it is, without the rows that only the other input has.
"""

import inspect
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from namesake.errors import NamesakeError
from namesake.models.local.families import first_position
from namesake.models.local.passes.plain import input_device, padding_token, without_cache
from namesake.patching.forward.edits import apply_edits, compile_edits
from namesake.patching.forward.hooks import find_hooks, weights_hooked
from namesake.patching.forward.traces import Place, Trace, log_response
from namesake.patching.mediators import Mediator, Patch, Shape
from namesake.patching.pairs.runs import ORIGINAL, Pair

Visit = Callable[[Place, Tensor, Tensor], Tensor]  # place, the text's rows, value
Forward = Callable[[dict[str, Tensor]], Tensor]


class _Text(NamedTuple):
    inputs: np.ndarray  # [row, field of Token]
    copies: int = 1
    gives_positions: bool = False  # if not, the model numbers the tokens itself


class PlainRunner:
    def __init__(
        self, model: Any, shape: Shape, known_family: bool, forward: Forward | None = None
    ) -> None:
        """`forward` gives the scores, if they are not the model's logits."""
        self.model, self.shape, self.known_family = model, shape, known_family
        self.forward = forward or (lambda inputs: model(**inputs, **without_cache(model)).logits)
        self.hooks, self.device = find_hooks(model, shape.heads, known_family), input_device(model)

    def trace(self, pair: Pair, gradients: bool, weights: bool = True) -> Trace:
        seen: list[tuple[int, Place, Tensor, Tensor]] = []

        def record(run: int, place: Place, rows: Tensor, value: Tensor) -> Tensor:
            if value.shape[:2] != (1, len(rows)):
                raise NamesakeError(f"the states of a {self._name} are not one for each token")
            if gradients and not value.requires_grad:
                value = value.detach().requires_grad_()
            seen.append((run, place, rows, value))
            return value.clone() if gradients else value  # a layer may write over its input

        places = list(self.hooks)
        if weights and self.known_family and pair.is_aligned:
            places += [("head", index) for index in range(self.shape.layers)]
        with torch.set_grad_enabled(gradients):
            runs = enumerate(map(_Text, pair.inputs))
            scores = torch.cat([self._scores(pair, t, places, partial(record, n)) for n, t in runs])
            total, values = log_response(pair.response, scores).sum(), [each[3] for each in seen]
            slopes = torch.autograd.grad(total, values, materialize_grads=True) if gradients else ()
        states: dict[Place, Tensor] = {}
        summed: dict[Place, Tensor] = {}
        for index, (run, place, rows, value) in enumerate(seen):
            spread = _on_all_rows(place, value.detach(), rows, len(pair.rows))
            blank = spread.new_zeros(2, *spread.shape)
            states.setdefault(place, blank)[run, rows] = spread[rows]
            if gradients:  # a row that several texts share moves them all
                slope = _on_all_rows(place, slopes[index], rows, len(pair.rows))
                summed.setdefault(place, blank.clone().zero_())[run] += slope
        return Trace(pair, scores.detach(), {at: (s,) for at, s in states.items()}, summed)

    def log_y(self, trace: Trace, patches: Sequence[Patch], into: int) -> np.ndarray:
        """Return log y under each patch. One that changes lengths or positions runs alone."""
        pair, found = trace.pair, np.zeros(len(patches))
        plain = [not any(_reshapes(pair, mediator) for mediator in patch) for patch in patches]
        for index in np.flatnonzero(np.logical_not(plain)).tolist():
            text, start = self._reshaped(pair, patches[index], into)
            found[index] = self._patched(trace, [patches[index]], into, text, start)[0]
        if batch := [patch for patch, is_plain in zip(patches, plain, strict=True) if is_plain]:
            found[plain] = self._patched(trace, batch, into, _Text(pair.inputs[into], len(batch)))
        return found

    @torch.no_grad()
    def obeys_positions(self, pair: Pair) -> bool:
        """Return whether position ids count. ALiBi and recurrent models go by order alone."""
        if "position_ids" not in inspect.signature(self.model.forward).parameters:
            return False
        inputs = pair.inputs[ORIGINAL]
        squeezed = np.column_stack([inputs[:, 0], inputs[:, 1] // 2, inputs[:, 2:]])
        texts = _Text(inputs), _Text(inputs, 1, True), _Text(squeezed, 1, True)
        own, given, other = (self._scores(pair, text, [], lambda *at: at[2]) for text in texts)
        return torch.allclose(own, given, atol=1e-4) and not torch.equal(given, other)

    @property
    def _name(self) -> str:
        return type(self.model).__name__

    @cached_property
    def _is_rotary(self) -> bool:
        has_module = any("Rotary" in type(each).__name__ for each in self.model.modules())
        return has_module or bool(getattr(self.model.config, "rotary_dim", None))

    def _reshaped(self, pair: Pair, patch: Patch, into: int) -> tuple[_Text, Place | None]:
        """Return the text that the model is to read, and the place where it takes whole states."""
        whole = [each for each in patch if _reshapes(pair, each) and each.is_whole_state]
        inputs, moves = pair.inputs[into].copy(), any(each.moves_tokens for each in patch)
        first = min(each.depth for each in patch if each.site != "position") if whole else None
        if any(each.depth != first for each in whole) or self.model.config.is_encoder_decoder:
            raise NamesakeError(
                f"pair {pair.id}: its inputs differ in length, so these whole layers of a "
                f"{self._name} cannot be patched; patch its neurons"
            )
        if not whole and not self.obeys_positions(pair):
            raise NamesakeError(f"the positions of a {self._name} cannot be patched")
        for mediator in whole:
            rows = pair.patched_rows(mediator)
            inputs[rows] = pair.inputs[1 - into, rows]
        inputs[:, 1] = pair.inputs[1 - into if moves else into, :, 1]
        # After a whole state, only a rotary model still asks where the tokens are.
        text = _Text(inputs, 1, not whole or (self._is_rotary and not pair.padded))
        return text, (whole[0].site, whole[0].layer) if whole else None

    @torch.no_grad()
    def _patched(
        self,
        trace: Trace,
        patches: Sequence[Patch],
        into: int,
        text: _Text,
        start: Place | None = None,
    ) -> np.ndarray:
        pair = trace.pair
        edits = compile_edits(pair, patches, self.shape, self.device)
        edits.pop(("position", 0), None)
        if absent := [site for site, layer in edits if (site, layer) not in trace.states]:
            raise NamesakeError(f"a {self._name} has no {absent[0]} site here")

        def patch(place: Place, rows: Tensor, value: Tensor) -> Tensor:
            own, donor = trace.states[place][0][[into, 1 - into]][:, rows]
            donor = donor[..., rows] if place[0] == "head" else donor
            return apply_edits(edits[place], own[None] if place == start else value, donor, rows)

        scores = self._scores(pair, text, list(edits), patch)
        return log_response(pair.response, scores).cpu().numpy()

    def _scores(self, pair: Pair, text: _Text, places: list[Place], visit: Visit) -> Tensor:
        response = pair.response
        is_read = text.inputs[:, 3] | pair.padded
        sequences = [tuple(row for row in rows if is_read[row]) for rows in pair.sequences]
        outputs = {rows: self._logits(pair, text, rows, places, visit) for rows in set(sequences)}
        if response.kind == "labels":
            return outputs[sequences[0]].double()
        if response.kind == "choices":
            return torch.cat([outputs[rows] for rows in sequences], dim=1).double()
        scores = []
        for rows, reads, targets in zip(sequences, response.reads, response.targets, strict=True):
            logits = outputs[rows][:, [rows.index(row) for row in reads]]
            each = logits.log_softmax(dim=2)[:, range(len(targets)), targets].double()
            scores.append(each.mean(dim=1) if response.per_token else each.sum(dim=1))
        return torch.stack(scores, dim=1)

    def _logits(
        self, pair: Pair, text: _Text, read: tuple[int, ...], places: list[Place], visit: Visit
    ) -> Tensor:
        model, rows = self.model, torch.tensor(read, device=self.device)
        fields = torch.from_numpy(text.inputs[list(read)]).to(self.device)
        tokens, positions, segments, present = fields.repeat(text.copies, 1, 1).unbind(dim=2)
        inputs = {"input_ids": tokens, "attention_mask": present}
        if segments.any():
            inputs["token_type_ids"] = segments
        if text.gives_positions:  # none may be negative, and to a rotary model only distances count
            if self._is_rotary:
                positions = positions - positions.min().clamp(max=0)
            first = first_position(model.config)
            inputs["position_ids"] = (positions + first).clamp(min=max(first - 1, 0))
        if self._name.endswith("ForMultipleChoice"):
            inputs = {name: value[:, None] for name, value in inputs.items()}

        def visited(place: Place, value: Tensor) -> Tensor:
            """Keep all states and edits on one device, wherever the model's layers are."""
            return visit(place, rows, value.to(self.device)).to(value.device)

        with ExitStack() as stack:
            for place in filter(self.hooks.__contains__, places):
                stack.enter_context(self.hooks[place].editing(partial(visited, place)))
            if heads := [layer for site, layer in places if site == "head"]:
                stack.enter_context(weights_hooked(model, heads, visited))
            stack.enter_context(padding_token(model, [text.inputs[read[-1], 0]]))
            return self.forward(inputs)


def _reshapes(pair: Pair, mediator: Mediator) -> bool:
    """Return whether patching the mediator changes the text's length or its positions."""
    if mediator.site == "position":
        return not pair.is_aligned
    return mediator.is_whole_state and not pair.shared[pair.patched_rows(mediator)].all()


def _on_all_rows(place: Place, value: Tensor, rows: Tensor, length: int) -> Tensor:
    """Spread one text's values over all of the pair's rows, dropping the batch dimension."""
    value = value[0]
    for dim in (0, 2) if place[0] == "head" else (0,):  # attention weights have rows as keys too
        shape = [*value.shape[:dim], length, *value.shape[dim + 1 :]]
        value = value.new_zeros(shape).index_copy_(dim, rows, value)
    return value
