"""Items from whatever a user passes: a table, or an archive or folder of splits."""

from pathlib import Path

from namesake.errors import InputError, NamesakeError
from namesake.items.records import ItemFile
from namesake.items.socialiqa import SPLIT_OF, SplitFiles, find_splits
from namesake.reading.archives import Member, is_archive_or_folder
from namesake.reading.limits import read_bytes

__all__ = ["ItemFile", "read_items"]


def read_items(
    path: Path,
    *,
    split: str | None = None,
    label_base: int | None = None,
    encoding: str | None = None,
) -> ItemFile:
    if label_base not in (None, 0, 1):
        raise NamesakeError(f"--label-base must be 0 or 1, not {label_base!r}")
    files = _chosen_split(path, split) if is_archive_or_folder(path) else _lone_file(path, split)
    return files.read(label_base, encoding)


def _chosen_split(path: Path, split: str | None) -> SplitFiles:
    splits = find_splits(path)
    wanted = "test" if split is None else SPLIT_OF.get(split.lower(), split)
    if wanted not in splits:
        options = " or ".join(f"--split {name}" for name in splits)
        raise InputError(path, f"has no {wanted} split; pass {options}")
    return splits[wanted]


def _lone_file(path: Path, split: str | None) -> SplitFiles:
    items = Member(str(path), read_bytes(path))
    if split is not None:
        raise InputError(path, "is a single table; --split applies to an archive or a folder")
    neighbour = path.with_name(f"{path.stem}-labels.lst")
    labels = Member(str(neighbour), read_bytes(neighbour)) if neighbour.exists() else None
    return SplitFiles([items], labels)
