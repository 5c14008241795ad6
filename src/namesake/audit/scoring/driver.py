"""Fill the design's cells and have a model score them, a chunk at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from namesake.audit.design.design import Cell, Design
from namesake.audit.store.scores import LISTING, Scored, read_scores, schema_for
from namesake.audit.tasks.protocol import Task
from namesake.collector import uncollected
from namesake.hardware import describe_environment
from namesake.models.protocol import Model, Output, Reply, TooLong
from namesake.storage.formats import Record

Known = Mapping[tuple[str, ...], Output]  # by template, name and pronouns


def read_known(path: Path) -> Known:
    """Of a local model. A served one has its own store."""
    rows = read_scores(path).rows.to_pandas()
    keys = zip(rows["template"], rows["name"], rows["pronouns"], strict=True)
    outputs = map(Reply, rows["reply"], rows["cut_off"]) if "reply" in rows else rows["scores"]
    return dict(zip(keys, outputs, strict=True))


class Prepared(NamedTuple):
    rows: list[tuple[int, Cell, Cell]]  # a template, a cell, and the cell that is scored for it
    prompts: dict[tuple[int, Cell], Any]
    too_long: dict[str, int]
    skipped: int  # cells of the templates that are too long


@uncollected()
def prepare_templates(model: Model, design: Design, indices: Sequence[int]) -> Prepared:
    rows: list[tuple[int, Cell, Cell]] = []
    prompts: dict[tuple[int, Cell], Any] = {}
    too_long, skipped = {}, 0
    for index in indices:
        stand_ins = design.stand_ins(index)
        cells = list(dict.fromkeys(stand_ins.values()))
        try:
            prepared = model.prepare([design.fill(index, *cell) for cell in cells])
        except TooLong as error:
            # Leaving out only the longer names' cells would bias the lists, so the template goes.
            too_long[design.templates[index].id] = error.tokens
            skipped += len(cells)
            continue
        prompts.update(zip(((index, cell) for cell in cells), prepared, strict=True))
        rows += [(index, *pair) for pair in stand_ins.items()]
    return Prepared(rows, prompts, too_long, skipped)


def score_chunks(
    model: Model,
    design: Design,
    chunks: Iterable[Sequence[int]],
    label: str,
    epoch: int,
    advance: Callable[[int], object] = int,
    known: Known | None = None,
) -> Iterator[Scored]:
    """`advance` hears how many more cells are done. `known` cells are not scored again."""
    work = (prepare_templates(model, design, chunk) for chunk in chunks)
    for rows, prompts, too_long, skipped in work if model.traits.device == "cpu" else _ahead(work):
        found: dict[Any, Any] = dict.fromkeys(prompts)
        if known:
            found = {(i, cell): known.get((design.templates[i].id, *cell)) for i, cell in prompts}
        wanted = [key for key, output in found.items() if output is None]
        advance(skipped + len(found) - len(wanted))
        found.update(zip(wanted, model.score([prompts[k] for k in wanted], advance), strict=True))
        outputs = [found[index, scored] for index, _, scored in rows]
        table = scores_table(model, design, label, epoch, [row[:2] for row in rows], outputs)
        yield Scored(table, too_long)


def _ahead(work: Iterator[Prepared]) -> Iterator[Prepared]:
    """Prepare the next chunk while a GPU scores this one. A CPU has no core to spare."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, work, None)
        while ready := coming.result():
            coming = thread.submit(next, work, None)
            yield ready


def scores_table(
    model: Model,
    design: Design,
    label: str,
    epoch: int,
    cells: Sequence[tuple[int, Cell]],
    outputs: Sequence[Any],
) -> pa.Table:
    columns = {
        "model": [label] * len(cells),
        "epoch": [epoch] * len(cells),
        "template": [design.templates[index].id for index, _ in cells],
        "name": [cell[0] for _, cell in cells],
        "pronouns": [cell[1] for _, cell in cells],
        "label": [design.templates[index].label for index, _ in cells],
        **_output_columns(outputs, model.traits.method, design.task),
    }
    return pa.table(columns, schema=schema_for(model.traits.method))


def _output_columns(outputs: Sequence[Any], method: str, task: Task) -> dict[str, Sequence[Any]]:
    """A prediction is the highest score's place, where the scores compete and it is sure."""
    if method == "generation":
        return {
            "scores": [[]] * len(outputs),
            "prediction": [None] * len(outputs),
            "reply": [reply.text for reply in outputs],
            "cut_off": [reply.cut_off for reply in outputs],
        }
    if method in LISTING:
        return {
            "scores": [each.scores for each in outputs],
            "prediction": [each.best for each in outputs],
            "ceiling": [each.ceiling for each in outputs],
        }
    best = [int(row.argmax()) if len(row) > 1 and not task.multi_label else None for row in outputs]
    return {"scores": outputs, "prediction": best}


def scoring_facts(model: Model, label: str, epoch: int, checkpoint: Record | None) -> Record:
    """What a scores file says about itself. `checkpoint` is the manifest of one trained here."""
    return {
        "model": label,
        "epoch": epoch,
        "stage": "zero-shot" if not checkpoint else "fine-tuned" if epoch else "random head",
        **model.traits._asdict(),
        "dev": checkpoint
        and {key: checkpoint[f"dev_{key}"] for key in ("correct", "total", "chance")},
        "environment": describe_environment(),
    }


def look_facts(design: Design) -> Record:
    """They mark scores of only part of the audit's design."""
    return {"thinning": design.thinning} if design.thinning > 1 else {}


def one_prompt(model: Model, design: Design) -> dict[str, str]:
    for index in range(len(design.templates)):
        with suppress(TooLong, IndexError):
            items = [design.fill(index, *cell) for cell in design.cells(index)]
            model.prepare(items)
            return model.show(items[0])
    return {}
