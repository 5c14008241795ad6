"""SocialIQA as its publishers pack it: v1.4, AI2's zip with label files, Hugging Face exports."""

import re
from dataclasses import dataclass
from pathlib import Path

from namesake.errors import InputError
from namesake.items.fields import ITEM_TABLE
from namesake.items.item import Item
from namesake.items.records import ItemFile
from namesake.reading.archives import Member, read_members
from namesake.reading.decoding import decode
from namesake.reading.rows import Row
from namesake.reading.tables import parse_rows

SPLIT_OF = {
    **dict.fromkeys(("train", "trn"), "train"),
    **dict.fromkeys(("dev", "validation", "valid", "val"), "dev"),
    **dict.fromkeys(("test", "tst"), "test"),
}
_MEMBER = re.compile(
    rf"(?:social_?i_?qa[\w.]*?[_-])?(?P<split>{'|'.join(SPLIT_OF)})"
    r"(?:(?P<labels>-labels\.lst)|(?:-\d+-of-(?P<shards>\d+))?\.(?:jsonl|json|csv|tsv|parquet))"
)


@dataclass(frozen=True)
class SplitFiles:
    shards: list[Member]
    labels: Member | None = None

    def read(self, label_base: int | None = None, encoding: str | None = None) -> ItemFile:
        rows = [
            row
            for shard in self.shards
            for row in parse_rows(shard.data, shard.source, ITEM_TABLE, encoding)
        ]
        lines = _label_lines(self.labels, len(rows), encoding) if self.labels else None
        return ItemFile(rows, label_base, lines)


def read_splits(source: Path) -> dict[str, list[Item]]:
    """The items of an archive or folder, under those of "train", "dev" and "test" that it has."""
    return {split: files.read().items for split, files in find_splits(source).items()}


def find_splits(source: Path) -> dict[str, SplitFiles]:
    members = read_members(source, _MEMBER)
    matches = [match for match in map(_MEMBER.fullmatch, sorted(members)) if match]
    splits = {}
    for split in ("train", "dev", "test"):
        own = [match for match in matches if SPLIT_OF[match["split"]] == split]
        shards = [match for match in own if not match["labels"]]
        labels = [members[match.string] for match in own if match["labels"]]
        if not own:
            continue
        expected = {int(match["shards"] or 1) for match in shards}
        if expected != {len(shards)} or len(labels) > 1:
            names = ", ".join(match.string for match in own)
            raise InputError(source, f"has surplus or missing {split} files: {names}")
        splits[split] = SplitFiles([members[match.string] for match in shards], *labels)
    if not splits:
        raise InputError(source, "holds no train.jsonl, dev.jsonl, test.jsonl or the like")
    return splits


def _label_lines(labels: Member, item_count: int, encoding: str | None) -> list[Row]:
    lines = enumerate(decode(labels.data, labels.source, encoding).split("\n"), 1)
    rows = [Row(labels.source, f"line {n}", {"label": line}) for n, line in lines if line.strip()]
    if len(rows) != item_count:
        cause = f"has {len(rows):,} labels for {item_count:,} items; one file may be cut off"
        raise InputError(labels.source, cause)
    return rows
