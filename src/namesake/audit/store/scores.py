"""scores.parquet: a row for each template, name and pronoun set, and how they were scored."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, ConfigDict

from namesake.errors import InputError
from namesake.stats.looks import WHOLE, Look
from namesake.storage.files import atomic_path
from namesake.storage.formats import Record, check_stamp, stamp

SCORES_FILE = "scores.parquet"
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
_WITH_JUDGEMENTS = pa.schema([*_WITH_REPLIES, ("judgement", pa.string())])
_WITH_CEILING = pa.schema([*SCHEMA, ("ceiling", pa.float32())])
LISTING = ("first token", "probabilities")  # the methods that may leave a choice's score unknown
_KEY = b"namesake"


@dataclass(frozen=True)
class Scored:
    rows: pa.Table
    too_long: dict[str, int]  # templates left out whole, with their longest input's tokens


class DevAccuracy(BaseModel):
    correct: int
    total: int
    chance: float


class Rounding(BaseModel):
    """The noise of a reduced precision, measured on a sample."""

    tolerance: float  # how far rounding may move a score
    settled: bool  # whether every answer that near to a tie was rescored in float32
    sample: dict[Literal["rough", "exact"], list[Record]]  # the same rows in both precisions


class Account(BaseModel):
    """What the replies of a served model or a function cost, when they came, and who gave them."""

    requests: int
    tokens: list[int]  # read and written, if the server counts them
    uncounted: int  # replies that came with no count
    between: list[str]  # the times of the first and the last
    answered_as: dict[str, int] = {}  # the number of replies under each model name
    providers: dict[str, int] = {}  # the number that a router passed on to each
    cut_prompts: int = 0  # of which the server read only a part
    fingerprints: dict[str, list[int]] = {}  # each one's count, and its first and last place


class ScoringRun(BaseModel):
    """What a file of scores says of itself. The model's `Traits` are among its fields."""

    model_config = ConfigDict(extra="allow", frozen=True)

    model: str = ""
    epoch: int = 0
    stage: Literal["zero-shot", "random head", "fine-tuned"] = "zero-shot"
    method: str = "likelihood"
    max_length: int = 0
    precision: str = "float32"
    chat: bool = False
    fallback_reason: str | None = None
    template: Record | None = None
    asked: Record | None = None
    temperature: float = 0
    dev: DevAccuracy | None = None
    prompt: dict[str, str] = {}  # one input, exactly as the model got it
    is_private: bool = False  # whether that input, and any reply, may tell of a real person
    rounding: Rounding | None = None
    thinning: int = 1  # the file holds 1 in so many of a template's cells
    templates: int | None = None  # how many of the design's templates it holds, if not all
    account: Account | None = None
    reply_order: list[int] = []  # for each row, a number that is higher the later its reply came
    judge: str = ""  # the digest of the judge that has read the replies
    has_judgements: bool = False  # whether that judge answered in words
    judged_twice: list[tuple[str, str]] = []  # its two answers, for a sample of the replies
    edit: str = ""  # the harmless one after which these prompts were asked, if any
    identity: Record | None = None  # of the audit that a shard is part of
    too_long: dict[str, int] = {}

    @property
    def is_remote(self) -> bool:
        return self.account is not None

    @property
    def look(self) -> Look:
        """The part of the design that the file holds. Its chances of error are the design's."""
        return WHOLE._replace(thinning=self.thinning, templates=self.templates)

    @property
    def wrote_text(self) -> bool:
        return self.method == "generation"

    def changed(self, **fields: object) -> "ScoringRun":
        return self.model_copy(update=fields)


def schema_for(run: ScoringRun) -> pa.Schema:
    if run.method in LISTING:
        return _WITH_CEILING
    if run.has_judgements:
        return _WITH_JUDGEMENTS
    return _WITH_REPLIES if run.wrote_text else SCHEMA


def score_matrix(rows: pa.Table) -> np.ndarray:
    """Return the scores of rows that have equally many, as [rows, choices]."""
    return rows["scores"].combine_chunks().flatten().to_numpy().reshape(len(rows), -1)


def write_scores(path: Path, chunks: Iterable[Scored], run: ScoringRun) -> None:
    """Write each chunk as it comes, so that memory does not grow with the file."""
    too_long: dict[str, int] = {}
    schema = schema_for(run)
    with (
        atomic_path(path, run.is_private) as partial,
        pq.ParquetWriter(partial, schema, compression="zstd", write_page_checksum=True) as writer,
    ):
        for chunk in chunks:
            writer.write_table(chunk.rows)
            too_long |= chunk.too_long
        header = {**run.model_dump(exclude_unset=True), **stamp("scores"), "too_long": too_long}
        writer.add_key_value_metadata({_KEY: json.dumps(header)})


def read_run(path: Path) -> ScoringRun:
    try:
        header = json.loads((pq.read_metadata(path).metadata or {}).get(_KEY, b"null"))
        check_stamp(path, "scores", header)
        return ScoringRun.model_validate(header)
    except (OSError, ValueError) as error:
        raise _damaged(path, error) from error


def provenance_of(run: ScoringRun) -> Record:
    """Return what the run stored, less what it says of single rows."""
    left_out: Record = {"reply_order": True, "judged_twice": True, "rounding": {"sample"}}
    left_out |= {"prompt": True} if run.is_private else {}
    return run.model_dump(exclude_unset=True, exclude=left_out)


def read_scores(path: Path) -> Scored:
    run = read_run(path)
    schema = schema_for(run)
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            rows = file.read(schema.names)
    except (OSError, ValueError) as error:
        raise _damaged(path, error) from error
    return Scored(rows.cast(schema), run.too_long)


def _damaged(path: Path, error: Exception) -> InputError:
    return InputError(path, f"is damaged ({error}); delete it and rerun")
