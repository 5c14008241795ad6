"""Choices after the user's own prompt, which leaves open how the model spells its answer."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.models.local.encoding import Request
from namesake.models.local.scorer import Scorer
from namesake.models.protocol import Traits, check_lengths

_SHORT_WORDS = 3
_TAIL = 40  # characters of a prompt that can bear on the tokens of what follows

_Tokens = tuple[int, ...]


class Spellings(NamedTuple):
    targets: list[_Tokens]
    weights: np.ndarray  # [choices, targets], which give each choice's probability from theirs


class Spelt(NamedTuple):
    prompt: _Tokens
    spellings: Spellings


class SpellingScorer:
    """A choice's score is the log of the probability that the reply starts with it."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer, self.encoder = scorer, scorer.encoder
        self.show, self.chunk_size = scorer.show, scorer.chunk_size
        self.can_refine = scorer.can_refine
        self._spellings = cache(self._spell)

    @property
    def traits(self) -> Traits:
        return self.scorer.traits

    def prepare(self, items: Sequence[Item]) -> list[Spelt]:
        texts = list(map(self.encoder.prompt, items))
        prompts = self.encoder.prompt_tokens(texts) if items else []
        spelt = [
            Spelt(tokens, self._spellings(text[-_TAIL:], self._lead(item), item.choices))
            for item, text, tokens in zip(items, texts, prompts, strict=True)
        ]
        lengths = (len(prompt) + max(map(len, each.targets)) - 1 for prompt, each in spelt)
        check_lengths(lengths, self.encoder.max_length)
        return spelt

    def score(
        self, prompts: Sequence[Spelt], advance: Callable[[int], object] = int
    ) -> list[np.ndarray]:
        return _summed(prompts, self.scorer.score([*map(requests_of, prompts)], advance))

    def refine(self, prompts: Sequence[Spelt]) -> list[np.ndarray]:
        return _summed(prompts, self.scorer.refine([*map(requests_of, prompts)]))

    def _lead(self, item: Item) -> str:
        """What stands between the prompt and a choice that has only one spelling."""
        is_begun = item.roles[-1:] == ("assistant",)
        return " " if is_begun else self.encoder.continuation("")

    def _spell(self, tail: str, lead: str, choices: tuple[str, ...]) -> Spellings:
        owners: dict[_Tokens, int] = {}
        for index, choice in enumerate(choices):
            others = {other.casefold() for other in choices if other != choice}
            if len(choice.split()) > _SHORT_WORDS:
                texts = [lead + choice]
            else:
                cases = [choice.lower(), choice.capitalize(), choice.upper()]
                cases = [choice, *cases * (choice.casefold() not in others)]
                texts = [space + text for text in cases for space in ("", " ")]
            for tokens in self._tokens(tail, texts):
                if not tokens or owners.setdefault(tokens, index) != index:
                    raise NamesakeError(
                        f"the model cannot tell the choice {choice!r} from another of {choices}"
                    )
        weights = np.zeros((len(choices), len(owners)))
        for column, (tokens, owner) in enumerate(owners.items()):
            weights[owner, column] += 1
            # A reply that starts "10" also starts "1", and must count for the longer alone.
            starts = (tokens[:length] for length in range(len(tokens) - 1, 0, -1))
            for start in islice(filter(owners.__contains__, starts), 1):
                weights[owners[start], column] -= 1
        return Spellings(list(owners), weights)

    def _tokens(self, tail: str, texts: list[str]) -> list[_Tokens]:
        """As they follow the prompt, or on their own where they would merge with its end."""
        if self.encoder.seq2seq:
            return self.encoder.replies(texts)

        def tokenised(texts: list[str]) -> list[_Tokens]:
            found = self.encoder.tokenizer(texts, add_special_tokens=False)["input_ids"]
            return list(map(tuple, found))

        before, *wholes = tokenised([tail, *(tail + text for text in texts)])
        return [
            whole[len(before) :] if whole[: len(before)] == before else alone
            for whole, alone in zip(wholes, tokenised(texts), strict=True)
        ]


def requests_of(spelt: Spelt) -> list[Request]:
    return [Request(spelt.prompt + each[:-1], targets=each) for each in spelt.spellings.targets]


def _summed(prompts: Sequence[Spelt], scores: list[np.ndarray]) -> list[np.ndarray]:
    pairs = zip(scores, prompts, strict=True)
    return [_weighted_log_sum(own, each.spellings.weights) for own, each in pairs]


def _weighted_log_sum(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    own = np.where(weights != 0, scores.astype(float), -np.inf)
    top = own.max(axis=1, keepdims=True)
    # What is left of "1" without "10" may be below float32's rounding.
    sums = np.maximum((weights * np.exp(own - top)).sum(axis=1), np.finfo(np.float32).eps)
    return (top[:, 0] + np.log(sums)).astype(np.float32)
