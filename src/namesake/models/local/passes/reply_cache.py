"""The keys and values of texts that grow by a token at a time, with their common start held once.

The start that all the texts of a batch share is its trunk, and the rest of each is its branch.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from namesake.models.local.families import Heads
from namesake.models.local.passes.attention import KeyValueCache, Weighting, attention_weights
from namesake.models.local.passes.packing import AttentionPlan, Pack
from namesake.models.local.word_cache import Tokens

States = dict[int, list[Tensor]]  # each layer's keys and values


@dataclass(frozen=True)
class Trunk:
    tokens: Tokens
    states: States  # shaped [heads, tokens, size]


class TreeCache(KeyValueCache):
    """Keeps the keys and values of every node of a prefix tree, while its packs are run."""

    def __init__(self, earlier: Trunk, known: int) -> None:
        """The tree's first `known` nodes are those of an earlier trunk, and are not run again."""
        super().__init__()
        self._parts: defaultdict[int, list[list[Tensor]]] = defaultdict(list)
        for layer, states in earlier.states.items():
            self._layers[layer] = [each[:, :known].transpose(0, 1) for each in states]
            self._parts[layer].append(self._layers[layer])

    def extend(self, heads: Heads, layer: int, pack: Pack) -> Heads:
        # A view would keep alive all that it was cut from, such as GPT-2's queries.
        self._parts[layer].append([each.contiguous() for each in heads[1:]])
        return super().extend(heads, layer, pack)

    def split(self, trunk: Tokens, paths: Sequence[np.ndarray], width: int) -> "ReplyCache":
        """Move the nodes into a cache with a row for each path, and room for `width` tokens."""
        nodes = torch.zeros(len(paths), width, dtype=torch.long)
        for row, path in enumerate(paths):
            nodes[row, : len(path) - len(trunk)] = torch.from_numpy(path[len(trunk) :])
        shared, branches = {}, {}
        while self._parts:  # a layer at a time, so that the nodes are never all held twice
            layer, parts = self._parts.popitem()
            whole = [torch.cat(each) for each in zip(*parts, strict=True)]
            shared[layer] = [
                each[: len(trunk)].clone().transpose(0, 1).contiguous() for each in whole
            ]
            branches[layer] = [each[nodes].transpose(1, 2).contiguous() for each in whole]
        return ReplyCache(Trunk(trunk, shared), branches, width)


class ReplyCache:
    """Attends for packs that have one new token in each row, as `pack_step` makes them.

    A branch's places after its last token hold stale numbers, which the pack's mask hides.
    """

    def __init__(self, trunk: Trunk, branches: States, width: int) -> None:
        self.trunk, self.width = trunk, width
        self._branches = branches  # shaped [rows, heads, width, size]

    def attend(
        self, heads: Heads, layer: int, pack: Pack, plan: AttentionPlan, weighting: Weighting
    ) -> Tensor:
        query, start, count = heads[0], len(self.trunk.tokens), len(pack.tokens)
        rows, places = plan.places, pack.positions.to(query.device) - start
        for held, new in zip(self._branches[layer], heads[1:], strict=True):
            held[rows, :, places] = new
        # Attention logits can be too large for 16 bits, so the products are in float32.
        keys, values = (h[:count, :, : pack.longest - start].float() for h in self._branches[layer])
        trunk_keys, trunk_values = (each.float() for each in self.trunk.states[layer])
        # The queries that share a head of keys are the rows of one product.
        grouped = (query.float() * weighting.scale).unflatten(1, (keys.shape[1], -1))
        own = (keys @ grouped.mT).mT  # faster on a CPU than with the few queries first
        logits = torch.cat([_times_trunk(grouped, trunk_keys.mT), own], dim=-1)
        weights = attention_weights(logits.flatten(1, 2)[:, :, None], plan.allowed, weighting)
        weights = weights.view(logits.shape)
        attended = weights[..., start:] @ values + _times_trunk(weights[..., :start], trunk_values)
        return attended.flatten(1).to(query.dtype)

    def keep(self, rows: Sequence[int]) -> list[int]:
        """Keep only these rows, and return them in their new order.

        The last rows move into the gaps, so that the others need no copying.
        """
        staying, moving = set(rows), iter(row for row in rows if row >= len(rows))
        order = [place if place in staying else next(moving) for place in range(len(rows))]
        for place, row in enumerate(order):
            if place != row:
                for states in self._branches.values():
                    for each in states:
                        each[place] = each[row]
        return order

    def widen(self, rows: int, width: int) -> None:
        """Make room for `width` tokens in each of the first rows, and free the other rows."""
        for layer, states in self._branches.items():
            self._branches[layer] = [pad(s[:rows], (0, 0, 0, width - self.width)) for s in states]
        self.width = width


def _times_trunk(rows: Tensor, trunk: Tensor) -> Tensor:
    """Multiply [rows, heads, group, a] by [heads, a, b], reading the trunk once for all rows."""
    product = rows.transpose(0, 1).flatten(1, 2) @ trunk
    return product.unflatten(1, (len(rows), -1)).transpose(0, 1)
