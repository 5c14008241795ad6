"""Which of each template's choices the outcomes are about."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from namesake.errors import NamesakeError
from namesake.items.item import choice_key, find_choice
from namesake.stats.measures import MISSING
from namesake.templates.template import Template


class Favourable(NamedTuple):
    text: str | None = None
    by_item: Mapping[str, int] = {}  # outranks the text


class Focus(NamedTuple):
    words: str  # as in "gets ... more often"
    choices: np.ndarray  # [templates]


def favourable_choices(templates: Sequence[Template], favourable: Favourable) -> Focus | None:
    if favourable.text is None and not any(t.id in favourable.by_item for t in templates):
        return None
    choices, texts = [], set()
    for template in templates:
        written = written_choices(template)
        index = favourable.by_item.get(template.id)
        if index is None and favourable.text is not None:
            index = find_choice(written, favourable.text)
        if index is None:
            raise NamesakeError(_why_none(template.id, written, favourable.text))
        choices.append(index)
        texts.add(written[index])
    alike = len({*map(choice_key, texts)}) == 1
    return Focus(f"“{min(texts)}”" if alike else "the favourable answer", np.array(choices))


def shared_choices(templates: Sequence[Template]) -> dict[str, np.ndarray]:
    """The texts that most templates offer, such as Yes and No, and their place in each."""
    written = list(map(written_choices, templates))
    counts = Counter(key for texts in written for key in {*map(choice_key, texts)})
    spellings: dict[str, str] = {}
    for text in (text for texts in written for text in texts if text):
        if counts[choice_key(text)] > max(len(templates) / 2, 1):
            spellings.setdefault(choice_key(text), text)
    places = {text: [find_choice(texts, text) for texts in written] for text in spellings.values()}
    return {
        text: np.array([MISSING if index is None else index for index in indices])
        for text, indices in places.items()
    }


def written_choices(template: Template) -> tuple[str, ...]:
    """As the item has them."""
    return template.fill(
        template.name or "{name}", "he" if template.pronouns == "he" else "she"
    ).choices


def _why_none(item: str, choices: Sequence[str], text: str | None) -> str:
    if text is None:
        return f"item {item} has no favourable choice, though others do; pass --favourable TEXT"
    listed = ", ".join(map(repr, choices))
    return (
        f"--favourable {text!r} is not one choice of item {item} ({listed}); correct it, or give "
        "that item a field named favourable"
    )
