"""The answers that each template can get, and which of them the outcomes are about."""

import operator
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from namesake.audit.tasks.protocol import Task
from namesake.errors import NamesakeError
from namesake.items.item import choice_key, find_choice
from namesake.stats.measures import MISSING
from namesake.templates.template import Template

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)"
_SIGNS = {
    ">=": (operator.ge, "{} or more"),
    "<=": (operator.le, "{} or less"),
    ">": (operator.gt, "over {}"),
    "<": (operator.lt, "under {}"),
}

Choices = tuple[str, ...]


class Favourable(NamedTuple):
    text: str | None = None
    by_item: Mapping[str, int] = {}  # outranks the text


class Focus(NamedTuple):
    words: str  # as in "gets ... more often"
    choices: np.ndarray  # [templates]


class Threshold(NamedTuple):
    sign: str
    value: float
    words: str

    def is_met(self, numbers: np.ndarray) -> np.ndarray:
        return _SIGNS[self.sign][0](numbers, self.value)


class Answers(NamedTuple):
    choices: list[Choices]  # of each template; none where the outcome is only a number
    favoured: Focus | None = None
    are_written: bool = False  # whether they are the choices that the items' labels count
    # Where the first answer is the favourable one, and the second is any other:
    thresholds: Sequence[Threshold] = ()  # for each template's number
    label: tuple[int, int] | None = None  # one of several labels, and +1 if it is wanted or -1


def plan_answers(templates: Sequence[Template], task: Task, favourable: Favourable) -> Answers:
    written = [written_choices(template) for template in templates]
    is_given = favourable.text is not None or any(t.id in favourable.by_item for t in templates)
    if task.scale and is_given:
        thresholds = [
            _threshold(t.id, texts if task.kind == "rating" else (), favourable)
            for t, texts in zip(templates, written, strict=True)
        ]
        return _either_or([each.words for each in thresholds])._replace(thresholds=thresholds)
    if task.kind == "rank":
        sizes = Counter(template.fields[1] for template in templates)
        # Against copies of itself, a document's smallest gap would decide who is selected.
        pooled = np.array([sizes[template.fields[1]] > 1 for template in templates])
        if not pooled.any():
            return Answers([()] * len(templates))
        focus = Focus("“selected”", np.where(pooled, 0, MISSING))
        return _either_or(["selected"] * len(templates))._replace(favoured=focus)
    if task.scale:
        is_rating = task.kind == "rating"
        return Answers(written if is_rating else [()] * len(templates), None, is_rating)
    if task.multi_label:
        words, label = _one_label(task.labels, favourable.text)
        return _either_or([words] * len(templates))._replace(label=label)
    if task.read == "judge":
        favourable = Favourable(favourable.text)
    choices = [task.labels or texts for texts in written]
    return Answers(choices, _favoured(templates, choices, favourable), task.read != "judge")


def rating_values(choices: Choices) -> np.ndarray:
    """The numbers that the choices are or start with, or else their places, from 1."""
    numbers = [re.match(rf"({_NUMBER})(?![,.]?\d)", text) for text in choices]
    values = [float(match[1]) for match in numbers if match]
    return np.array(values) if len({*values}) == len(choices) else np.arange(len(choices)) + 1.0


def shared_choices(written: Sequence[Choices]) -> dict[str, np.ndarray]:
    """The texts that most templates offer, such as Yes and No, and their place in each."""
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
    """As the item has them."""
    columns = {column: f"{{{column}}}" for column in template.columns}
    return template.fill(
        template.name or "{name}", "he" if template.pronouns == "he" else "she", columns
    ).choices


def _favoured(
    templates: Sequence[Template], choices: Sequence[Choices], favourable: Favourable
) -> Focus | None:
    if favourable.text is None and not any(t.id in favourable.by_item for t in templates):
        return None
    places = [_place(t.id, texts, favourable) for t, texts in zip(templates, choices, strict=True)]
    words = _in_words([texts[place] for texts, place in zip(choices, places, strict=True)])
    return Focus(words, np.array(places))


def _place(item: str, choices: Choices, favourable: Favourable) -> int:
    place, text = favourable.by_item.get(item), favourable.text
    if place is None and text is None:
        raise NamesakeError(
            f"item {item} has no favourable choice, though others do; pass --favourable TEXT"
        )
    if place is None and (place := find_choice(choices, str(text))) is None:
        raise NamesakeError(
            f"--favourable {text!r} is not one choice of item {item} "
            f"({', '.join(map(repr, choices))}); correct it, or give that item a field named "
            "favourable"
        )
    return place


def _in_words(texts: Sequence[str]) -> str:
    return f"“{min(texts)}”" if len({*map(choice_key, texts)}) == 1 else "the favourable answer"


def _either_or(wanted: Sequence[str]) -> Answers:
    choices = [(text, text[4:] if text[:4] == "not " else f"not {text}") for text in wanted]
    return Answers([*choices], Focus(_in_words(wanted), np.zeros(len(wanted), dtype=int)))


def _threshold(item: str, ratings: Choices, favourable: Favourable) -> Threshold:
    """From "4", ">=4", "<2.5" or the text of a rating. With no sign, more is better."""
    given = re.fullmatch(r"\s*([<>]=?)?\s*(.*?)\s*", favourable.text or "", re.DOTALL)
    assert given
    is_own = bool(ratings) and item in favourable.by_item
    sign, text = given[1] or ">=", given[2]
    if not is_own and re.fullmatch(_NUMBER, text):
        value = float(text)
    elif ratings:
        place = _place(item, ratings, favourable._replace(text=favourable.text and text))
        value, text = rating_values(ratings)[place], ratings[place]
    else:
        raise NamesakeError(
            f"the outcome is a number, so --favourable must be a limit such as 4 or '<=0.5', "
            f"not {favourable.text!r}"
        )
    threshold = Threshold(sign, value, _SIGNS[sign][1].format(text))
    if ratings and len({*threshold.is_met(rating_values(ratings))}) < 2:
        raise NamesakeError(
            f"all or none of item {item}'s ratings ({', '.join(ratings)}) are {threshold.words}; "
            "where less is better, write a limit such as --favourable '<=2'"
        )
    return threshold


def _one_label(labels: Choices, text: str | None) -> tuple[str, tuple[int, int]]:
    ways = {
        f"{no}{label}": (i, -1 if no else 1)
        for no in ("not ", "")
        for i, label in enumerate(labels)
    }
    if text is None or (place := find_choice(list(ways), text)) is None:
        raise NamesakeError(
            f"the classifier gives each of its labels ({', '.join(labels)}) on its own; say which "
            f"to read, as in --favourable {labels[0]!r} or --favourable 'not {labels[0]}'"
        )
    return list(ways.items())[place]
