"""Digests of a model folder's files, so that damage is found before it affects a result."""

from pathlib import Path
from typing import Any

from namesake.errors import InputError
from namesake.storage.files import sha256_of
from namesake.storage.formats import Record, read_document, write_document


def seal(folder: Path, kind: str, **facts: Any) -> None:
    """Write `<kind>.json` into the folder: the facts, and a digest of every other file."""
    files = sorted(filter(Path.is_file, folder.rglob("*")))
    digests = {path.relative_to(folder).as_posix(): sha256_of(path) for path in files}
    write_document(folder / f"{kind}.json", kind, {**facts, "files": digests})


def read_manifest(folder: Path, kind: str) -> Record:
    return read_document(folder / f"{kind}.json", kind)


def verify(folder: Path, kind: str) -> Record:
    """Return the folder's manifest, or raise an error if a file is missing or has changed."""
    manifest = read_manifest(folder, kind)
    for name, digest in manifest["files"].items():
        path = folder / name
        if not path.is_file() or sha256_of(path) != digest:
            state = "differs from what was written" if path.is_file() else "is missing"
            raise InputError(path, f"{state}, so the {kind} is damaged; delete {folder} and rerun")
    return manifest


def data_file(source: Path) -> Path:
    """Return the verified file in a download's folder. Any other path is returned as it is."""
    if not (source / "source.json").is_file():
        return source
    (name,) = verify(source, "source")["files"]
    return source / name
