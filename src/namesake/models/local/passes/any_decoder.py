"""Run any decoder's own forward pass on packed tokens, replacing only its attention."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad
from transformers import AttentionInterface, AttentionMaskInterface

from namesake.models.local.passes.attention import Cache, Weighting
from namesake.models.local.passes.packing import AttentionPlan, Pack


class CannotSharePrefixes(Exception):
    """The model mixes tokens in a way that a tree of prefixes cannot follow."""


@dataclass
class _Run:
    pack: Pack
    cache: Cache
    calls: int = 0


_RUN: ContextVar[_Run] = ContextVar("tree")


def decoder_outputs(model: Any, pack: Pack, cache: Cache) -> Tensor:
    """Return the log-probabilities of the pack's targets, or else the head's outputs."""
    if pack.targets is None:
        hidden = _forward(model.base_model, pack, cache).last_hidden_state[0]
        scores = model.score(hidden[pack.read.to(hidden.device)]).squeeze(-1).float()
        return scores[pack.outputs.to(scores.device)]
    logits = decoder_logits(model, pack, cache)
    rows, targets = pack.outputs.to(logits.device), pack.targets.to(logits.device)
    return logits[rows, targets] - logits.logsumexp(dim=1)[rows]


def decoder_logits(model: Any, pack: Pack, cache: Cache) -> Tensor:
    """Return a language model's logits at the rows that the pack reads."""
    # A tensor of places would be on the first device, and the last states may be on another.
    kept = pack.read.tolist() if hasattr(model, "hf_device_map") else pack.read
    logits = _forward(model, pack, cache, logits_to_keep=kept).logits[0].float()
    if len(logits) != len(pack.read):  # some models ignore logits_to_keep
        return logits[pack.read.to(logits.device)]
    return logits


def rope_switch(model: Any) -> float:
    """Return the length above which a whole batch gets other position encodings, as in Phi."""
    rope = getattr(model.config.get_text_config(), "rope_parameters", None) or {}
    is_switched = rope.get("rope_type") == "longrope"
    return rope["original_max_position_embeddings"] if is_switched else math.inf


def longest_stepped(model: Any) -> float:
    """Return the length up to which a text can be run a token at a time, beside other texts."""
    config = model.config.get_text_config()
    # From this length on, Llama 4 scales a query by its place in the input, and not its position.
    is_tuned = getattr(config, "attn_temperature_tuning", False)
    return min(rope_switch(model), config.floor_scale - 1 if is_tuned else math.inf)


@contextmanager
def replaced_attention(config: Any, name: str, attend: Callable, mask: Callable) -> Iterator[None]:
    """Make the model that has this config attend and mask by the given functions."""
    AttentionInterface.register(name, attend)
    AttentionMaskInterface.register(name, mask)
    usual, config._attn_implementation = config._attn_implementation, name
    try:
        yield
    finally:
        config._attn_implementation = usual


def _forward(model: Any, pack: Pack, cache: Cache, **options: Any) -> Any:
    config, run = model.config.get_text_config(), _Run(pack, cache)
    tokens, positions = pack.tokens, pack.positions
    if pack.longest > rope_switch(model):  # one idle token tells the model how long the text is
        tokens, positions = pad(tokens, (0, 1)), pad(positions, (0, 1), value=pack.longest - 1)
    # With no mask, each step back in position would be read as the start of another text.
    inputs = {"input_ids": tokens[None], "attention_mask": torch.ones_like(tokens)[None]}
    token = _RUN.set(run)
    try:
        with replaced_attention(config, "namesake_tree", _attention, _mask):
            output = model(**inputs, position_ids=positions[None], use_cache=False, **options)
    finally:
        _RUN.reset(token)
    if run.calls < config.num_hidden_layers:
        raise CannotSharePrefixes(
            f"{run.calls} of its {config.num_hidden_layers} layers use standard attention"
        )
    return output


def _mask(*, mask_function: Callable[..., Tensor], **_: Any) -> Tensor:
    """Apply the model's own masking rule, such as a sliding window, within each text."""
    pack = _RUN.get().pack
    plan, zero = pack.inner, pack.positions.new_zeros(())
    if mask_function(zero, zero, zero, zero + 1):
        raise CannotSharePrefixes("its tokens also see those after them")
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
        raise CannotSharePrefixes("it makes its own attention mask")
    queries, keys, allowed, places = (
        part.to(query.device) for part in (plan.queries, plan.keys, attention_mask, plan.places)
    )
    own = [states[0, :, :count].transpose(0, 1) for states in (query, key, value)]
    scale = query.shape[-1] ** -0.5 if scaling is None else scaling
    attended = run.cache.attend(
        (own[0], own[1], own[2]),
        run.calls,
        run.pack,
        AttentionPlan(queries, keys, allowed, places, plan.widths),
        Weighting(scale, dropout, softcap, s_aux),
    )
    if idle := query.shape[2] - count:
        attended = pad(attended, (0, 0, 0, idle))
    return attended.unflatten(-1, (query.shape[1], -1))[None], None
