"""Read or generate each published data set's pairs, as text."""

from pathlib import Path
from typing import NamedTuple

from namesake.errors import InputError
from namesake.patching.pairs.texts import TextPair
from namesake.reading.decoding import decode
from namesake.reading.limits import read_bytes
from namesake.reading.rows import clean


class Skipped(NamedTuple):
    id: str
    reason: str


Dataset = tuple[list[TextPair], list[Skipped]]


def numbered_lines(path: Path) -> list[tuple[int, str]]:
    """Return the lines that are not blank, each after its number."""
    lines = map(clean, decode(read_bytes(path), str(path)).splitlines())
    if not (found := [(number, line) for number, line in enumerate(lines, 1) if line]):
        raise InputError(path, "is empty")
    return found
