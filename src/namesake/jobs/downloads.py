"""The steps that fetch public data and models."""

from pathlib import Path

from namesake.downloads.data import Digest, fetch_data, lines_digest
from namesake.downloads.hub import find_model, save_snapshot
from namesake.downloads.settings import Source
from namesake.items.read import socialiqa_digest
from namesake.names.ssa import yearly_digest
from namesake.storage.files import sha256_of

_DIGESTS: dict[str, Digest] = {
    "socialiqa": socialiqa_digest,
    "ssa": yearly_digest,
    "mnli": sha256_of,
}


def download_data(*, name: str, source: Source, folder: Path, mirror: Path | None = None) -> None:
    fetch_data(source, _DIGESTS.get(name, lines_digest), folder, mirror)


def download_model(
    *,
    source: str,
    folder: Path,
    revision: str | None = None,
    mirror: Path | None = None,
    adapter: str | None = None,
) -> None:
    save_snapshot(find_model(source, revision, mirror, adapter), source, folder)
