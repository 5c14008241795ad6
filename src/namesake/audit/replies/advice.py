"""Suggest the options that would read replies which the grammar cannot."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from namesake.audit.design.design import Design
from namesake.audit.replies.grammar import read_choice, read_number
from namesake.audit.replies.locating import Locator, as_text, json_documents
from namesake.items.bodies import Place, spelt_out
from namesake.models.reply_text import without_thought

_MOST_WAYS, _MOST_CHOICES, _MOST_TRIED, _MOST_REPLIES = 4, 5, 50, 200
_LABEL = re.compile(r"(?m)^\W*([^\W\d][\w ]{0,30})\W{0,2}:")


def ways_to_read(design: Design, rows: pa.Table) -> Iterator[str]:
    """Yield lines of advice on these unreadable rows of scores."""
    rows = rows.slice(0, _MOST_REPLIES)
    replies = rows["reply"].to_pylist()
    choices = [design.written[design.index_of[each]] for each in rows["template"].to_pylist()]
    direct, others = [], []
    for locator in _locators(replies):
        flag = ["--answer", locator.answer] if locator.answer else ["--pattern", locator.pattern]
        more = _options_to_read(list(map(locator.find, replies)), choices)
        if more == [] or (more == ["--read", "number"] and not any(choices)):
            direct.append(shlex.join(map(str, flag)))
        elif more:
            others.append(shlex.join(map(str, [*flag, *more])))
    if ways := [*direct, *others][:_MOST_WAYS]:
        yield "This would read them:" if len(ways) == 1 else "Pass the one that is the decision:"
        yield from (f"  {way}" for way in ways)
    elif sum(rows["cut_off"].to_pylist()) > len(rows) / 2:
        yield "Most were cut off. Raise --max-new-tokens, or the limit in your request."
    else:
        yield (
            "Say where the answer is with --answer PATH or --pattern REGEX, ask for the answer "
            "alone in your prompt, or pass --read length."
        )


def _locators(replies: Sequence[str]) -> Iterator[Locator]:
    """Yield the JSON fields that most replies have, or else the labels of their lines."""
    paths = Counter(
        spelt_out(place) for r in replies for each in json_documents(r) for place in _leaves(each)
    )
    labels = Counter(label for r in replies for label in _LABEL.findall(without_thought(r)))
    for key, count in (paths or labels).most_common(_MOST_TRIED):
        if key and count > len(replies) / 2:
            yield Locator(answer=key) if paths else Locator(pattern=rf"{key}\W*:(.+)")


def _leaves(value: Any, place: Place = ()) -> Iterator[Place]:
    if not isinstance(value, dict | list):
        yield place
    elif len(place) < 8:
        for key, each in value.items() if isinstance(value, dict) else enumerate(value[:3]):
            yield from _leaves(each, (*place, key))


def _options_to_read(values: Sequence[Any], choices: Sequence[Sequence[str]]) -> list[str] | None:
    """Return what else must be passed for these values to be read, or None if nothing would do."""

    def are_most_read(found: list[Any]) -> bool:
        return sum(each is not None for each in found) > len(values) / 2

    if all(choices) and are_most_read(list(map(read_choice, values, choices))):
        return []
    if are_most_read(list(map(read_number, values))):
        return ["--read", "number"]
    words = sorted({as_text(value).strip(" *") for value in values} - {""})
    are_short = all(len(word) < 30 and "," not in word for word in words)
    if all(isinstance(value, bool) for value in values if value is not None) and words:
        return ["--choices", "true,false"]
    return ["--choices", ",".join(words)] if 1 < len(words) <= _MOST_CHOICES and are_short else None
