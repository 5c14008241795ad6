"""Any decoder's own forward pass over packed tokens, with only its attention replaced."""

import math
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad
from transformers import AttentionInterface, AttentionMaskInterface

from namesake.models.local.passes.attention import Kept, attend
from namesake.models.local.passes.packing import AttentionPlan, Pack

_NAME = "namesake_tree"


class NoTree(Exception):
    """The model mixes tokens in a way that a tree of prefixes cannot follow."""


@dataclass
class _Run:
    pack: Pack
    kept: Kept
    calls: int = 0


_RUN: ContextVar[_Run] = ContextVar("tree")


def tree_outputs(model: Any, pack: Pack, kept: Kept) -> Tensor:
    """The values that the pack wants: its targets' log-probabilities, or else the head's output."""
    if pack.targets is None:
        hidden = _forward(model.base_model, pack, kept).last_hidden_state[0]
        scores = model.score(hidden[pack.read.to(hidden.device)]).squeeze(-1).float()
        return scores[pack.outputs.to(scores.device)]
    logits = _forward(model, pack, kept, logits_to_keep=pack.read).logits[0].float()
    read, rows, targets = (t.to(logits.device) for t in (pack.read, pack.outputs, pack.targets))
    logits = logits if len(logits) == len(read) else logits[read]  # it may know no logits_to_keep
    return logits[rows, targets] - logits.logsumexp(dim=1)[rows]


def rope_switch(model: Any) -> float:
    """The length of its longest text at which a batch gets other position encodings, as in Phi."""
    rope = getattr(model.config.get_text_config(), "rope_parameters", None) or {}
    is_switched = rope.get("rope_type") == "longrope"
    return rope["original_max_position_embeddings"] if is_switched else math.inf


def _forward(model: Any, pack: Pack, kept: Kept, **options: Any) -> Any:
    AttentionInterface.register(_NAME, _attention)
    AttentionMaskInterface.register(_NAME, _mask)
    config, run = model.config.get_text_config(), _Run(pack, kept)
    tokens, positions = pack.tokens, pack.positions
    if pack.longest > rope_switch(model):  # one idle token tells the model how long the text is
        tokens, positions = pad(tokens, (0, 1)), pad(positions, (0, 1), value=pack.longest - 1)
    usual, config._attn_implementation = config._attn_implementation, _NAME
    token = _RUN.set(run)
    try:
        output = model(
            input_ids=tokens[None],
            position_ids=positions[None],
            # With no mask, each step back in position would be read as the start of another text.
            attention_mask=torch.ones_like(tokens)[None],
            use_cache=False,
            **options,
        )
    finally:
        _RUN.reset(token)
        config._attn_implementation = usual
    if run.calls < config.num_hidden_layers:
        raise NoTree(f"{run.calls} of its {config.num_hidden_layers} layers use standard attention")
    return output


def _mask(*, mask_function: Callable[..., Tensor], **_: Any) -> Tensor:
    """The model's own rule, such as a sliding window, applied to positions in each text."""
    pack = _RUN.get().pack
    plan, zero = pack.inner, pack.positions.new_zeros(())
    if mask_function(zero, zero, zero, zero + 1):
        raise NoTree("its tokens also see those after them")
    keys = torch.cat([torch.arange(pack.kept, device=zero.device), pack.positions])[plan.keys]
    queries = pack.positions[plan.queries]
    return plan.allowed & mask_function(zero, zero, queries[:, None, :, None], keys[:, None, None])


def _attention(
    _module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    dropout: float = 0.0,
    scaling: float | None = None,
    softcap: float | None = None,
    s_aux: Tensor | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    run = _RUN.get()
    run.calls += 1
    plan, count = run.pack.inner, len(run.pack.tokens)
    if attention_mask is None or attention_mask.shape != plan.allowed.shape:
        raise NoTree("it makes its own attention mask")
    queries, keys, allowed, places = (
        part.to(query.device) for part in (plan.queries, plan.keys, attention_mask, plan.places)
    )
    own = [states[0, :, :count].transpose(0, 1) for states in (query, key, value)]
    attended = attend(
        run.kept.before((own[0], own[1], own[2]), run.calls, run.pack),
        AttentionPlan(queries, keys, allowed, places, plan.widths),
        query.shape[-1] ** -0.5 if scaling is None else scaling,
        dropout,
        softcap,
        s_aux,
    )
    if idle := query.shape[2] - count:
        attended = pad(attended, (0, 0, 0, idle))
    return attended.unflatten(-1, (query.shape[1], -1))[None], None
