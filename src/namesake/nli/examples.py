"""From pairs to what a classifier reads."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from torch import Tensor

from namesake.models.encoding import Request
from namesake.studies.conjnli.pairs import Pair

_CHUNK = 4096  # the tokeniser's own records of a whole training set would take gigabytes


class PairExample(NamedTuple):
    request: Request
    label: int | None  # in the model's order
    truncated: bool
    features: tuple[Tensor, Tensor] | None = None  # of the premise and the hypothesis

    @property
    def length(self) -> int:
        return len(self.request.tokens)


def encode_pairs(
    pairs: Sequence[Pair], tokenizer: Any, labels: Sequence[str], max_length: int
) -> list[PairExample]:
    """A pair beyond `max_length` loses the end of its longer sentence, and is marked."""

    def requests(some: Sequence[Pair], **options: Any) -> list[Request]:
        texts = [pair.premise for pair in some], [pair.hypothesis for pair in some]
        batch = tokenizer(*texts, split_special_tokens=True, verbose=False, **options)
        segments = batch.get("token_type_ids") or [()] * len(some)
        return [
            Request(tuple(tokens), tuple(types))
            for tokens, types in zip(batch["input_ids"], segments, strict=True)
        ]

    examples = []
    for start in range(0, len(pairs), _CHUNK):
        chunk = pairs[start : start + _CHUNK]
        for pair, request in zip(chunk, requests(chunk, truncation=False), strict=True):
            if truncated := len(request.tokens) > max_length:
                (request,) = requests([pair], truncation="longest_first", max_length=max_length)
            label = None if pair.label is None else labels.index(pair.label)
            examples.append(PairExample(request, label, truncated))
    return examples
