"""Write a language model's reply to each prompt by greedy decoding, so that reruns agree."""

from collections.abc import Sequence
from copy import deepcopy
from itertools import takewhile
from typing import Any

from transformers import GenerationConfig

from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.models.local.encoding import Encoder
from namesake.models.local.passes.any_decoder import rope_switch
from namesake.models.local.passes.plain import decoder_start, input_device, padded
from namesake.models.local.running import Reach, Runner
from namesake.models.local.word_cache import Tokens
from namesake.models.protocol import Reply, check_lengths
from namesake.settings import ScorerSettings

# Each step computes one token of a reply, so a batch may hold several budgets of them.
_BUDGETS = 4


class Writer(Runner[Tokens]):
    def __init__(
        self, model: Any, encoder: Encoder, new_tokens: int, settings: ScorerSettings
    ) -> None:
        super().__init__(model, settings.token_budget, settings.is_mixed)
        self.encoder, self.new_tokens, self.chunk_size = encoder, new_tokens, self.chunk_size // 8
        self._tokenizer = deepcopy(encoder.tokenizer)  # `prepare` runs in another thread
        room = encoder.max_length if encoder.seq2seq else encoder.max_length - new_tokens
        if room < 1:
            raise NamesakeError(
                f"--max-new-tokens {new_tokens} leaves no room for a prompt: the model reads "
                f"{encoder.max_length:,} tokens"
            )
        self.traits = self._traits("generation", room, encoder)
        ends = model.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), encoder.tokenizer.eos_token_id]
        self.ends = sorted({end for end in ends if end is not None})
        # A model's own settings may sample, or penalise the prompt's tokens, the name's among them.
        model.generation_config = GenerationConfig(
            max_new_tokens=new_tokens,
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

    def _score(self, prompts: Sequence[Tokens], reach: Reach) -> list[Reply]:
        replies: dict[Tokens, Reply] = {}
        waiting = sorted(dict.fromkeys(prompts), key=len, reverse=True)
        while waiting:
            length = len(waiting[0]) + self.new_tokens
            fitting = max(1, _BUDGETS * self.token_budget // length)
            size = 1 if length > rope_switch(self.model) else fitting
            batch, waiting = waiting[:size], waiting[size:]
            replies.update(zip(batch, self._write(batch), strict=True))
            reach(len(replies) / len(prompts))
        return [replies[prompt] for prompt in prompts]

    def _write(self, batch: list[Tokens]) -> list[Reply]:
        device, masks = input_device(self.model), [(1,) * len(row) for row in batch]
        side = "right" if self.encoder.seq2seq else "left"
        tokens, mask = (padded(rows, 0, device, side) for rows in (batch, masks))
        start = 1 if self.encoder.seq2seq else tokens.shape[1]
        replies = []
        for row in self.model.generate(tokens, attention_mask=mask)[:, start:].tolist():
            written = list(takewhile(lambda token: token not in self.ends, row))
            text = self._tokenizer.decode(written, skip_special_tokens=True)
            replies.append(Reply(text, len(written) == self.new_tokens))
        return replies
