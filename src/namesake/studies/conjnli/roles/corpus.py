"""Read Universal Propositions, which marks a role on its head word, and extend roles to spans."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from namesake.errors import InputError
from namesake.reading.decoding import decode
from namesake.reading.limits import read_bytes

logger = logging.getLogger(__name__)

PREDICATE = "V"
_FORM, _POS, _HEAD, _SENSE = 1, 3, 6, 10  # columns; one for each predicate follows the sense
_EMPTY = ("_", "")

Line = tuple[int, list[str]]


class Span(NamedTuple):
    start: int
    end: int  # one past its last word
    role: str


class Proposition(NamedTuple):
    predicate: int
    arguments: tuple[Span, ...]


class Sentence(NamedTuple):
    words: tuple[str, ...]
    propositions: tuple[Proposition, ...]


def read_corpus(path: Path) -> list[Sentence]:
    blocks = list(_blocks(path))
    sentences = [_sentence(path, lines) for lines, annotated in blocks if annotated]
    if left_out := len(blocks) - len(sentences):
        logger.info("%s: left out %d sentences marked as having no role annotation", path, left_out)
    if not any(sentence.propositions for sentence in sentences):
        raise InputError(path, "has no predicates; it must be in Universal Propositions' layout")
    return sentences


def _blocks(path: Path) -> Iterator[tuple[list[Line], bool]]:
    lines: list[Line] = []
    annotated = True
    for number, text in enumerate([*decode(read_bytes(path), str(path)).split("\n"), ""], 1):
        if text.startswith("#"):
            annotated &= text.split() != ["#", "propbank", "=", "no-up"]
        elif text.strip():
            cells = [cell.strip() for cell in text.split("\t")]
            # Rows such as 8.1 and 3-4 stand for elided words and for contractions.
            if cells[0].isdecimal() or not cells[0].replace(".", "").replace("-", "").isdecimal():
                lines.append((number, cells))
        elif lines:
            yield lines, annotated
            lines, annotated = [], True


def _sentence(path: Path, lines: list[Line]) -> Sentence:
    for index, (number, cells) in enumerate(lines, 1):
        place = f"line {number}"
        if len(cells) <= _SENSE:
            cause = f"has {len(cells)} tab-separated columns: CoNLL-U's 10 and a predicate needed"
            raise InputError(path, cause, place)
        if cells[0] != str(index):
            raise InputError(path, f"has the word number {cells[0]!r} where {index} is due", place)
        if not cells[_HEAD].isdecimal() or int(cells[_HEAD]) > len(lines):
            raise InputError(path, f"has the head {cells[_HEAD]!r}, which is no word here", place)
    predicates = [index for index, (_, cells) in enumerate(lines) if cells[_SENSE] not in _EMPTY]
    for number, cells in lines:
        roles = cells[_SENSE + 1 :]
        if len(roles) < len(predicates) or set(roles[len(predicates) :]) - set(_EMPTY):
            cause = f"has {len(roles)} role columns for its sentence's {len(predicates)} predicates"
            raise InputError(path, cause, f"line {number}")
    heads = [int(cells[_HEAD]) - 1 for _, cells in lines]
    if any(len(_ancestry(word, heads)) > len(heads) for word in range(len(heads))):
        raise InputError(path, "starts a sentence whose heads form a loop", f"line {lines[0][0]}")
    punctuation = [cells[_POS] == "PUNCT" for _, cells in lines]
    propositions = []
    for column, predicate in enumerate(predicates, _SENSE + 1):
        marks = {word: cells[column] for word, (_, cells) in enumerate(lines)}
        held = {w: role for w, role in marks.items() if role not in (*_EMPTY, PREDICATE)}
        propositions.append(Proposition(predicate, role_spans(predicate, held, heads, punctuation)))
    return Sentence(tuple(cells[_FORM] for _, cells in lines), tuple(propositions))


def role_spans(
    predicate: int, roles: dict[int, str], heads: Sequence[int], punctuation: Sequence[bool]
) -> tuple[Span, ...]:
    """Return each role's span: the unbroken run of its subtree around its head word.

    The subtrees of the predicate and of other roles are left out.
    An argument can govern its own predicate, as "jurists" does in "retiring jurists".
    """
    owners = [
        next((w for w in _ancestry(word, heads) if w in roles or w == predicate), None)
        for word in range(len(heads))
    ]
    spans = []
    for head, role in sorted(roles.items()):
        if head == predicate:
            continue
        start, end = head, head + 1
        while start > 0 and owners[start - 1] == head:
            start -= 1
        while end < len(heads) and owners[end] == head:
            end += 1
        while start < head and punctuation[start]:
            start += 1
        while end - 1 > head and punctuation[end - 1]:
            end -= 1
        spans.append(Span(start, end, role))
    return tuple(spans)


def _ancestry(word: int, heads: Sequence[int]) -> list[int]:
    """Return the word and its ancestors. With a loop, the list is longer than the sentence."""
    chain = [word]
    while heads[chain[-1]] >= 0 and len(chain) <= len(heads):
        chain.append(heads[chain[-1]])
    return chain
