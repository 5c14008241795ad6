"""Read pairs of a premise and a hypothesis from a user's table or a published file, and store them.

Labels stay words until a model's own order turns them to numbers.
"""

import logging
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from namesake.errors import InputError
from namesake.reading.grid import Layout
from namesake.reading.rows import Row, header_key
from namesake.reading.tables import read_rows
from namesake.seeding import subset
from namesake.storage.formats import read_records, write_records
from namesake.storage.manifest import data_file
from namesake.studies.conjnli.settings import LABELS

logger = logging.getLogger(__name__)

# Each field's possible headers. If a row has several, the first in this order is used.
_SPELLINGS = {
    "premise": ("premise", "sentence1"),
    "hypothesis": ("hypothesis", "sentence2"),
    "label": ("goldlabel", "label"),
}

_MNLI_MEMBERS = {
    "mnli_train": "train.tsv",
    "mnli_matched": "dev_matched.tsv",
    "mnli_mismatched": "dev_mismatched.tsv",
}


class Pair(NamedTuple):
    id: str  # its row in the source, from 0
    premise: str
    hypothesis: str
    label: str | None = None


def save_pairs(path: Path, pairs: Iterable[Pair]) -> None:
    write_records(path, "pairs", (pair._asdict() for pair in pairs))


def load_pairs(path: Path) -> list[Pair]:
    return [Pair(**record) for record in read_records(path, "pairs")]


def _is_header(cells: Sequence[str]) -> bool:
    keys = set(map(header_key, cells))
    return all(keys.intersection(_SPELLINGS[field]) for field in ("premise", "hypothesis"))


_PAIR_TABLE = Layout(_is_header, "a premise and a hypothesis (or sentence1 and sentence2)")


def read_pairs(path: Path, labelled: bool) -> list[Pair]:
    """Read a user's CSV, TSV, JSON or Parquet. Without `labelled`, any labels are ignored."""
    pairs = []
    for number, row in enumerate(read_rows(path, _PAIR_TABLE)):
        texts = {field: row.text(_column(row, field)) for field in ("premise", "hypothesis")}
        if empty := [field for field, text in texts.items() if not text]:
            raise row.fault(f"has an empty {empty[0]}")
        pairs.append(Pair(str(number), **texts, label=_label(row) if labelled else None))
    return pairs


def read_published(path: Path, labelled: bool, member: str | None = None) -> list[Pair]:
    """Read a TSV of ConjNLI or from MNLI's archive, in which quotation marks are plain text."""
    if member is None:
        with path.open("rb") as file:
            return _read_unquoted(file, str(path), labelled)
    # The archive unpacks to over a gigabyte, most of it parse trees, so it is read as a stream.
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if Path(name).name == member]
        if len(names) != 1:
            raise InputError(path, f"holds {len(names)} files named {member}, and one is needed")
        with archive.open(names[0]) as stream:
            return _read_unquoted(stream, f"{path}/{names[0]}", labelled)


def store_pairs(
    *,
    name: str,
    origin: Literal["published", "generated", "own"],
    source: Path,
    pairs: Path,
    limit: int | None,
    seed: int,
) -> None:
    """Read one set of pairs, and store a seeded sample of at most `limit`."""
    labelled = name != "test"
    if origin == "published":
        found = read_published(data_file(source), labelled, _MNLI_MEMBERS.get(name))
    else:
        found = load_pairs(source) if origin == "generated" else read_pairs(source, labelled)
    kept = subset(found, limit, seed, "pairs", name)
    logger.info("%s: kept %d of the %d pairs in %s", name, len(kept), len(found), source)
    save_pairs(pairs, kept)


def _read_unquoted(lines: Iterable[bytes], source: str, labelled: bool) -> list[Pair]:
    pairs: list[Pair] = []
    columns: list[str] = []
    for number, row in enumerate(_unquoted_rows(lines, source)):
        columns = columns or [_column(row, "premise"), _column(row, "hypothesis")]
        premise, hypothesis = (row.values[column] for column in columns)
        pairs.append(Pair(str(number), premise, hypothesis, _label(row) if labelled else None))
    return pairs


def _unquoted_rows(lines: Iterable[bytes], source: str) -> Iterator[Row]:
    cells = (line.decode("utf-8-sig").rstrip("\r\n").split("\t") for line in lines)
    header = next(cells, [])
    known = {key for spellings in _SPELLINGS.values() for key in spellings}
    wanted = [index for index, name in enumerate(header) if header_key(name) in known]
    for number, row in enumerate(cells, 2):
        if row == [""]:
            continue
        if len(row) != len(header):
            raise InputError(source, f"has {len(row)} of {len(header)} cells", f"line {number}")
        yield Row(source, f"line {number}", {header[index]: row[index] for index in wanted})


def _column(row: Row, field: str) -> str:
    for spelling in _SPELLINGS[field]:
        found = [name for name in row.values if header_key(name) == spelling]
        if len(found) > 1:
            raise row.fault(f"{found[0]!r} and {found[1]!r} could both be the {field}; keep one")
        if found:
            return found[0]
    raise row.fault(f"has no {field} among its fields ({', '.join(list(row.values)[:12])})")


def _label(row: Row) -> str:
    text = row.text(_column(row, "label"))
    if text.casefold() in LABELS:
        return text.casefold()
    advice = f"write one of {', '.join(LABELS)}"
    if re.fullmatch(r"\d+([.,]0+)?", text):
        advice += ", since data sets number them in different orders"
    elif text in ("", "-", "-1"):
        advice += ", or delete the row"
    raise row.fault(f"has the label {text!r}; {advice}")
