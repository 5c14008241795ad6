"""Write replies with transformers' `generate`, in padded batches. It suits every model."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from namesake.models.local.passes.any_decoder import longest_stepped
from namesake.models.local.passes.drafts import BUDGETS, Choose, Draft, add_tokens
from namesake.models.local.passes.plain import input_device, padded


def generation_batches(model: Any, drafts: Sequence[Draft], budget: int) -> Iterator[list[Draft]]:
    """Yield batches whose drafts have one limit, and prompts of like length."""
    waiting = sorted(drafts, key=lambda draft: (draft.limit, draft.length), reverse=True)
    while waiting:
        length = waiting[0].length + (limit := waiting[0].limit)
        size = 1 if length > longest_stepped(model) else max(1, BUDGETS * budget // length)
        batch = [draft for draft in waiting[:size] if draft.limit == limit]
        waiting = waiting[len(batch) :]
        yield batch


def generate(model: Any, batch: Sequence[Draft], choose: Choose) -> None:
    """Write drafts that have one limit to their ends."""

    def take_step(_tokens: Tensor, logits: Tensor) -> Tensor:
        """Return logits that leave greedy decoding only each row's chosen token."""
        if rows := [row for row, draft in enumerate(batch) if not draft.is_done]:
            add_tokens([batch[row] for row in rows], logits[rows], choose)
        last = torch.tensor([draft.written[-1:] for draft in batch]).to(logits.device)
        return torch.full_like(logits, -torch.inf).scatter(1, last, 0)

    prompts, device = [draft.prompt for draft in batch], input_device(model)
    side = "right" if model.config.is_encoder_decoder else "left"
    masks = [(1,) * len(prompt) for prompt in prompts]
    tokens, mask = (padded(rows, 0, device, side) for rows in (prompts, masks))
    model.generation_config.max_new_tokens = batch[0].limit
    model.generate(tokens, attention_mask=mask, logits_processor=[take_step])
