"""Run a known family layer by layer on packed tokens, for scoring, writing and training."""

from collections.abc import Sequence

import torch
from torch import Tensor

from namesake.models.local.encoding import Request
from namesake.models.local.families import Family, pick
from namesake.models.local.passes.attention import Cache, KeyValueCache, Weighting
from namesake.models.local.passes.packing import Pack, pack_apart

# Logits held at once, whatever the vocabulary: 128 MB in float32.
_MAX_LOGITS = 2**25


def packed_outputs(family: Family, pack: Pack, cache: KeyValueCache) -> Tensor:
    """Return the log-probabilities of the pack's targets, or else the head's outputs."""
    final = family.final(last_states(family, pack, cache))
    if pack.targets is None:
        return family.choice_scores(final).float().index_select(0, pack.outputs)
    return log_probabilities(family, final, pack.outputs, pack.targets)


def packed_logits(family: Family, pack: Pack, cache: Cache) -> Tensor:
    """Return a language model's logits at the rows that the pack reads."""
    final = family.final(last_states(family, pack, cache))
    return family.model.get_output_embeddings()(final).float()


def first_tokens(family: Family, requests: Sequence[Request]) -> Tensor:
    """Return an encoder's last hidden state at each request's first token, which heads read."""
    return last_states(family, pack_apart(requests, family.model.device), KeyValueCache())


def last_states(family: Family, pack: Pack, cache: Cache) -> Tensor:
    hidden, rotation = family.embed(pack.tokens, pack.positions, pack.segments)
    for index, layer in enumerate(family.layers):
        # Only the rows that a head reads need to go through the last layer.
        is_last = layer is family.layers[-1]
        rows, plan = (pack.read, pack.last) if is_last else (None, pack.inner)
        scale, dropout = family.attention_options(layer)
        weighting = Weighting(scale, dropout if layer.training else 0.0)
        heads = family.project(layer, hidden, rows, rotation)
        attended = cache.attend(heads, index, pack, plan, weighting)
        hidden = family.add_attention(layer, pick(hidden, rows), attended)
        hidden = family.add_mlp(layer, hidden, family.mlp(layer, hidden))
    return hidden


def log_probabilities(family: Family, final: Tensor, rows: Tensor, targets: Tensor) -> Tensor:
    """Return log p(targets[i] | final[rows[i]]), computed a slice of the vocabulary at a time."""
    head = family.model.get_output_embeddings()
    chosen = torch.empty(len(rows), device=final.device)
    totals = []
    step = max(1, min(_MAX_LOGITS // len(final), 4096 if final.is_cpu else len(head.weight)))
    for start in range(0, len(head.weight), step):
        words = slice(start, start + step)
        bias = None if head.bias is None else head.bias[words]
        logits = torch.nn.functional.linear(final, head.weight[words], bias).float()
        # Indexing by a boolean mask would make the host wait for the GPU, so clamp instead.
        here = logits[rows, (targets - start).clamp(0, logits.shape[1] - 1)]
        chosen = torch.where(targets >= start, here, chosen)
        totals.append(logits.logsumexp(dim=1))
    return chosen - torch.stack(totals).logsumexp(dim=0)[rows]
