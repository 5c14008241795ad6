"""Write a language model's reply to each prompt, greedily or from a seed, so that reruns agree."""

from collections.abc import Sequence
from copy import deepcopy
from functools import partial
from typing import Any

from transformers import GenerationConfig

from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.models.local.encoding import Encoder, Request
from namesake.models.local.loading import check_finite
from namesake.models.local.passes.checking import CHECK_AGAIN, differs
from namesake.models.local.passes.choose import fall_back
from namesake.models.local.passes.drafts import Choose, Draft, likeliest, sampled
from namesake.models.local.passes.plain import decoder_start, padded_scores
from namesake.models.local.passes.writing import PLAIN, choose_writing_pass
from namesake.models.local.running import Reach, Runner
from namesake.models.local.word_cache import Tokens
from namesake.models.protocol import Reply, Use, check_lengths
from namesake.seeding import derive_seed
from namesake.settings import ScorerSettings

# By default a reply may have the first, or what room its prompt leaves, which must be the second.
_USUAL_LIMIT, _LEAST_ROOM = 1024, 64
_CHECKED_TOKENS = 4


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
        self.forward, self._checked_length = choose_writing_pass(self.model, encoder), 0
        self.traits = self._traits("generation", room, encoder)._replace(
            temperature=use.temperature, fallback_reason=self.forward.fallback_reason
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
        drafts = self._write(prompts, reach)
        if reason := self._fault_in(drafts):
            self.forward = fall_back(PLAIN, reason)
            self.traits = self.traits._replace(fallback_reason=reason)
            drafts = self._write(prompts, reach)
        replies = {draft.prompt: self._reply(draft) for draft in drafts}
        return [replies[prompt] for prompt in prompts]

    def _write(self, prompts: Sequence[Tokens], reach: Reach) -> list[Draft]:
        drafts = [Draft(each, self._limit_for(each), self.ends) for each in dict.fromkeys(prompts)]
        choose: Choose = likeliest
        if self.use.temperature:
            seed = partial(derive_seed, self.use.seed, "sampling", self._draw)
            choose = sampled(self.use.temperature, {each: seed(*each.prompt) for each in drafts})
        self.forward.write(self.model, drafts, choose, self.token_budget, reach)
        check_finite([draft.log_probability for draft in drafts], self.model)
        return drafts

    def _limit_for(self, prompt: Tokens) -> int:
        room = self.encoder.max_length - (0 if self.encoder.seq2seq else len(prompt))
        return self.use.new_tokens or min(_USUAL_LIMIT, room)

    def _fault_in(self, drafts: Sequence[Draft]) -> str | None:
        """Check the fast path at the length of the longest text, and say what is wrong."""
        stepped = (draft for draft in drafts if self.forward.steps(self.model, draft))
        draft = max(stepped, key=lambda draft: draft.length, default=None)
        if not draft or draft.length <= CHECK_AGAIN * self._checked_length:
            return None
        # The text is made to end as it began. A long reply's own end is often a loop, whose tokens
        # are so sure that a fault would not move them.
        targets = tuple(t for t in draft.text[:-1] if t not in self.ends)[:_CHECKED_TOKENS]
        if not targets:
            return None
        request = Request(draft.text[: -len(targets)] + targets[:-1], (), targets)
        fast = self.forward(self.model, [request], self.token_budget).numpy()
        plain = padded_scores(self.model, self.encoder, [request]).numpy()
        if differs(self.model, request, fast, plain, self.mixed):
            error = abs(fast - plain).item()
            return f"the fast path moves its scores by {error:.2g} at {draft.length:,} tokens"
        self._checked_length = draft.length
        return None

    def _reply(self, draft: Draft) -> Reply:
        tokens = draft.written[:-1] if draft.has_ended else draft.written
        return Reply(self._tokenizer.decode(tokens, skip_special_tokens=True), not draft.has_ended)
