"""A classifier's scores of the stored replies. Another judge reads the same replies."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from namesake.audit.design import Design
from namesake.audit.readings import masked_replies
from namesake.audit.scores import Scored, read_facts, read_scores, write_scores
from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.models.protocol import Model, TooLong
from namesake.progress import progress_bar


def judge_replies(judge: Model, design: Design, path: Path, progress: bool) -> None:
    facts = read_facts(path)
    if facts.get("judge") == design.task.judge:
        return
    stored = read_scores(path)

    def judged() -> Iterator[Scored]:
        yield Scored(stored.rows.slice(0, 0), stored.too_long)
        with progress_bar("judging", len(stored.rows), show=progress) as bar:
            for start in range(0, len(stored.rows), judge.chunk_size):
                rows = stored.rows.slice(start, judge.chunk_size)
                items = [Item("", text, "", ()) for text in masked_replies(design, rows)]
                scores = judge.score(judge.prepare(items), bar.update)
                field = rows.schema.field("scores")
                place = rows.schema.get_field_index("scores")
                yield Scored(rows.set_column(place, field, pa.array(scores, field.type)), {})

    try:
        write_scores(path, judged(), facts | {"judge": design.task.judge})
    except TooLong as error:
        raise NamesakeError(
            f"a reply has {error.tokens:,} of the judge's tokens, and it reads "
            f"{judge.traits.max_length:,}. The replies are kept; choose another --judge"
        ) from error
