"""A forward pass that visits every site, and the recorder that keeps each site's state."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from namesake.models.local.families import Family, first_position
from namesake.patching.forward.traces import Place, Trace, log_response, option_scores
from namesake.patching.pairs.runs import Pair

State = tuple[Tensor, ...]


class Scope(NamedTuple):
    allowed: Tensor  # [batch, query, key]
    rotation: State  # each [batch, row, ...]; empty unless the model is rotary
    queries: Tensor | None = None  # the rows that go through the layer; None for all


class VisitingPass(ABC):
    def __init__(self, family: Family, with_weights: bool) -> None:
        """`with_weights` visits attention weights too, which grow with the length squared."""
        self.family, self.with_weights = family, with_weights

    @abstractmethod
    def visit(self, place: Place, *state: Tensor) -> State:
        """Return the state with which the pass goes on. The batch may grow here."""

    @abstractmethod
    def scope(self, layer: int) -> Scope: ...

    def run(self, inputs: Tensor) -> Tensor:
        """Return the last layer's output, for inputs of [batch, row, field of Token]."""
        family, grid = self.family, inputs.shape[:2]

        def at_embedding(flat: Tensor) -> Tensor:
            (value,) = self.visit(("embedding", 0), flat.view(*grid, flat.shape[-1]))
            return value.reshape(flat.shape)

        tokens, positions, segments, _ = inputs.flatten(0, 1).unbind(dim=1)
        if not family.rotary:  # a table of position embeddings has no negative index
            positions = positions.clamp(min=-1 if first_position(family.config) else 0)
        with hooked(family.model.get_input_embeddings(), at_embedding):
            hidden, rotation = family.embed(tokens, positions, segments)
        self.visit(("rotation", 0), *(part.unflatten(0, grid) for part in rotation or ()))
        (hidden,) = self.visit(("input", 0), hidden.unflatten(0, grid))
        for index, layer in enumerate(family.layers):
            attended, hidden = self.visit(("head_output", index), *self._attend(index, hidden))
            hidden = family.add_attention(layer, hidden, attended.flatten(2))
            update, hidden = self.visit(("mlp", index), family.mlp(layer, hidden), hidden)
            (hidden,) = self.visit(("output", index), family.add_mlp(layer, hidden, update))
        return hidden

    def _attend(self, index: int, hidden: Tensor) -> State:
        """Return the heads' outputs as [batch, query, head, size], and the queries' states."""
        layer, (count, length) = self.family.layers[index], hidden.shape[:2]
        allowed, rotation, queries = self.scope(index)
        rows = None
        if queries is not None:
            rows = (length * torch.arange(count, device=hidden.device)[:, None] + queries).flatten()
        flat_rotation = tuple(part.flatten(0, 1) for part in rotation)
        query, *others = self.family.project(layer, hidden.flatten(0, 1), rows, flat_rotation)
        keys, values = self.visit(
            ("keys", index), *(part.unflatten(0, (count, length)) for part in others)
        )
        query = query.unflatten(0, allowed.shape[:2]).transpose(1, 2)
        scale, _ = self.family.attention_options(layer)
        heads, least = query.shape[1], torch.finfo(query.dtype).min
        hidden = hidden if queries is None else hidden[:, queries]
        if not self.with_weights:
            mask = query.new_zeros(allowed.shape).masked_fill_(~allowed, least)[:, None]
            attended = nn.functional.scaled_dot_product_attention(
                query, _by_head(keys, heads), _by_head(values, heads), mask, scale=scale
            )
            return attended.transpose(1, 2), hidden
        logits = query @ _by_head(keys, heads).transpose(2, 3) * scale
        weights = logits.masked_fill(~allowed[:, None], least).softmax(3).transpose(1, 2)
        weights, values, hidden = self.visit(("head", index), weights, values, hidden)
        return (weights.transpose(1, 2) @ _by_head(values, heads)).transpose(1, 2), hidden


class Recorder(VisitingPass):
    """Runs both inputs of several pairs as one batch, and keeps every state."""

    def __init__(self, family: Family, pairs: Sequence[Pair], with_weights: bool) -> None:
        super().__init__(family, with_weights)
        self.pairs = pairs
        self.states: dict[Place, State] = {}
        length = max(len(pair.rows) for pair in pairs)
        inputs = np.zeros((len(pairs), 2, length, 4), dtype=np.int64)
        sees = np.zeros((len(pairs), 1, length, length), dtype=bool)
        for index, pair in enumerate(pairs):
            own = slice(len(pair.rows))
            inputs[index, :, own], sees[index, 0, own, own] = pair.inputs, pair.sees
        allowed = sees & inputs[:, :, None, :, 3].astype(bool)
        self.inputs, self.allowed = (
            torch.from_numpy(array).flatten(0, 1).to(family.model.device)
            for array in (inputs, allowed)
        )

    def visit(self, place: Place, *state: Tensor) -> State:
        if place[0] == "embedding" and torch.is_grad_enabled():  # the weights may be frozen
            state = (state[0].detach().requires_grad_(),)
        self.states[place] = state
        return state

    def scope(self, layer: int) -> Scope:
        return Scope(self.allowed, self.states["rotation", 0])

    def traces(self, gradients: bool, absolute: bool) -> list[Trace]:
        with torch.set_grad_enabled(gradients):
            last = self.run(self.inputs).unflatten(0, (-1, 2))
            readings = [
                (pair.response, own[:, pair.response.rows])
                for pair, own in zip(self.pairs, last, strict=True)
            ]
            scores = option_scores(self.family, readings, absolute)
            slopes = {}
            if gradients:
                log_ys = map(log_response, (pair.response for pair in self.pairs), scores)
                places = [place for place in self.states if place[0] not in ("keys", "rotation")]
                values = [self.states[place][0] for place in places]
                found = torch.autograd.grad(torch.cat(list(log_ys)).sum(), values)
                slopes = dict(zip(places, found, strict=True))
        return [self._trace(index, own, slopes) for index, own in enumerate(scores)]

    def _trace(self, index: int, scores: Tensor, slopes: dict[Place, Tensor]) -> Trace:
        length = len(self.pairs[index].rows)

        def own(place: Place, tensor: Tensor, is_first: bool = True) -> Tensor:
            part = tensor.detach()[2 * index : 2 * index + 2, :length]
            return part[..., :length] if place[0] == "head" and is_first else part

        states = {
            place: tuple(own(place, tensor, order == 0) for order, tensor in enumerate(state))
            for place, state in self.states.items()
        }
        gradients = {place: own(place, slope) for place, slope in slopes.items()}
        return Trace(self.pairs[index], scores.detach(), states, gradients)


@contextmanager
def hooked(module: nn.Module, edit: Callable[[Tensor], Tensor]) -> Iterator[None]:
    """Pass the module's output, or the first of several, through `edit`."""

    def hook(_module: nn.Module, _inputs: Any, output: Any) -> Any:
        is_several = isinstance(output, tuple | list)
        return (edit(output[0]), *output[1:]) if is_several else edit(output)

    with module.register_forward_hook(hook):
        yield


def _by_head(states: Tensor, heads: int) -> Tensor:
    """Turn [batch, row, key head, size] into [batch, head, row, size], repeating shared keys."""
    states = states.transpose(1, 2)
    shared = heads // states.shape[1]
    return states if shared == 1 else states.repeat_interleave(shared, dim=1)
