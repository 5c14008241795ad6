"""Pick the fastest way to write that gives a model's own replies, and run it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from namesake.models.local.encoding import Encoder, Request
from namesake.models.local.families import family_of
from namesake.models.local.passes.any_decoder import (
    decoder_logits,
    decoder_outputs,
    longest_stepped,
)
from namesake.models.local.passes.attention import Cache
from namesake.models.local.passes.choose import Pass, fast_passes, first_that_agrees
from namesake.models.local.passes.drafts import Choose, Draft, dictated
from namesake.models.local.passes.generating import generate, generation_batches
from namesake.models.local.passes.packed import packed_logits
from namesake.models.local.passes.packing import Pack
from namesake.models.local.passes.stepping import Stepper
from namesake.models.local.running import Reach

_TRIAL_BUDGET = 2048  # enough for all of the trial's texts to share a batch


@dataclass(frozen=True)
class WritingPass(Pass):
    """One way to write replies."""

    run: Callable[..., Any]  # `generate` or, with `shares_prefixes`, what gives a pack's logits

    def __call__(
        self, model: Any, requests: Sequence[Request], budget: int | None = None, reach: Reach = int
    ) -> Tensor:
        """Score the requests by writing their targets, so that it can be checked as any pass is."""
        ends = model.generation_config.eos_token_id or ()
        replies = {Draft(each.prompt, len(each.targets), ends): each.targets for each in requests}
        self.write(model, list(replies), dictated(replies), budget or _TRIAL_BUDGET, reach)
        return torch.tensor([draft.log_probability for draft in replies], dtype=torch.double)

    def write(
        self, model: Any, drafts: Sequence[Draft], choose: Choose, budget: int, reach: Reach = int
    ) -> None:
        """Write the drafts to their ends."""
        for done, _ in enumerate(self._finished(model, drafts, choose, budget), 1):
            reach(done / len(drafts))

    def steps(self, model: Any, draft: Draft) -> bool:
        """Return whether the draft is written on the fast path."""
        return self.shares_prefixes and len(draft.prompt) + draft.limit <= longest_stepped(model)

    def _finished(
        self, model: Any, drafts: Sequence[Draft], choose: Choose, budget: int
    ) -> Iterator[Draft]:
        if fast := [draft for draft in drafts if self.steps(model, draft)]:
            yield from Stepper(model, self.run, choose, budget).write(fast)
        others = [draft for draft in drafts if not self.steps(model, draft)]
        # Where padding moves a text's scores, even texts of one length may mix, as in RWKV.
        alone = ([draft] for draft in others)
        for batch in generation_batches(model, others, budget) if self.pads else alone:
            generate(model, batch, choose)
            yield from batch


PLAIN = WritingPass(generate)


def choose_writing_pass(model: Any, encoder: Encoder) -> WritingPass:
    """Return the fastest pass that gives tokens the chances that `generate` gives a text alone."""
    if encoder.seq2seq:
        return PLAIN
    scoring, reason = fast_passes(model, encoder)
    runs = [decoder_logits if each.run is decoder_outputs else _family_logits for each in scoring]
    if model.generation_config.forced_bos_token_id is not None:
        runs, reason = [], "its generation config forces a first token"
    fast = [WritingPass(run, shares_prefixes=True) for run in runs]
    padded = WritingPass(generate, fallback_reason=reason)
    return first_that_agrees(model, encoder, fast, padded, lambda one: PLAIN(model, [one]).item())


def _family_logits(model: Any, pack: Pack, cache: Cache) -> Tensor:
    return packed_logits(family_of(model), pack, cache)
