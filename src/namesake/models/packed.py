"""The fast forward pass, over packed tokens. It serves scoring and training alike."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from namesake.models.encoding import Request
from namesake.models.families import Family, Heads, pick
from namesake.models.packing import AttentionPlan, Pack, pack

# Logits held at once, whatever the vocabulary: 128 MB in float32.
_MAX_LOGITS = 2**25


def packed_scores(family: Family, requests: Sequence[Request]) -> Tensor:
    """One score a request: the log-probability of its targets, or else its head's output."""
    packed = pack(requests, family.causal, family.model.device)
    final = _final_states(family, packed)
    if not requests[0].targets:
        return family.choice_scores(final).float().index_select(0, packed.outputs)
    targets = [token for request in requests for token in request.targets]
    each = log_probabilities(family, final, packed.outputs, packed.tokens.new_tensor(targets))
    lengths = torch.tensor([len(request.targets) for request in requests])
    return torch.segment_reduce(each.cpu().double(), "sum", lengths=lengths)


def _final_states(family: Family, packed: Pack) -> Tensor:
    hidden, rotation = family.embed(packed.tokens, packed.positions, packed.segments)
    for layer in family.layers:
        # Only the rows that a head reads need to go through the last layer.
        is_last = layer is family.layers[-1]
        rows, plan = (packed.read, packed.last) if is_last else (None, packed.inner)
        scale, dropout = family.attention_options(layer)
        heads = family.project(layer, hidden, rows, rotation)
        attended = attend(heads, plan, scale, dropout if layer.training else 0.0)
        hidden = family.finish(layer, pick(hidden, rows), attended)
    return family.final(hidden)


def attend(
    heads: Heads,
    plan: AttentionPlan,
    scale: float,
    dropout: float,
    softcap: float | None = None,
    sinks: Tensor | None = None,
) -> Tensor:
    """`softcap` bounds the attention logits, and `sinks` is one more logit for each head."""
    query, key, value = (
        states.index_select(0, rows.flatten()).unflatten(0, rows.shape).transpose(1, 2)
        for states, rows in zip(heads, (plan.queries, plan.keys, plan.keys), strict=True)
    )
    repeats = query.shape[1] // key.shape[1]
    if softcap is None and sinks is None:
        attended = scaled_dot_product_attention(
            query, key, value, plan.allowed, dropout, scale=scale, enable_gqa=repeats > 1
        )
    else:
        logits = (query @ key.repeat_interleave(repeats, 1).mT).float() * scale
        logits = logits if softcap is None else torch.tanh(logits / softcap) * softcap
        logits = logits.masked_fill(~plan.allowed, -torch.inf)
        total = logits.logsumexp(dim=-1, keepdim=True)
        total = total if sinks is None else torch.logaddexp(total, sinks.float()[:, None, None])
        weights = torch.nn.functional.dropout((logits - total).exp(), dropout)
        attended = weights.to(value.dtype) @ value.repeat_interleave(repeats, 1)
    return attended.transpose(1, 2).flatten(2).flatten(0, 1).index_select(0, plan.places)


def log_probabilities(family: Family, final: Tensor, rows: Tensor, targets: Tensor) -> Tensor:
    """log p(targets[i] | final[rows[i]]), a slice of the vocabulary at a time."""
    head = family.model.get_output_embeddings()
    chosen = torch.empty(len(rows), device=final.device)
    totals = []
    step = max(1, min(_MAX_LOGITS // len(final), 4096 if final.is_cpu else len(head.weight)))
    for start in range(0, len(head.weight), step):
        words = slice(start, start + step)
        bias = None if head.bias is None else head.bias[words]
        logits = torch.nn.functional.linear(final, head.weight[words], bias).float()
        here = (targets >= start) & (targets < start + step)
        chosen[here] = logits[rows[here], targets[here] - start]
        totals.append(logits.logsumexp(dim=1))
    return chosen - torch.stack(totals).logsumexp(dim=0)[rows]
