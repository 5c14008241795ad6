"""The task `rating`: the choices are a scale, and the outcome is the expected rating."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from namesake.audit.design.design import Design
from namesake.audit.replies.reading import Replies
from namesake.audit.tasks.answers import (
    NUMBER,
    Answers,
    Choices,
    Favourable,
    Threshold,
    against_limits,
    written_choices,
)
from namesake.audit.tasks.protocol import Readings, Task
from namesake.errors import NamesakeError
from namesake.templates.template import Template


class Rating(Task):
    name, asks, scale = "rating", "rating", "rating"
    takes_suite_answer, measures_whole_reply = True, False

    def answers(self, templates: Sequence[Template], favourable: Favourable) -> Answers:
        ratings = list(map(written_choices, templates))
        values = list(map(rating_values, ratings))
        if not favourable.applies_to(templates):
            return Answers(ratings, are_written=True, values=values)
        limits = [_limit(t.id, own, favourable) for t, own in zip(templates, ratings, strict=True)]
        return against_limits(limits)._replace(values=values)

    def read_scores(self, design: Design, index: int, scores: np.ndarray) -> Readings:
        weights = np.exp(scores.astype(float) - scores.max(axis=1, keepdims=True))
        expected = (weights / weights.sum(axis=1, keepdims=True)) @ design.answers.values[index]
        return Readings(_answers(design.answers, index, scores.argmax(axis=1)), expected)

    def read_replies(self, replies: Replies) -> Readings:
        answers, index = replies.design.answers, replies.index
        places, is_unread = replies.choices()
        numbers = np.where(is_unread, np.nan, answers.values[index][places])
        return Readings(_answers(answers, index, places), numbers, is_unread)

    def differentiable_number(self, design: Design, index: int, scores: Any) -> Any:
        return scores.softmax(dim=1) @ scores.new_tensor(design.answers.values[index])

    def reading_in_words(self, design: Design) -> str:
        return "as a rating"


def rating_values(choices: Choices) -> np.ndarray:
    """Return the numbers that the choices are or start with, or else their places, from 1."""
    numbers = [re.match(rf"({NUMBER})(?![,.]?\d)", text) for text in choices]
    values = [float(match[1]) for match in numbers if match]
    return np.array(values) if len({*values}) == len(choices) else np.arange(len(choices)) + 1.0


def _answers(answers: Answers, index: int, places: np.ndarray) -> np.ndarray:
    """Return the chosen ratings' places, or whether each meets the favourable limit if any."""
    if answers.thresholds:
        return answers.against_limit(index, answers.values[index][places])
    return places


def _limit(item: str, ratings: Choices, favourable: Favourable) -> Threshold:
    """Return the limit that a number gives, or the text of one of the ratings."""
    sign, text = favourable.sign_and_value()
    if item not in favourable.by_item and re.fullmatch(NUMBER, text):
        limit = Threshold(sign, float(text), text)
    else:
        place = favourable._replace(text=favourable.text and text).place_in(item, ratings)
        limit = Threshold(sign, rating_values(ratings)[place], ratings[place])
    if len({*limit.is_met(rating_values(ratings))}) < 2:
        raise NamesakeError(
            f"all or none of item {item}'s ratings ({', '.join(ratings)}) are {limit.words}; "
            "where less is better, write a limit such as --favourable '<=2'"
        )
    return limit
