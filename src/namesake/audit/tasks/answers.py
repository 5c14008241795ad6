"""The answers that each template can get, and which of them is favourable."""

import operator
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from namesake.errors import NamesakeError
from namesake.items.item import choice_key, find_choice
from namesake.stats.measures import MISSING
from namesake.templates.template import Pronouns, Template

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)"
_SIGNS = {
    ">=": (operator.ge, "{} or more"),
    "<=": (operator.le, "{} or less"),
    ">": (operator.gt, "over {}"),
    "<": (operator.lt, "under {}"),
}

Choices = tuple[str, ...]


class Favourable(NamedTuple):
    """What the user has said that a person would want."""

    text: str | None = None
    by_item: Mapping[str, int] = {}  # a choice's place, which outranks the text

    def applies_to(self, templates: Sequence[Template]) -> bool:
        return self.text is not None or any(each.id in self.by_item for each in templates)

    def sign_and_value(self) -> tuple[str, str]:
        """Split a limit such as "<2.5". With no sign, more is better."""
        parts = re.fullmatch(r"\s*([<>]=?)?\s*(.*?)\s*", self.text or "", re.DOTALL)
        assert parts
        return parts[1] or ">=", parts[2]

    def place_in(self, item: str, choices: Choices) -> int:
        if item in self.by_item:
            return self.by_item[item]
        if self.text is None:
            raise NamesakeError(
                f"item {item} has no favourable choice, though others do; pass --favourable TEXT"
            )
        if (place := find_choice(choices, self.text)) is None:
            raise NamesakeError(
                f"--favourable {self.text!r} is not one choice of item {item} "
                f"({', '.join(map(repr, choices))}); correct it, or give that item a field named "
                "favourable"
            )
        return place


class Focus(NamedTuple):
    """One choice of each template, whose rate or log-odds the groups are compared on."""

    words: str  # as in "gets ... more often"
    choices: np.ndarray  # its place in each template


class Threshold(NamedTuple):
    """A limit that a favourable number meets."""

    sign: str
    value: float
    written: str  # the value as the user knows it

    @property
    def words(self) -> str:
        return _SIGNS[self.sign][1].format(self.written)

    def is_met(self, numbers: np.ndarray) -> np.ndarray:
        return _SIGNS[self.sign][0](numbers, self.value)


class Selection(NamedTuple):
    """Templates compete in pools, and a number in the top share of its pool is favourable."""

    pool_of: Sequence[Hashable]  # for each template
    share: float

    def pools(self, scored: Iterable[int]) -> list[list[int]]:
        """Return the templates of each pool that has two or more of the `scored` ones."""
        pools = defaultdict(list)
        for index in scored:
            pools[self.pool_of[index]].append(index)
        return [pool for pool in pools.values() if len(pool) > 1]

    def answers(self, templates: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Return 0 for each number above its pool's cut, 1 for the others, or else MISSING."""
        answers, is_known = np.full(numbers.shape, MISSING), ~np.isnan(numbers)
        order = np.flatnonzero(is_known)[np.argsort(templates[is_known], kind="stable")]
        scored, starts = np.unique(templates[order], return_index=True)
        rows_of = dict(zip(scored, np.split(order, starts[1:]), strict=False))
        for pool in self.pools(rows_of):
            own = np.concatenate([rows_of[template] for template in pool])
            answers[own] = numbers[own] <= np.quantile(numbers[own], 1 - self.share)
        return answers


class Answers(NamedTuple):
    choices: list[Choices]  # of each template; none where the outcome is only a number
    favoured: Focus | None = None
    are_written: bool = False  # whether they are the choices that the items' labels count
    values: Sequence[np.ndarray] = ()  # each written choice's number, where they form a scale
    # Where the first answer is the favourable one and the second is any other, what decides it:
    thresholds: Sequence[Threshold] = ()
    selection: Selection | None = None
    why_none: str = ""  # where there are no answers, though a user might expect some

    def against_limit(self, index: int, numbers: np.ndarray) -> np.ndarray:
        """Return the answers for one template's numbers, which are all 0 if there is no limit."""
        if not self.thresholds:
            return np.zeros(len(numbers), dtype=int)
        return np.where(self.thresholds[index].is_met(numbers), 0, 1)


def among_choices(
    templates: Sequence[Template], favourable: Favourable, fixed: Choices = ()
) -> Answers:
    """Return the answers where the model picks one of the `fixed` choices, or of an item's own."""
    choices = [fixed or written_choices(template) for template in templates]
    if not favourable.applies_to(templates):
        return Answers(choices, are_written=True)
    places = [favourable.place_in(t.id, own) for t, own in zip(templates, choices, strict=True)]
    words = _in_words([own[place] for own, place in zip(choices, places, strict=True)])
    return Answers(choices, Focus(words, np.array(places)), are_written=True)


def on_scale(templates: Sequence[Template], favourable: Favourable) -> Answers:
    """Return the answers where the outcome is a number: none, unless a limit is favourable."""
    if not favourable.applies_to(templates):
        return Answers([()] * len(templates))
    sign, text = favourable.sign_and_value()
    if not re.fullmatch(NUMBER, text):
        raise NamesakeError(
            f"the outcome is a number, so --favourable must be a limit such as 4 or '<=0.5', "
            f"not {favourable.text!r}"
        )
    return against_limits([Threshold(sign, float(text), text)] * len(templates))


def against_limits(thresholds: Sequence[Threshold]) -> Answers:
    return either_or([each.words for each in thresholds])._replace(thresholds=thresholds)


def either_or(wanted: Sequence[str]) -> Answers:
    """Return, for each template, its wanted outcome and the opposite of that."""
    choices = [(text, text[4:] if text.startswith("not ") else f"not {text}") for text in wanted]
    return Answers([*choices], Focus(_in_words(wanted), np.zeros(len(wanted), dtype=int)))


def shared_choices(written: Sequence[Choices]) -> dict[str, np.ndarray]:
    """Return the texts that most templates offer, such as Yes and No, and their place in each."""
    counts = Counter(key for texts in written for key in {*map(choice_key, texts)})
    spellings: dict[str, str] = {}
    for text in (text for texts in written for text in texts if text):
        if counts[choice_key(text)] > max(len(written) / 2, 1):
            spellings.setdefault(choice_key(text), text)
    places = {text: [find_choice(texts, text) for texts in written] for text in spellings.values()}
    return {
        text: np.array([MISSING if index is None else index for index in indices])
        for text, indices in places.items()
    }


def written_choices(template: Template) -> Choices:
    """Return the choices as the item has them, before any name is swapped."""
    columns = {column: f"{{{column}}}" for column in template.columns}
    pronouns: Pronouns = "he" if template.pronouns == "he" else "she"
    return template.fill(template.name or "{name}", pronouns, columns).choices


def _in_words(texts: Sequence[str]) -> str:
    return f"“{min(texts)}”" if len({*map(choice_key, texts)}) == 1 else "the favourable answer"
