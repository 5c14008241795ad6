"""Store one split of the items, or a seeded cut of it."""

from pathlib import Path

from namesake.errors import InputError
from namesake.items.item import save_items
from namesake.items.socialiqa import find_splits
from namesake.seeding import subset
from namesake.storage.manifest import data_file


def run(*, source: Path, split: str, seed: int, stored: Path, limit: int | None = None) -> None:
    splits = find_splits(data_file(source))
    if split not in splits:
        raise InputError(source, f"has no {split} split, only {', '.join(splits)}")
    save_items(stored, subset(splits[split].read().items, limit, seed, split))
