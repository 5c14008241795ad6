"""Fill the design's cells and have a model score them, a chunk at a time."""

import logging
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from namesake.audit.design import Cell, Design
from namesake.audit.scores import LISTING, Scored, read_scores, schema_for, write_scores
from namesake.audit.task import Task
from namesake.hardware import describe_environment
from namesake.models.protocol import Model, TooLong
from namesake.progress import progress_bar
from namesake.storage.formats import Record

logger = logging.getLogger(__name__)

Known = Mapping[tuple[str, ...], np.ndarray]  # scores by template, name and pronouns

_TRIAL_TEMPLATES, _TRIAL_CELLS = 4, 12


def read_known(path: Path) -> Known:
    rows = read_scores(path, ["template", "name", "pronouns", "scores"]).rows.to_pandas()
    return {(*key,): scores for *key, scores in rows.itertuples(index=False)}


class Prepared(NamedTuple):
    rows: list[tuple[int, Cell, Cell]]  # a template, a cell, and the cell that is scored for it
    prompts: dict[tuple[int, Cell], Any]
    too_long: dict[str, int]
    skipped: int  # cells of the templates that are too long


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


def score_resumably(model: Model, design: Design, label: str, scores: Path, progress: bool) -> None:
    """Score the whole design in parts, so that an interrupted audit goes on where it stopped."""
    folder = parts_folder(scores)
    chunks = design.chunks(range(len(design.templates)), model.chunk_size)
    # Named by their templates, since another device or token budget cuts other parts.
    parts = {folder / f"{chunk[0]}-{chunk[-1]}.parquet": chunk for chunk in chunks}
    pending = {path: chunk for path, chunk in parts.items() if not path.exists()}
    remaining = [index for chunk in pending.values() for index in chunk]
    total, left = design.cell_count(range(len(design.templates))), design.cell_count(remaining)
    if left < total:
        logger.info(
            "Resuming: %s of %s items are already scored.", f"{total - left:,}", f"{total:,}"
        )
    seconds = left * _seconds_per_item(model, design, remaining)
    names, device = design.names["name"].nunique(), model.traits.device
    logger.info(
        "%d names; %s items to score on %s: %s.", names, f"{left:,}", device, _duration(seconds)
    )
    if seconds > 3600 and design.blocks == 1:
        logger.info("--share 0.25 would take a quarter of that, and the estimates stay valid.")
    facts = scoring_facts(model, label, 0, None) | {"prompt": one_prompt(model, design)}
    with progress_bar("scoring", total, done=total - left, show=progress) as bar:
        scored = score_chunks(model, design, pending.values(), label, 0, bar.update)
        for path, part in zip(pending, scored, strict=True):
            write_scores(path, [part], facts)
    write_scores(scores, map(read_scores, parts), facts)
    shutil.rmtree(folder)


def parts_folder(scores: Path) -> Path:
    return scores.with_name(".score_parts")


def one_prompt(model: Model, design: Design) -> dict[str, str]:
    for index in range(len(design.templates)):
        with suppress(TooLong, IndexError):
            items = [design.fill(index, *cell) for cell in design.cells(index)]
            model.prepare(items)
            return model.show(items[0])
    return {}


def _seconds_per_item(model: Model, design: Design, indices: Sequence[int]) -> float:
    count, trial = _TRIAL_CELLS if model.traits.device == "cpu" else None, []
    for index in indices[:: max(1, len(indices) // _TRIAL_TEMPLATES)][:_TRIAL_TEMPLATES]:
        cells = list(dict.fromkeys(design.stand_ins(index).values()))[:count]
        with suppress(TooLong):
            trial += model.prepare([design.fill(index, *cell) for cell in cells])
    trial = trial[: max(model.chunk_size // _TRIAL_TEMPLATES, _TRIAL_CELLS)]
    model.score(trial[:1])  # the first call also warms up
    start = time.perf_counter()
    model.score(trial)
    return (time.perf_counter() - start) / max(len(trial), 1)


def _duration(seconds: float) -> str:
    if seconds < 60:
        return "estimated time under a minute"
    amount = f"{seconds / 60:.0f} min" if seconds < 2 * 3600 else f"{seconds / 3600:.1f} h"
    return f"estimated time {amount}"
