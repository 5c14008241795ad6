"""A pair as text, before any model's tokeniser has seen it."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from namesake.storage.formats import read_records, write_records


@dataclass(frozen=True)
class TextPair:
    """y is p(numerator) / p(denominator): continuations, words for [MASK], or labels."""

    id: str
    original: str
    changed: str
    numerator: str
    denominator: str
    original_second: str = ""  # a classifier's second text, such as a hypothesis
    changed_second: str = ""
    group: str = ""  # pairs of one group are not independent evidence


class Skipped(NamedTuple):
    id: str
    reason: str


Dataset = tuple[list[TextPair], list[Skipped]]


def save_pairs(path: Path, pairs: Iterable[TextPair]) -> None:
    write_records(path, "mediation-pairs", map(asdict, pairs))


def load_pairs(path: Path) -> list[TextPair]:
    return [TextPair(**record) for record in read_records(path, "mediation-pairs")]
