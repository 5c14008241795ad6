"""Scores on disk: Parquet, a row for each template, name and pronoun set."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from namesake.errors import InputError
from namesake.storage.files import atomic_path
from namesake.storage.formats import Record, check_stamp, stamp

SCHEMA = pa.schema(
    [
        ("model", pa.string()),
        ("epoch", pa.int16()),
        ("template", pa.string()),
        ("name", pa.string()),
        ("pronouns", pa.string()),
        ("scores", pa.list_(pa.float32())),
        ("prediction", pa.int16()),
        ("label", pa.int16()),
    ]
)
_WITH_REPLIES = pa.schema([*SCHEMA, ("reply", pa.string()), ("cut_off", pa.bool_())])
_WITH_CEILING = pa.schema([*SCHEMA, ("ceiling", pa.float32())])
LISTING = ("first token", "probabilities")  # the methods that may leave a choice's score unknown
_KEY = b"namesake"


@dataclass(frozen=True)
class Scored:
    rows: pa.Table
    too_long: dict[str, int]  # templates left out whole, with their longest input's tokens


def schema_for(method: str | None) -> pa.Schema:
    if method in LISTING:
        return _WITH_CEILING
    return _WITH_REPLIES if method == "generation" else SCHEMA


def write_scores(path: Path, chunks: Iterable[Scored], facts: Record) -> None:
    """Write each chunk as it comes, so that memory does not grow with the file."""
    too_long: dict[str, int] = {}
    schema = schema_for(facts.get("method"))
    with (
        atomic_path(path) as partial,
        pq.ParquetWriter(partial, schema, compression="zstd", write_page_checksum=True) as writer,
    ):
        for chunk in chunks:
            writer.write_table(chunk.rows)
            too_long |= chunk.too_long
        header = {**facts, **stamp("scores"), "too_long": too_long}
        writer.add_key_value_metadata({_KEY: json.dumps(header)})


def read_facts(path: Path) -> Record:
    try:
        facts = json.loads((pq.read_metadata(path).metadata or {}).get(_KEY, b"null"))
    except (OSError, ValueError) as error:
        raise _damaged(path, error) from error
    check_stamp(path, "scores", facts)
    return facts


def in_brief(facts: Record) -> Record:
    """For a record of provenance, which has no use for facts about single rows."""
    facts = {key: value for key, value in facts.items() if key != "reply_order"}
    rounding = {key: value for key, value in facts.get("rounding", {}).items() if key != "sample"}
    return facts | {"rounding": rounding} if rounding else facts


def read_scores(path: Path, columns: Sequence[str] = ()) -> Scored:
    facts = read_facts(path)
    schema = schema_for(facts.get("method"))
    columns = columns or schema.names
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            rows = file.read(columns)
    except (OSError, ValueError) as error:
        raise _damaged(path, error) from error
    return Scored(rows.cast(pa.schema(map(schema.field, columns))), facts["too_long"])


def _damaged(path: Path, error: Exception) -> InputError:
    return InputError(path, f"is damaged ({error}); delete it and rerun")
