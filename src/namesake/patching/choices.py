"""A pair from two versions of one multiple-choice item."""

from collections.abc import Sequence
from itertools import groupby

from namesake.errors import NamesakeError
from namesake.models.encoding import Request
from namesake.patching.runs import Pair, Piece, Response, join, splice

Marked = tuple[Request, Sequence[str]]  # a choice, and the span of each of its tokens


def choice_pair(
    id: str, original: Sequence[Marked], changed: Sequence[Marked], answer: int, causal: bool
) -> Pair:
    """y is the odds of `answer` against all other choices.

    Neighbouring tokens of one span make a piece, such as a name. The two versions need the same
    pieces in the same order, of any lengths. Each span's name is then a mediator's `at`.
    """
    texts = []
    for one, other in zip(original, changed, strict=True):
        ours, theirs = _pieces(*one), _pieces(*other)
        if [span for span, _ in ours] != [span for span, _ in theirs]:
            raise NamesakeError(f"pair {id}: its two inputs do not have the same spans in order")
        if one[0].targets != other[0].targets:
            raise NamesakeError(f"pair {id}: a choice that is scored by likelihood differs")
        pieces = [Piece(span, a, b) for (span, a), (_, b) in zip(ours, theirs, strict=True)]
        texts.append(splice(pieces))
    rows, sequences = join(texts, causal)
    targets = tuple(request.targets for request, _ in original)
    reads = tuple(
        sequence[-(len(wanted) or 1) :] if causal else sequence[:1]
        for sequence, wanted in zip(sequences, targets, strict=True)
    )
    others = tuple(index for index in range(len(texts)) if index != answer)
    response = Response("tokens" if targets[0] else "choices", reads, (answer,), others, targets)
    return Pair(id, rows, sequences, causal, response)


def _pieces(request: Request, spans: Sequence[str]) -> list[tuple[str, list[tuple[int, int]]]]:
    segments = request.segments or (0,) * len(request.tokens)
    tokens = zip(spans, request.tokens, segments, strict=True)
    return [
        (span, [(token, segment) for _, token, segment in group])
        for span, group in groupby(tokens, key=lambda entry: entry[0])
    ]
