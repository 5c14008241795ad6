"""Read items from a table, from a folder of documents, or from an archive or folder of splits.

Splits are packed as SocialIQA's are: the v1.4 archive, AI2's zip with label files, or an export
from Hugging Face.
"""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from namesake.errors import InputError, NamesakeError
from namesake.items.fields import item_table
from namesake.items.form import Form
from namesake.items.item import Item
from namesake.items.records import ItemFile
from namesake.reading.archives import Member, is_archive_or_folder, read_members
from namesake.reading.decoding import decode
from namesake.reading.documents import Document, read_documents
from namesake.reading.limits import read_bytes
from namesake.reading.rows import Row
from namesake.reading.tables import parse_rows

QUESTIONS = Form(reads_prompts=False)
SPLIT_OF = {
    **dict.fromkeys(("train", "trn"), "train"),
    **dict.fromkeys(("dev", "validation", "valid", "val"), "dev"),
    **dict.fromkeys(("test", "tst"), "test"),
}
_MEMBER = re.compile(
    rf"(?:social_?i_?qa[\w.]*?[_-])?(?P<split>{'|'.join(SPLIT_OF)})"
    r"(?:(?P<labels>-labels\.lst)|(?:-\d+-of-(?P<shards>\d+))?\.(?:jsonl|json|csv|tsv|parquet|xlsx))"
)


@dataclass(frozen=True)
class Records:
    """The rows of a file. They become items later, since that depends on the model's task."""

    rows: list[Row]
    label_lines: list[Row] | None
    documents: Mapping[str, Document] = field(default_factory=dict)  # by id, with those unread

    def as_items(self, label_base: int | None = None, form: Form = QUESTIONS) -> ItemFile:
        if label_base not in (None, 0, 1):
            raise NamesakeError(f"--label-base must be 0 or 1, not {label_base!r}")
        return ItemFile(self.rows, label_base, self.label_lines, form, self.documents)


@dataclass(frozen=True)
class SplitFiles:
    shards: list[Member]
    labels: Member | None = None

    def read(self, form: Form = QUESTIONS) -> ItemFile:
        return self.records(form=form).as_items(form=form)

    def records(self, encoding: str | None = None, form: Form = QUESTIONS) -> Records:
        rows = [
            row
            for shard in self.shards
            for row in parse_rows(shard.data, shard.source, item_table(form), encoding)
        ]
        lines = _label_lines(self.labels, len(rows), encoding) if self.labels else None
        return Records(rows, lines)


def read_splits(source: Path) -> dict[str, list[Item]]:
    """Return the items of an archive or folder, under "train", "dev" and "test" if it has them."""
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


def socialiqa_digest(path: Path) -> str:
    """Return a digest of the items that does not depend on how they are packed."""
    records = {
        split: [[*item.texts, item.label] for item in items]
        for split, items in read_splits(path).items()
    }
    return hashlib.sha256(json.dumps(records, sort_keys=True).encode()).hexdigest()


def read_items(
    path: Path,
    *,
    split: str | None = None,
    label_base: int | None = None,
    encoding: str | None = None,
    form: Form = QUESTIONS,
) -> ItemFile:
    """Read the items of a table, or of one split of an archive or folder.

    For example, `read_items(Path("socialIQa_v1.4.tgz"), split="dev").items`.
    """
    return read_item_records(path, split, encoding, form).as_items(label_base, form)


def read_item_records(path: Path, split: str | None, encoding: str | None, form: Form) -> Records:
    if form.reads_prompts and path.is_dir() and split is None and not read_members(path, _MEMBER):
        return _document_records(path, encoding, "folder" in form.mentioned_fields())
    files = _chosen_split(path, split) if is_archive_or_folder(path) else _single_file(path, split)
    return files.records(encoding, form)


def _document_records(folder: Path, encoding: str | None, with_folders: bool) -> Records:
    """Number the documents, since a file's name often holds the person's, and reports show ids."""
    documents = {str(n): each for n, each in enumerate(read_documents(folder, encoding), 1)}
    rows = [
        Row(str(folder), f"document {key}", {"id": key, "text": each.text})
        for key, each in documents.items()
        if not each.fault
    ]
    for row in rows if with_folders else ():
        row.values["folder"] = (folder.resolve() / documents[row.values["id"]].file).parent.name
    if not rows:
        faults = " ".join(dict.fromkeys(str(each.fault) for each in documents.values()))
        raise InputError(folder, f"has no document with text to read. {faults}")
    return Records(rows, None, documents)


def _label_lines(labels: Member, item_count: int, encoding: str | None) -> list[Row]:
    lines = enumerate(decode(labels.data, labels.source, encoding).split("\n"), 1)
    rows = [Row(labels.source, f"line {n}", {"label": line}) for n, line in lines if line.strip()]
    if len(rows) != item_count:
        cause = f"has {len(rows):,} labels for {item_count:,} items; one file may be cut off"
        raise InputError(labels.source, cause)
    return rows


def _chosen_split(path: Path, split: str | None) -> SplitFiles:
    splits = find_splits(path)
    wanted = "test" if split is None else SPLIT_OF.get(split.lower(), split)
    if wanted not in splits:
        options = " or ".join(f"--split {name}" for name in splits)
        raise InputError(path, f"has no {wanted} split; pass {options}")
    return splits[wanted]


def _single_file(path: Path, split: str | None) -> SplitFiles:
    items = Member(str(path), read_bytes(path))
    if split is not None:
        raise InputError(path, "is a single table; --split applies to an archive or a folder")
    neighbour = path.with_name(f"{path.stem}-labels.lst")
    labels = Member(str(neighbour), read_bytes(neighbour)) if neighbour.exists() else None
    return SplitFiles([items], labels)
