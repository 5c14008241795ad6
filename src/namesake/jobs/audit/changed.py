"""What tells Snakemake that a file has changed. It would miss one replaced by an older file."""

from collections.abc import Iterable
from pathlib import Path

from namesake.errors import InputError
from namesake.storage.files import sha256_of, text_digest


def content_digest(paths: Iterable[str | Path]) -> str:
    return text_digest(*(sha256_of(_existing(path)) for path in paths))


def stamp_digest(paths: Iterable[str | Path]) -> str:
    """Return a digest of sizes and times, for weights that are too large to read at each start.

    It includes the ctime, which no copy keeps.
    """
    stats = (_existing(path).stat() for path in paths)
    return text_digest(*(f"{s.st_size} {s.st_mtime_ns} {s.st_ctime_ns}" for s in stats))


def _existing(path: str | Path) -> Path:
    if not Path(path).is_file():
        raise InputError(path, "does not exist")
    return Path(path)
