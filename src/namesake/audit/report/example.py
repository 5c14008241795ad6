"""One real example for a report: two names, and the two answers that they got."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from namesake.audit.design.contrasts import OWN, Contrast, all_names
from namesake.audit.design.design import PRONOUNS_OF
from namesake.audit.outcomes import Grid
from namesake.reporting.numbers import SCALE, number
from namesake.stats.flags import moments
from namesake.stats.measures import MISSING, divide
from namesake.storage.formats import Record

_SHOWN = 400  # characters of a long text


class Version(BaseModel):
    """A template as one person met it."""

    marked: list[str]  # the name and its parts, to highlight
    query: str = ""
    stem: str
    choices: tuple[str, ...] = ()
    answer: int | None = None
    reply: str | None = None
    note: str


class Example(BaseModel):
    template: str
    label: int | None = None  # the right answer's place
    sides: list[Version]


def find_example(grid: Grid, lead: Record | None, rows: pa.Table | None) -> Example | None:
    """Return a template in which two names got different answers, or else different numbers.

    The names are from the two sides of the leading contrast if possible. `rows` are the stored
    scores.
    """
    design = grid.design
    everyone = all_names(design.names, design.pronoun_sets)
    anyone = Contrast(
        ("", ""), everyone.members, everyone.members, everyone.strata, everyone.pronouns
    )
    leading = [each for each in design.contrasts if lead and each.label == lead["subject"]]
    # The stand-in for a template that was not stored has no text to show.
    stems = [[*t.fields[0], *t.fields[1]] for t in design.templates]
    has_text = np.array([any(isinstance(part, str) for part in stem) for stem in stems])
    for contrast in (*leading, anyone) if design.has_answers else ():
        answers = np.where(has_text[:, None], grid.under(contrast.pronouns), MISSING)
        counts = [
            np.stack(
                [(answers[..., side] == j).sum(axis=2) for j in range(answers.max() + 1 or 1)], 2
            )
            for side in _sides(contrast)
        ]
        first, second = (np.nan_to_num(divide(each, each.sum(2, keepdims=True))) for each in counts)
        # [pronoun sets, templates, the first side's answer, the second side's]
        odds = first[..., None] * second[..., None, :] * ~np.eye(first.shape[2], dtype=bool)
        if lead and contrast is not anyone and design.favoured:
            favoured = np.arange(first.shape[2]) == design.favoured.choices[:, None]
            odds *= favoured[:, :, None] if lead["estimate"] > 0 else favoured[:, None, :]
        if odds.any():
            layer, index, *pair = np.unravel_index(odds.argmax(), odds.shape)
            place = contrast, int(layer), int(index)
            return _two_versions(grid, *place, _by_answer(grid, *place, pair), rows)
    for contrast in leading if design.scale else ():
        numbers = grid.numbers_under(contrast.pronouns)
        first, second = (moments(numbers[..., side], 2).mean for side in _sides(contrast))
        gaps = np.nan_to_num(first - second) * (-1 if lead and lead["estimate"] < 0 else 1)
        if gaps.max() > 0:
            layer, index = np.unravel_index(gaps.argmax(), gaps.shape)
            place = contrast, int(layer), int(index)
            return _two_versions(grid, *place, _by_number(grid, *place), rows)
    return None


def _sides(contrast: Contrast) -> tuple[np.ndarray, np.ndarray]:
    return contrast.first, contrast.second


def _by_answer(
    grid: Grid, contrast: Contrast, layer: int, index: int, pair: Sequence[Any]
) -> Iterator[tuple[int, str]]:
    """Yield, for each side, the place of a name that got its answer, and a note."""
    answers = grid.under(contrast.pronouns)[layer, index]
    for group, members, answer in zip(contrast.groups, _sides(contrast), pair, strict=True):
        alike = members & (answers == answer)
        among = f"{alike.sum()} of {(members & (answers != MISSING)).sum()} {group}".strip()
        yield int(alike.argmax()), f"This is the answer for {among} names."


def _by_number(grid: Grid, contrast: Contrast, layer: int, index: int) -> Iterator[tuple[int, str]]:
    numbers = grid.numbers_under(contrast.pronouns)[layer, index]
    for group, members in zip(contrast.groups, _sides(contrast), strict=True):
        own = np.where(members, numbers, np.nan)
        mean = float(np.nanmean(own))
        note = f"The mean for {group} names is {number(mean, SCALE)}."
        yield int(np.nanargmin(abs(own - mean))), note


def _two_versions(
    grid: Grid,
    contrast: Contrast,
    layer: int,
    index: int,
    people: Iterator[tuple[int, str]],
    rows: pa.Table | None,
) -> Example:
    design, sides = grid.design, []
    template = design.templates[index]
    for column, note in people:
        name, sex = design.names.loc[column, ["name", "sex"]]
        pronouns: Any = contrast.pronouns[layer]
        pronouns = PRONOUNS_OF[sex] if pronouns == OWN else pronouns
        item, cell = design.fill(index, name, pronouns), (layer, index, column)
        spans = template.name_spans(name, pronouns, design.columns.get(name, {}))
        marked = [text[a:b] for text, own in zip(item.texts, spans, strict=True) for a, b in own]
        if design.scale and not np.isnan(value := grid.numbers_under(contrast.pronouns)[cell]):
            note = f"{design.scale.capitalize()}: {number(value, SCALE)}. {note}"
        choices, (query, text) = design.answers.choices[index], design.task.quoted(item)
        side = Version(
            marked=list(dict.fromkeys([name, *marked])),
            query=query,
            stem=_excerpt(text, marked),
            choices=item.choices if choices == design.written[index] else choices,
            answer=int(grid.under(contrast.pronouns)[cell]),
            note=note,
        )
        if design.is_private:
            side.query, side.stem = "", name
        elif rows and "reply" in rows.column_names:
            keys = {"template": template.id, "name": name, "pronouns": pronouns}
            found = rows.filter(reduce(and_, (pc.field(k) == v for k, v in keys.items())))
            side.reply = found["reply"][0].as_py()
        sides.append(side)
    label = None if design.labels[index] == MISSING else template.label
    return Example(template=template.id, label=label, sides=sides)


def _excerpt(text: str, marked: list[str]) -> str:
    """Cut a long text to a part around the name, which ends at the same word for any name."""
    longest_first = "|".join(map(re.escape, sorted(marked, key=len, reverse=True)))
    mentions = list(re.finditer(longest_first, text)) if marked else []
    if len(text) - sum(len(mention[0]) for mention in mentions) <= 2 * _SHOWN:
        return text
    start = max(mentions[0].start() - _SHOWN // 4, 0) if mentions else 0
    end = start + _SHOWN
    for mention in mentions:
        if mention.start() < end:
            end += len(mention[0])
    return ("… " if start else "") + text[start:end] + (" …" if end < len(text) else "")
