"""Line up the tokens of two fillings of one template, whatever prompt stands around them.

The template is filled once more with marks around its slots, which survive any prompt's format.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from namesake.errors import NamesakeError
from namesake.patching.pairs.runs import Piece, Tokens
from namesake.templates.template import NameSlot, Part, Template, VerbSlot

NAME, PRONOUNS, REST = "name", "pronouns", "rest"
_OPENS, _CLOSES = {NAME: "\ue010", PRONOUNS: "\ue011"}, "\ue012"
_MARKED = re.compile(f"([{''.join(_OPENS.values())}])(.*?){_CLOSES}", re.DOTALL)


class Unpatchable(NamesakeError):
    """A template cannot be patched. The message completes "left out, since"."""


class Stretch(NamedTuple):
    span: str
    start: int  # in tokens
    end: int


def with_marks(template: Template) -> Template:
    def marked(part: Part) -> tuple[Part, ...]:
        if isinstance(part, str | VerbSlot):
            return (part,)
        return _OPENS[NAME if isinstance(part, NameSlot) else PRONOUNS], part, _CLOSES

    fields = (tuple(each for part in field for each in marked(part)) for field in template.fields)
    return replace(template, fields=tuple(fields))


def unmarked(text: str) -> str:
    return _MARKED.sub(r"\2", text)


def stretches(marked: Sequence[str], encoding: Any) -> list[Stretch]:
    """Return each slot's tokens, given the tokeniser's encoding of the texts without marks."""
    places = list(zip(encoding.sequence_ids, encoding.offsets, strict=True))
    found: list[Stretch] = []
    for number, text in enumerate(marked):
        for count, match in enumerate(_MARKED.finditer(text)):
            start, end = match.start() - 2 * count, match.end() - 2 * count - 2
            if text[: match.start()].endswith(" "):  # the space may be a token of its own
                start -= 1
            own = [
                i for i, (n, (a, b)) in enumerate(places) if n == number and a < end and b > start
            ]
            first = found[-1].end if found else 0  # one token may hold the ends of two slots
            own = [index for index in own if index >= first]
            span = NAME if match[1] == _OPENS[NAME] else PRONOUNS
            found.append(Stretch(span, own[0], own[-1] + 1) if own else Stretch(span, first, first))
    return found


def aligned(sides: Sequence[Tokens], slots: Sequence[list[Stretch]]) -> list[Piece]:
    """Cut both texts into matching pieces. Tokens that change beside a slot count as its own."""
    one, other = sides
    pieces, done = list[Piece](), (0, 0)
    ends = [Stretch(NAME, len(side), len(side)) for side in sides]
    for a, b in zip([*slots[0], ends[0]], [*slots[1], ends[1]], strict=True):
        ours, theirs = one[done[0] : a.start], other[done[1] : b.start]
        i, j, size = (0, 0, len(ours)) if ours == theirs else _longest_shared(ours, theirs)
        span, *before = pieces.pop() if pieces else Piece(NAME, [], [])
        pieces += [
            Piece(span, [*before[0], *ours[:i]], [*before[1], *theirs[:j]]),
            Piece(REST, ours[i : i + size], ours[i : i + size]),
            Piece(a.span, one[done[0] + i + size : a.end], other[done[1] + j + size : b.end]),
        ]
        done = a.end, b.end
    return [piece for piece in pieces if piece.original or piece.changed]


def _longest_shared(one: Tokens, other: Tokens) -> tuple[int, int, int]:
    i, j, size = SequenceMatcher(None, one, other, autojunk=False).find_longest_match()
    return (i, j, size) if size else (len(one), len(other), 0)
