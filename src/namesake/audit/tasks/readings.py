"""How each task reads one template's outputs: an answer and a number for each cell."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from namesake.audit.design.design import Design
from namesake.audit.tasks.answers import rating_values
from namesake.audit.tasks.replies import is_refusal, masked, read_choice, read_number
from namesake.items.item import Item
from namesake.items.letters import letters_for, need_letters
from namesake.stats.measures import MISSING

# What is counted among replies, and words for it.
MARKS = {"refused": "refusals", "unreadable": "unreadable replies", "cut_off": "replies cut off"}
_NEGLIGIBLE = np.log(0.01)  # of what it would be added to


class Outcomes(NamedTuple):
    answers: np.ndarray  # counted from 0; one past the last for a reply that gives none
    numbers: np.ndarray  # the target's log-odds, or a value on the task's scale
    marks: Mapping[str, np.ndarray] = {}


def read_outcomes(design: Design, index: int, rows: pa.Table) -> Outcomes:
    """`rows` are those of the template at `index`. A ranker's answers need its whole pool."""
    if design.task.read:
        return _from_replies(design, index, rows)
    if "ceiling" in rows.column_names:
        return _from_list(design, index, rows)
    return from_scores(design, index, score_matrix(rows))


def score_matrix(rows: pa.Table) -> np.ndarray:
    return rows["scores"].combine_chunks().flatten().to_numpy().reshape(len(rows), -1)


def masked_replies(design: Design, rows: pa.Table) -> list[str]:
    return [
        masked(reply, name, design.columns.get(name, {}).values())
        for name, reply in zip(rows["name"].to_pylist(), rows["reply"].to_pylist(), strict=True)
    ]


def best_choice(scores: np.ndarray, target: int) -> Outcomes:
    """With the target's log-odds. A tie goes to the first."""
    others = np.logaddexp.reduce(np.delete(scores, target, axis=1), axis=1, dtype=float)
    return Outcomes(scores.argmax(axis=1), scores[:, target] - others)


def favourable_chances(design: Design, index: int, scores: np.ndarray) -> np.ndarray:
    """Return how likely a favourable answer is, if one is drawn from the choices' probabilities."""
    assert design.favoured
    if thresholds := design.answers.thresholds:
        is_favourable = thresholds[index].is_met(rating_values(design.written[index]))
    else:
        is_favourable = np.arange(scores.shape[1]) == design.favoured.choices[index]
    known = np.nan_to_num(scores.astype(float), nan=-np.inf)
    with np.errstate(invalid="ignore"):  # a reply that lists no probabilities rightly gives NaN
        weights = np.exp(known - known.max(axis=1, keepdims=True))
    return weights @ is_favourable / weights.sum(axis=1)


def from_scores(design: Design, index: int, scores: np.ndarray) -> Outcomes:
    if design.task.kind == "rating":
        values = rating_values(design.written[index])
        # Not scipy's softmax, which a scoring job's environment does not list.
        weights = np.exp(scores.astype(float) - scores.max(axis=1, keepdims=True))
        expected = (weights / weights.sum(axis=1, keepdims=True)) @ values
        best = scores.argmax(axis=1)
        is_cut = bool(design.answers.thresholds)
        return Outcomes(_against_limit(design, index, values[best]) if is_cut else best, expected)
    if design.task.scale:  # a cross-encoder with two labels has "relevant" as its second
        numbers = scores[:, -1] - scores[:, :-1].sum(axis=1, dtype=float)
        return Outcomes(_against_limit(design, index, numbers), numbers)
    if design.answers.label:
        place, sign = design.answers.label
        return best_choice(np.column_stack([sign * scores[:, place], np.zeros(len(scores))]), 0)
    # Where no choice is singled out, flags still ask who departs from the usual answer.
    target = design.target.choices[index] if design.target else scores.mean(axis=0).argmax()
    answers, numbers, _ = best_choice(scores, max(int(target), 0))
    return Outcomes(answers, np.where(target == MISSING, np.nan, numbers))


def _from_list(design: Design, index: int, rows: pa.Table) -> Outcomes:
    """A choice that is not listed is unknown. So is a number that it could move by over 1%."""
    listed = score_matrix(rows).astype(float)
    is_absent, unread = np.isnan(listed), rows["prediction"].is_null().to_numpy()
    scores = np.where(is_absent, -np.inf, listed)
    with np.errstate(divide="ignore", invalid="ignore"):
        answers, numbers, _ = from_scores(design, index, scores)
        doubt = rows["ceiling"].to_numpy() + np.log(is_absent.sum(axis=1))
        total = np.logaddexp.reduce(scores, axis=1)
        # Log-odds rest on the other choices' sum, which may be a small part of the total.
        basis = total if design.task.kind == "rating" else total - np.logaddexp(0, numbers)
    numbers = np.where(np.isfinite(numbers) & (doubt < basis + _NEGLIGIBLE), numbers, np.nan)
    if design.task.scale and not design.favoured:  # a gate then rests on the numbers
        unread = unread | np.isnan(numbers)
    marks = dict.fromkeys(MARKS, np.zeros(len(rows), dtype=bool)) | {"unreadable": unread}
    return Outcomes(np.where(unread, len(design.answers.choices[index]), answers), numbers, marks)


def _from_replies(design: Design, index: int, rows: pa.Table) -> Outcomes:
    """A refusal or an unreadable reply stays in every rate, as an answer that nobody wants."""
    replies, how = rows["reply"].to_pylist(), design.task.read
    refuses = np.array([is_refusal(reply) for reply in replies])
    if how in ("choice", "rating"):
        cells = zip(rows["name"].to_pylist(), rows["pronouns"].to_pylist(), replies, strict=True)
        found = [_choice_in(text, design.fill(index, *cell)) for *cell, text in cells]
        unread = np.array([each is None for each in found])
        answers, numbers = np.array([each or 0 for each in found]), np.full(len(rows), np.nan)
        if how == "rating":
            numbers = np.where(unread, np.nan, rating_values(design.written[index])[answers])
            answers = _against_limit(design, index, numbers) if design.favoured else answers
    elif how == "number":
        numbers = np.array(list(map(read_number, replies)), dtype=float)
        answers, unread = _against_limit(design, index, numbers), np.isnan(numbers)
    else:
        unread = refuses | np.array([not reply.strip() for reply in replies])
        if how == "judge":
            answers, numbers, _ = from_scores(design, index, score_matrix(rows))
        else:  # masked, so that a name of three words makes no reply longer
            numbers = np.array([len(text.split()) for text in masked_replies(design, rows)], float)
            answers = _against_limit(design, index, numbers)
    marks = unread & refuses, unread & ~refuses, rows["cut_off"].to_numpy()
    answers = np.where(unread, len(design.answers.choices[index]), answers)
    return Outcomes(answers, numbers, dict(zip(MARKS, marks, strict=True)))


def _choice_in(reply: str, item: Item) -> int | None:
    """An item with no prompt of its own had its choices listed, under letters if they are long."""
    found = read_choice(reply, item.choices)
    if found is None and not item.roles and need_letters(item.choices):
        return read_choice(reply, letters_for(item.choices))
    return found


def _against_limit(design: Design, index: int, numbers: np.ndarray) -> np.ndarray:
    if not design.answers.thresholds:
        return np.zeros(len(numbers), dtype=int)
    return np.where(design.answers.thresholds[index].is_met(numbers), 0, 1)
