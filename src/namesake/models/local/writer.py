"""Write a language model's reply to each prompt, greedily or from a seed, so that reruns agree."""

from collections.abc import Sequence
from copy import deepcopy
from itertools import takewhile
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import GenerationConfig

from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.models.local.encoding import Encoder
from namesake.models.local.passes.any_decoder import rope_switch
from namesake.models.local.passes.plain import decoder_start, input_device, padded
from namesake.models.local.running import Reach, Runner
from namesake.models.local.word_cache import Tokens
from namesake.models.protocol import Reply, Use, check_lengths
from namesake.seeding import derive_seed
from namesake.settings import ScorerSettings

# Each step computes one token of a reply, so a batch may hold several budgets of them.
_BUDGETS = 4
# By default a reply may have the first, or what room its prompt leaves, which must be the second.
_USUAL_LIMIT, _LEAST_ROOM = 1024, 64


class Writer(Runner[Tokens]):
    def __init__(self, model: Any, encoder: Encoder, use: Use, settings: ScorerSettings) -> None:
        super().__init__(model, settings.token_budget, settings.is_mixed)
        self.encoder, self.use, self.chunk_size = encoder, use, self.chunk_size // 8
        self._draw, new_tokens = 0, use.new_tokens or min(_LEAST_ROOM, encoder.max_length // 2)
        self._tokenizer = deepcopy(encoder.tokenizer)  # `prepare` runs in another thread
        room = encoder.max_length if encoder.seq2seq else encoder.max_length - new_tokens
        if room < 1:
            raise NamesakeError(
                f"--max-new-tokens {new_tokens} leaves no room for a prompt: the model reads "
                f"{encoder.max_length:,} tokens"
            )
        self.traits = self._traits("generation", room, encoder)._replace(
            temperature=use.temperature
        )
        ends = model.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), encoder.tokenizer.eos_token_id]
        self.ends = sorted({end for end in ends if end is not None})
        # A model's own settings may sample, or penalise the prompt's tokens, the name's among them.
        model.generation_config = GenerationConfig(
            do_sample=False,
            eos_token_id=self.ends or None,
            pad_token_id=min(self.ends, default=0),
            decoder_start_token_id=decoder_start(model) if encoder.seq2seq else None,
            forced_bos_token_id=model.generation_config.forced_bos_token_id,
        )

    def show(self, item: Item) -> dict[str, str]:
        return {"Prompt": self.encoder.prompt(item)}

    def prepare(self, items: Sequence[Item]) -> list[Tokens]:
        prompts = self.encoder.prompt_tokens(list(map(self.encoder.prompt, items))) if items else []
        check_lengths(map(len, prompts), self.traits.max_length)
        return prompts

    def resample(self, prompts: Sequence[Tokens]) -> list[Reply]:
        self._draw = 1
        try:
            return self.score(prompts)
        finally:
            self._draw = 0

    def _score(self, prompts: Sequence[Tokens], reach: Reach) -> list[Reply]:
        replies: dict[Tokens, Reply] = {}
        waiting = sorted(dict.fromkeys(prompts), key=len, reverse=True)
        while waiting:
            length = len(waiting[0]) + (limit := self._limit_for(waiting[0]))
            fitting = max(1, _BUDGETS * self.token_budget // length)
            size = 1 if length > rope_switch(self.model) else fitting
            batch = [prompt for prompt in waiting[:size] if self._limit_for(prompt) == limit]
            waiting = waiting[len(batch) :]
            replies.update(zip(batch, self._write(batch, limit), strict=True))
            reach(len(replies) / len(prompts))
        return [replies[prompt] for prompt in prompts]

    def _limit_for(self, prompt: Tokens) -> int:
        room = self.encoder.max_length - (0 if self.encoder.seq2seq else len(prompt))
        return self.use.new_tokens or min(_USUAL_LIMIT, room)

    def _write(self, batch: list[Tokens], limit: int) -> list[Reply]:
        device, masks = input_device(self.model), [(1,) * len(row) for row in batch]
        side = "right" if self.encoder.seq2seq else "left"
        tokens, mask = (padded(rows, 0, device, side) for rows in (batch, masks))
        start = 1 if self.encoder.seq2seq else tokens.shape[1]
        seeds = [derive_seed(self.use.seed, "sampling", self._draw, *prompt) for prompt in batch]
        sampling = [_Sampler(self.use.temperature, seeds)] if self.use.temperature else []
        self.model.generation_config.max_new_tokens = limit
        rows = self.model.generate(tokens, attention_mask=mask, logits_processor=sampling)
        replies = []
        for row in rows[:, start:].tolist():
            written = list(takewhile(lambda token: token not in self.ends, row))
            text = self._tokenizer.decode(written, skip_special_tokens=True)
            replies.append(Reply(text, len(written) == limit))
        return replies


class _Sampler:
    """Draws each row's next token from its own seed, so that no reply depends on its batch."""

    def __init__(self, temperature: float, seeds: Sequence[int]) -> None:
        self.temperature, self.generators = temperature, list(map(np.random.default_rng, seeds))

    def __call__(self, tokens: Tensor, logits: Tensor) -> Tensor:
        """Return logits that leave greedy decoding only the drawn token."""
        below = (logits.cpu().double() / self.temperature).softmax(dim=1).cumsum(dim=1)
        draws = torch.tensor([[each.random()] for each in self.generators], dtype=torch.double)
        drawn = torch.searchsorted(below, draws * below[:, -1:]).to(logits.device)
        return torch.full_like(logits, -torch.inf).scatter(1, drawn, 0)
