"""Any decoder's own forward pass over packed tokens, with only its attention replaced."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface

from namesake.models.encoding import Request
from namesake.models.packed import attend
from namesake.models.packing import AttentionPlan, Pack, pack
from namesake.models.plain import input_device, summed_targets

_NAME = "namesake_tree"


class NoTree(Exception):
    """The model mixes tokens in a way that a tree of prefixes cannot follow."""


@dataclass
class _Run:
    packed: Pack
    calls: int = 0


_RUN: ContextVar[_Run] = ContextVar("tree")


def tree_scores(model: Any, requests: Sequence[Request]) -> Tensor:
    """One score a request: the log-probability of its targets, or else its head's output."""
    packed = pack(requests, True, input_device(model))
    if not requests[0].targets:
        hidden = _forward(model.base_model, packed).last_hidden_state[0]
        return model.score(hidden[packed.read.cpu()]).squeeze(-1).float()[packed.outputs.cpu()]
    logits = _forward(model, packed, logits_to_keep=packed.read).logits[0]
    if len(logits) != len(packed.read):  # it knows no logits_to_keep
        logits = logits[packed.read.cpu()]
    return summed_targets(logits, packed.outputs.tolist(), requests)


def _forward(model: Any, packed: Pack, **options: Any) -> Any:
    AttentionInterface.register(_NAME, _attention)
    AttentionMaskInterface.register(_NAME, _mask)
    config, run = model.config.get_text_config(), _Run(packed)
    usual, config._attn_implementation = config._attn_implementation, _NAME
    token = _RUN.set(run)
    try:
        output = model(
            input_ids=packed.tokens[None],
            position_ids=packed.positions[None],
            # With no mask, each step back in position would be read as the start of another text.
            attention_mask=torch.ones_like(packed.tokens)[None],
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
    packed = _RUN.get().packed
    plan, zero = packed.inner, packed.positions.new_zeros(())
    if mask_function(zero, zero, zero, zero + 1):
        raise NoTree("its tokens also see those after them")
    queries, keys = packed.positions[plan.queries], packed.positions[plan.keys]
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
    plan = run.packed.inner
    if attention_mask is None or attention_mask.shape != plan.allowed.shape:
        raise NoTree("it makes its own attention mask")
    parts = plan.queries, plan.keys, attention_mask, plan.places
    attended = attend(
        (query[0].transpose(0, 1), key[0].transpose(0, 1), value[0].transpose(0, 1)),
        AttentionPlan(*(part.to(query.device) for part in parts)),
        query.shape[-1] ** -0.5 if scaling is None else scaling,
        dropout,
        softcap,
        s_aux,
    )
    return attended.unflatten(-1, (query.shape[1], -1))[None], None
