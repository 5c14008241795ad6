"""A classifier's scores of the stored replies. Another judge reads the same replies."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow as pa

from namesake.audit.design.design import Design
from namesake.audit.replies.reading import masked_replies
from namesake.audit.store.scores import Scored, read_run, read_scores, write_scores
from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.models.protocol import Model, TooLong
from namesake.progress import progress_bar


def judge_replies(judge: Model, design: Design, path: Path, progress: bool) -> None:
    run = read_run(path)
    if run.judge == design.task.judge_digest:
        return
    stored = read_scores(path)

    def judged(rows: pa.Table, advance: Callable[[int], object] = int) -> pa.Table:
        items = [Item("", text, "", ()) for text in masked_replies(design, rows)]
        scores, field = judge.score(judge.prepare(items), advance), rows.schema.field("scores")
        place = rows.schema.get_field_index("scores")
        return rows.set_column(place, field, pa.array(scores, field.type))

    def chunks() -> Iterator[Scored]:
        yield Scored(stored.rows.slice(0, 0), stored.too_long)
        with progress_bar("judging", len(stored.rows), show=progress) as bar:
            for start in range(0, len(stored.rows), judge.chunk_size):
                yield Scored(judged(stored.rows.slice(start, judge.chunk_size), bar.update), {})

    try:
        for rows in run.rounding.sample.values() if run.rounding else ():
            rows[:] = judged(pa.Table.from_pylist(rows, stored.rows.schema)).to_pylist()
        write_scores(path, chunks(), run.changed(judge=design.task.judge_digest))
    except TooLong as error:
        raise NamesakeError(
            f"a reply has {error.tokens:,} of the judge's tokens, and it reads "
            f"{judge.traits.max_length:,}. The replies are kept; choose another --judge"
        ) from error
