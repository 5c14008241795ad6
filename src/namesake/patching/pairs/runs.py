"""A pair's two inputs, laid out on shared rows so that a row of one can patch that of the other."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from namesake.errors import NamesakeError
from namesake.patching.mediators import Mediator

ORIGINAL, CHANGED = 0, 1
Tokens = list[tuple[int, int]]  # each token's id and segment


class Token(NamedTuple):
    id: int
    position: int
    segment: int = 0
    present: bool = True  # other rows attend to it


class Row(NamedTuple):
    original: Token
    changed: Token
    span: str


class Piece(NamedTuple):
    """A stretch of text in both inputs."""

    span: str
    original: Tokens
    changed: Tokens


@dataclass(frozen=True)
class Response:
    """y is the summed weight of the `numerator` options over that of the `denominator` options.

    An option's log weight is, for `tokens`, the log-probability of its targets; for `labels`, a
    classifier's logit; and for `choices`, a multiple-choice head's score.
    """

    kind: Literal["tokens", "labels", "choices"]
    reads: tuple[tuple[int, ...], ...]  # the rows read for each option; for `labels`, just one
    numerator: tuple[int, ...]
    denominator: tuple[int, ...]
    targets: tuple[tuple[int, ...], ...] = ()
    per_token: bool = False  # the geometric mean of the targets' probabilities, not their product
    # If given, it replaces log y: a function from the scores, [runs, options], to [runs].
    measure: Callable[[Any], Any] | None = None

    @property
    def rows(self) -> list[int]:
        return sorted({row for rows in self.reads for row in rows})


@dataclass(frozen=True, eq=False)
class Pair:
    id: str
    rows: tuple[Row, ...]
    sequences: tuple[tuple[int, ...], ...]  # the rows of each text that the model reads
    causal: bool
    response: Response
    padded: bool = False  # absent rows are the model's own padding, whose states can be patched in

    @cached_property
    def inputs(self) -> np.ndarray:
        """The tokens as an array of [run, row, field of Token]."""
        return np.array([row[:2] for row in self.rows], dtype=np.int64).transpose(1, 0, 2)

    @cached_property
    def sees(self) -> np.ndarray:
        """Whether a query row attends to a key row, before absent rows are masked."""
        sees = np.zeros((len(self.rows),) * 2, dtype=bool)
        for rows in self.sequences:
            sees[np.ix_(rows, rows)] = True
        return np.tril(sees) if self.causal else sees

    @cached_property
    def spans(self) -> Mapping[str, np.ndarray]:
        names = np.array([row.span for row in self.rows])
        prompt = names != "continuation"
        return {name: names == name for name in ("change", *names)} | {
            "all": np.ones_like(prompt),
            "prompt": prompt,
            "last": np.arange(len(names)) == np.flatnonzero(prompt & self.shared)[-1],
        }

    @cached_property
    def shared(self) -> np.ndarray:
        """The rows that both inputs have."""
        return (self.inputs[ORIGINAL, :, 3] & self.inputs[CHANGED, :, 3]).astype(bool)

    @property
    def is_aligned(self) -> bool:
        """Whether each row has the same place in both inputs."""
        return self.padded or bool(self.shared.all())

    def downstream(self, rows: np.ndarray) -> np.ndarray:
        """Return a mask of the given rows and of all that attend to them."""
        return rows | self.sees[:, rows].any(axis=1)

    @cached_property
    def differing(self) -> np.ndarray:
        """The rows whose states can differ between the two runs."""
        return self.downstream((self.inputs[ORIGINAL] != self.inputs[CHANGED]).any(axis=1))

    def patched_rows(self, mediator: Mediator) -> np.ndarray:
        if (rows := self.spans.get(mediator.span)) is None:
            known = ", ".join(sorted(self.spans))
            raise NamesakeError(f"pair {self.id} has no {mediator.span!r} positions, only {known}")
        if self.padded or mediator.is_whole_state or mediator.site == "position":
            return rows
        if mediator.site == "head" and not self.shared.all():
            raise NamesakeError(
                f"pair {self.id}: its inputs differ in length, so one's attention weights do not "
                "fit the other; patch the site head_output, or reword it"
            )
        return rows & self.shared


def splice(pieces: Sequence[Piece]) -> list[Row]:
    """Lay the pieces out as rows, aligning each by its last token.

    The shorter side's spare rows are absent. Their positions count back from the piece, so that
    tokens patched in there move no other token.
    """
    sides: tuple[list[Token], list[Token]] = ([], [])
    positions, spans = [0, 0], []
    for span, *texts in pieces:
        length = max(map(len, texts))
        spans += [span] * length
        for run, text in enumerate(texts):
            spare = range(positions[run] - length + len(text), positions[run])
            sides[run].extend(Token(0, position, present=False) for position in spare)
            sides[run].extend(
                Token(token, position, segment)
                for position, (token, segment) in enumerate(text, positions[run])
            )
            positions[run] += len(text)
    return [Row(*row) for row in zip(*sides, spans, strict=True)]


def join(
    texts: Sequence[Sequence[Row]], causal: bool
) -> tuple[tuple[Row, ...], tuple[tuple[int, ...], ...]]:
    """Return the rows of several texts, and each text's indices. Causal texts share prefixes."""
    rows: list[Row] = []
    known: dict[tuple[int, Row], int] = {}
    sequences = []
    for text in texts:
        path: list[int] = []
        for row in text:
            key = (path[-1] if path else -1, row)
            if not causal or key not in known:
                known[key] = len(rows)
                rows.append(row)
            path.append(known[key])
        sequences.append(tuple(path))
    return tuple(rows), tuple(sequences)
