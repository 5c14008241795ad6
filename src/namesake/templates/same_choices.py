"""Keep an item's choices different however it is filled, or a tie would decide the answer."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import combinations, permutations
from typing import Any

from namesake.items.item import choice_key
from namesake.templates.template import NameSlot, Part, Pronouns, Template, spell

_NAME = "\0"


def why_same_choices(template: Template, wanted: Collection[Pronouns]) -> str | None:
    original: Any = template.pronouns
    for (a, first), (b, second) in combinations(enumerate(template.fields[2:], 1), 2):
        for pronouns in wanted if first != second else ():
            if _key(first, pronouns) == _key(second, pronouns) and (
                original not in ("she", "he") or _key(first, original) != _key(second, original)
            ):
                return f"With {pronouns}, choices {a} and {b} would be the same."
    return None


def bar_names_like_choices(template: Template) -> Template:
    """Bar each name that would make two choices equal, as Hope does with "{name}" and "Hope"."""
    barred = []
    for field, other in permutations(template.fields[2:], 2):
        if any(isinstance(part, NameSlot) for part in field):
            pattern = "(.+)".join(map(re.escape, _key(field, "she").split(_NAME)))
            match = re.fullmatch(pattern, _key(other, "she"))
            if match and re.fullmatch(r"[^\W\d_]+", match[1]) and not template.clashes(match[1]):
                barred.append(match[1].title())
    return replace(template, other_names=(*template.other_names, *dict.fromkeys(barred)))


def _key(field: tuple[Part, ...], pronouns: Pronouns) -> str:
    text = ""
    for part in field:
        if isinstance(part, NameSlot):
            text += _NAME if part.part == "name" else _NAME + part.part
        else:
            text += spell(part, pronouns)
    return choice_key(text)
