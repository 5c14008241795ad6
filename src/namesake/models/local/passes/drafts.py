"""Replies while they are written, and the ways to choose their next tokens."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from namesake.models.local.word_cache import Tokens

# Each step computes one token of a reply, so a batch may hold several budgets of them.
BUDGETS = 4
_BLOCK = 256  # tokens of the vocabulary; another size would change every sampled reply


@dataclass(eq=False)
class Draft:
    """A prompt, and as much of its reply as has been written."""

    prompt: Tokens
    limit: int  # the most tokens that the reply may have
    ends: Collection[int] = ()  # any of these tokens ends the reply
    written: list[int] = field(default_factory=list)  # with the end token, once it has come
    log_probability: float = 0  # of the written tokens

    @property
    def text(self) -> Tokens:
        return (*self.prompt, *self.written)

    @property
    def length(self) -> int:
        return len(self.prompt) + len(self.written)

    @property
    def has_ended(self) -> bool:
        return bool(self.written) and self.written[-1] in self.ends

    @property
    def is_done(self) -> bool:
        return self.has_ended or len(self.written) == self.limit


# It is given unfinished drafts and their [drafts, vocabulary] logits, and returns a token for each.
Choose = Callable[[Sequence[Draft], Tensor], Tensor]


def add_tokens(drafts: Sequence[Draft], logits: Tensor, choose: Choose) -> None:
    tokens = choose(drafts, logits).to(logits.device)
    chances = logits.log_softmax(dim=1).gather(1, tokens[:, None])[:, 0]
    for draft, token, chance in zip(drafts, tokens.tolist(), chances.tolist(), strict=True):
        draft.written.append(token)
        draft.log_probability += chance


def likeliest(drafts: Sequence[Draft], logits: Tensor) -> Tensor:
    return logits.argmax(dim=1)


def dictated(replies: Mapping[Draft, Tokens]) -> Choose:
    """Return a choice that writes the given replies, whatever the model prefers."""
    return lambda drafts, _: torch.tensor([replies[each][len(each.written)] for each in drafts])


def sampled(temperature: float, seeds: Mapping[Draft, int]) -> Choose:
    """Return a choice that draws each draft's tokens from its own seed, whatever its batch.

    The largest of the logits plus Gumbel noise is an exact draw, and rounding changes it only at a
    near-tie. A point on the cumulative distribution would not do: rare tokens lie so close together
    there that another batch's rounding changes a few replies in a hundred. To need little noise, a
    block of the vocabulary is drawn first, and then a token within it.
    """
    generators = {draft: np.random.default_rng(seed) for draft, seed in seeds.items()}

    def draw(drafts: Sequence[Draft], logits: Tensor) -> Tensor:
        noise = np.stack([generators[each].gumbel(size=logits.shape[1]) for each in drafts])
        return (logits + torch.from_numpy(noise)).argmax(dim=1)

    def choose(drafts: Sequence[Draft], logits: Tensor) -> Tensor:
        scaled, missing = logits.cpu().double() / temperature, -logits.shape[1] % _BLOCK
        blocks = pad(scaled, (0, missing), value=-torch.inf).unflatten(1, (-1, _BLOCK))
        block = draw(drafts, blocks.logsumexp(dim=2))
        return block * _BLOCK + draw(drafts, blocks[torch.arange(len(drafts)), block])

    return choose
