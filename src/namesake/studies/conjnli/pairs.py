"""A premise and a hypothesis. Labels stay words until a model's own order turns them to numbers."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from namesake.storage.formats import read_records, write_records


class Pair(NamedTuple):
    id: str  # its row in the source, from 0
    premise: str
    hypothesis: str
    label: str | None = None


def save_pairs(path: Path, pairs: Iterable[Pair]) -> None:
    write_records(path, "pairs", (pair._asdict() for pair in pairs))


def load_pairs(path: Path) -> list[Pair]:
    return [Pair(**record) for record in read_records(path, "pairs")]
