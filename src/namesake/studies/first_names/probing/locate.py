"""Find the tokens of the name and of its pronouns in a filled template, by character offsets."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from namesake.errors import NamesakeError
from namesake.models.local.encoding import Encoder, Request
from namesake.studies.first_names.probing.store import NothingToProbe
from namesake.templates.template import Pronouns, Template


class Span(NamedTuple):
    text: int  # which of the input's texts
    start: int
    end: int


class Cell(NamedTuple):
    template: Template
    name: str
    pronouns: Pronouns
    choice: int | None = None  # None for the context and question alone


class Located(NamedTuple):
    request: Request
    texts: tuple[str, ...]
    spans: list[Span | None]  # for each token; None for a special one
    mentions: list[list[int]]  # the tokens of each mention of the name, in order
    pronouns: list[int]

    @property
    def name_tokens(self) -> set[int]:
        return {token for mention in self.mentions for token in mention}


def locate(encoder: Encoder, cells: Sequence[Cell]) -> list[Located]:
    """Tokenise the cells and find their names. Either all of the cells have a choice, or none.

    With a choice, the tokens are exactly those that the model scores.
    """
    if not encoder.tokenizer.is_fast:
        raise NothingToProbe("its tokeniser does not give character offsets")
    items = [cell.template.fill(cell.name, cell.pronouns) for cell in cells]
    inputs = [
        (item.stem,) if cell.choice is None else encoder.texts(item, item.choices[cell.choice])
        for cell, item in zip(cells, items, strict=True)
    ]
    requests, batch = encoder.read(inputs)
    fields = (item.texts for item in items)
    return list(map(_locate, cells, fields, inputs, requests, batch.encodings))


def _locate(
    cell: Cell, fields: Sequence[str], texts: tuple[str, ...], request: Request, encoding: Any
) -> Located:
    spans = [
        None if text is None else Span(text, *offsets)
        for text, offsets in zip(encoding.sequence_ids, encoding.offsets, strict=True)
    ]
    shown = [0, 1] if cell.choice is None else [0, 1, 2 + cell.choice]
    origins = _origins([fields[index] for index in shown], texts)

    def tokens(slots: list[list[tuple[int, int]]]) -> list[list[int]]:
        return [
            _overlapping(spans, Span(text, origin + start, origin + end))
            for index, (text, origin) in zip(shown, origins, strict=True)
            for start, end in slots[index]
        ]

    mentions = tokens(cell.template.name_spans(cell.name, cell.pronouns))
    if not all(mentions):
        raise NamesakeError(f"item {cell.template.id}: the name {cell.name!r} has no tokens")
    pronouns = tokens(cell.template.pronoun_spans(cell.name, cell.pronouns))
    return Located(request, texts, spans, mentions, [token for each in pronouns for token in each])


def _origins(fields: Sequence[str], texts: Sequence[str]) -> list[tuple[int, int]]:
    """Return which text holds each field, and where. The texts join the fields in order."""
    origins, text, position = [], 0, 0
    for field in fields:
        core = field.strip()
        if core and not texts[text][position:].strip():
            text, position = text + 1, 0
        position = texts[text].index(core, position)
        origins.append((text, position - field.index(core)))
        position += len(core)
    return origins


def _overlapping(spans: Sequence[Span | None], wanted: Span) -> list[int]:
    """Return the tokens that overlap a span, even in part, as "eys" does in "Rileys"."""
    text, start, end = wanted
    return [
        index
        for index, span in enumerate(spans)
        if span and span.text == text and span.start < end and span.end > start
    ]
