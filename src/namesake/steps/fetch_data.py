"""Fetch one public data set."""

from pathlib import Path

from namesake.names.ssa import yearly_digest
from namesake.sources.data import Digest, fetch_data, lines_digest, socialiqa_digest
from namesake.sources.settings import Source
from namesake.storage.files import sha256_of

_DIGESTS: dict[str, Digest] = {
    "socialiqa": socialiqa_digest,
    "ssa": yearly_digest,
    "mnli": sha256_of,
}


def run(*, name: str, source: Source, folder: Path, mirror: Path | None = None) -> None:
    fetch_data(source, _DIGESTS.get(name, lines_digest), folder, mirror)
