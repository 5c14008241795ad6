"""Attention over packed tokens, and the cache of keys and values from one pack to the next."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from namesake.models.local.families import Heads
from namesake.models.local.passes.packing import AttentionPlan, Pack

_WIDE = 256  # a group of queries with this many keys is faster on its own than padded with others


class Weighting(NamedTuple):
    """How a layer turns the products of queries and keys into weights."""

    scale: float
    dropout: float = 0.0
    softcap: float | None = None  # bounds the attention logits
    sinks: Tensor | None = None  # one more logit for each head


class Cache(Protocol):
    """Holds the keys and values of the tokens that went through the model before a pack."""

    def attend(
        self, heads: Heads, layer: int, pack: Pack, plan: AttentionPlan, weighting: Weighting
    ) -> Tensor:
        """Return each query's attention output, and keep what later packs need of the heads."""
        ...


class KeyValueCache:
    """Each layer's keys and values of the text that the last pack ended in."""

    def __init__(self) -> None:
        self._layers: dict[int, list[Tensor]] = {}

    def attend(
        self, heads: Heads, layer: int, pack: Pack, plan: AttentionPlan, weighting: Weighting
    ) -> Tensor:
        return attend(self.extend(heads, layer, pack), plan, weighting)

    def extend(self, heads: Heads, layer: int, pack: Pack) -> Heads:
        """Put the cached keys and values before the pack's own, and cache the next pack's."""
        query, *states = heads
        if pack.kept:
            states = [torch.cat(pair) for pair in zip(self._layers[layer], states, strict=True)]
        if pack.keep is not None and len(pack.keep):
            self._layers[layer] = [s.index_select(0, pack.keep.to(s.device)) for s in states]
        return query, states[0], states[1]


def attend(heads: Heads, plan: AttentionPlan, weighting: Weighting) -> Tensor:
    """Return each token's attention output, with its heads side by side."""
    scale, dropout, softcap, sinks = weighting
    parts = []
    for queries, keys, allowed in _rectangles(plan):
        query, key, value = (
            states.index_select(0, rows.flatten()).unflatten(0, rows.shape).transpose(1, 2)
            for states, rows in zip(heads, (queries, keys, keys), strict=True)
        )
        repeats = query.shape[1] // key.shape[1]
        is_plain = softcap is None and sinks is None
        if is_plain and (free := _unmasked_keys(query, value, allowed, dropout)):
            attended = _attend_in_two_parts(query, key, value, allowed, free, scale)
        elif is_plain:
            if repeats > 1 and not query.is_cpu:
                # With a mask, a GPU has only its slowest kernel for grouped queries.
                key, value = (states.repeat_interleave(repeats, 1) for states in (key, value))
            is_grouped = query.shape[1] > key.shape[1]
            attended = scaled_dot_product_attention(
                query, key, value, allowed, dropout, scale=scale, enable_gqa=is_grouped
            )
        else:
            logits = (query @ key.repeat_interleave(repeats, 1).mT).float() * scale
            weights = attention_weights(logits, allowed, weighting)
            weights = torch.nn.functional.dropout(weights, dropout)
            attended = weights.to(value.dtype) @ value.repeat_interleave(repeats, 1)
        parts.append(attended.transpose(1, 2).flatten(2).flatten(0, 1))
    return (torch.cat(parts) if parts[1:] else parts[0]).index_select(0, plan.places)


def attention_weights(logits: Tensor, allowed: Tensor, weighting: Weighting) -> Tensor:
    """Return the weights for scaled logits, which are shaped [groups, heads, queries, keys]."""
    if (softcap := weighting.softcap) is not None:
        logits = torch.tanh(logits / softcap) * softcap
    logits = torch.where(allowed, logits, -torch.inf)
    if weighting.sinks is None:
        return logits.softmax(dim=-1)
    total = logits.logsumexp(dim=-1, keepdim=True)
    return (logits - torch.logaddexp(total, weighting.sinks.float()[:, None, None])).exp()


def _rectangles(plan: AttentionPlan) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    if max(plan.widths) < _WIDE or plan.queries.shape[1] == 1:
        yield plan.queries, plan.keys, plan.allowed
        return
    for group, width in enumerate(plan.widths):
        own = slice(group, group + 1)
        yield plan.queries[own], plan.keys[own, :width], plan.allowed[own, ..., :width]


def _unmasked_keys(query: Tensor, value: Tensor, allowed: Tensor, dropout: float) -> int:
    """Return how many leading keys can go without a mask, or 0 where that gains nothing.

    The last key that all queries see stays with the masked ones, so that no query there is left
    without a key.
    """
    is_usual = query.is_cpu and query.dtype == torch.float32 and query.shape[3] == value.shape[3]
    if not is_usual or query.requires_grad or value.requires_grad or dropout or len(query) > 1:
        return 0
    free = int(allowed[0, 0].all(dim=0).cumprod(dim=0).sum()) - 1
    return free if free >= 2 * _WIDE else 0


def _attend_in_two_parts(
    query: Tensor, key: Tensor, value: Tensor, allowed: Tensor, free: int, scale: float
) -> Tensor:
    """Mask only the last keys, since a CPU attends a third faster with no mask."""
    flash = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
    repeats = query.shape[1] // key.shape[1]
    folded = query.reshape(1, key.shape[1], -1, query.shape[3])
    early, early_total = flash(folded, key[:, :, :free], value[:, :, :free], scale=scale)
    last = (states[:, :, free:].repeat_interleave(repeats, 1) for states in (key, value))
    mask = torch.where(allowed[..., free:], 0.0, -torch.inf)
    late, late_total = flash(query, *last, attn_mask=mask, scale=scale)
    share = torch.sigmoid(late_total - early_total.reshape(late_total.shape))
    return torch.lerp(early.reshape(late.shape), late, share[..., None])
