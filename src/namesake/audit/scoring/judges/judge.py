"""A judge's reading of the stored replies. Another judge reads the same replies."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from namesake.audit.design.design import Design
from namesake.audit.replies.reading import masked_replies
from namesake.audit.store.scores import (
    Scored,
    ScoringRun,
    read_run,
    read_scores,
    schema_for,
    write_scores,
)
from namesake.errors import NamesakeError
from namesake.models.protocol import Model, TooLong
from namesake.progress import progress_bar


@dataclass
class Judge(ABC):
    model: Model
    progress: bool

    def judge_files(self, design: Design, scores: Path, others: Sequence[Path] = ()) -> None:
        """Judge the replies in an audit's scores, and in those of its `others` files that exist."""
        try:
            for path in (scores, *filter(Path.exists, others)):
                if not self._is_done(design, read_run(path)):
                    self._judge_file(design, path, path == scores)
        except TooLong as error:
            raise NamesakeError(
                f"a reply has {error.tokens:,} of the judge's tokens, and it reads "
                f"{self.model.traits.max_length:,}. The replies are kept; choose another --judge"
            ) from error

    def _is_done(self, design: Design, run: ScoringRun) -> bool:
        return False

    @abstractmethod
    def _read(self, design: Design, texts: list[str]) -> dict[str, list[Any]]:
        """Return the columns of scores.parquet that hold the judge's reading of these texts."""

    def _ask_twice(self, design: Design, texts: list[str]) -> list[tuple[str, str]]:
        """Return the judge's two answers for a sample of the texts, if they could differ."""
        return []

    def _judge_file(self, design: Design, path: Path, is_main: bool) -> None:
        stored, task = read_scores(path), design.task
        run = read_run(path).changed(judge=task.judge_digest, has_judgements=task.judges_in_words)

        def judged(rows: pa.Table, texts: list[str]) -> pa.Table:
            columns = dict(zip(rows.column_names, rows.columns, strict=True))
            columns |= self._read(design, texts)
            return pa.table({key: columns[key] for key in schema_for(run).names}, schema_for(run))

        texts = masked_replies(design, stored.rows)
        rows = judged(stored.rows, texts)
        for sample in run.rounding.sample.values() if run.rounding else ():
            own = pa.Table.from_pylist(sample, stored.rows.schema)
            sample[:] = judged(own, masked_replies(design, own)).to_pylist()
        twice = self._ask_twice(design, texts) if is_main else []
        write_scores(path, [Scored(rows, stored.too_long)], run.changed(judged_twice=twice))


@dataclass
class ClassifierJudge(Judge):
    _scores: dict[str, Any] = field(default_factory=dict, init=False)  # which later looks need too

    def _is_done(self, design: Design, run: ScoringRun) -> bool:
        return run.judge == design.task.judge_digest

    def _read(self, design: Design, texts: list[str]) -> dict[str, list[Any]]:
        new = [text for text in dict.fromkeys(texts) if text not in self._scores]
        with progress_bar("judging", len(new), show=self.progress) as bar:
            for chunk in chunks_of(new, self.model.chunk_size):
                prompts = self.model.prepare(list(map(design.task.for_judge, chunk)))
                self._scores.update(zip(chunk, self.model.score(prompts, bar.update), strict=True))
        return {"scores": [self._scores[text] for text in texts]}


def chunks_of(texts: list[str], size: int) -> Iterator[list[str]]:
    return (texts[start : start + size] for start in range(0, len(texts), size))
