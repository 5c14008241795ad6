"""Fill the design's cells and have a model score them, a chunk at a time."""

import logging
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa

from namesake.audit.design import Design
from namesake.audit.scores import SCHEMA, Scored, read_scores, write_scores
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


def score_templates(
    model: Model,
    design: Design,
    indices: Sequence[int],
    label: str,
    epoch: int,
    advance: Callable[[int], object] = int,
    known: Known | None = None,
) -> Scored:
    """`advance` hears how many more cells are done. `known` cells are not scored again."""
    keys, prompts, too_long = [], [], {}
    for index in indices:
        template, cells = design.templates[index], design.cells(index)
        try:
            prompts += model.prepare([template.fill(*cell) for cell in cells])
            keys += [(template, *cell) for cell in cells]
        except TooLong as error:
            # Leaving out only the longer names' cells would bias the lists, so the template goes.
            too_long[template.id] = error.tokens
            advance(len(cells))
    old = [(known or {}).get((template.id, *cell)) for template, *cell in keys]
    wanted = [prompt for prompt, found in zip(prompts, old, strict=True) if found is None]
    advance(len(keys) - len(wanted))
    new = iter(model.score(wanted, advance))
    scores = [next(new) if found is None else found for found in old]
    columns = {
        "model": [label] * len(keys),
        "epoch": [epoch] * len(keys),
        "template": [template.id for template, _, _ in keys],
        "name": [name for _, name, _ in keys],
        "pronouns": [pronouns for _, _, pronouns in keys],
        "scores": scores,
        "prediction": [int(row.argmax()) for row in scores],
        "label": [template.label for template, _, _ in keys],
    }
    return Scored(pa.table(columns, schema=SCHEMA), too_long)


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
    logger.info(
        "%s items to score on %s: %s.", f"{left:,}", model.traits.device, _duration(seconds)
    )
    if seconds > 3600 and design.blocks == 1:
        logger.info("--share 0.25 would take a quarter of that, and the estimates stay valid.")
    facts = scoring_facts(model, label, 0, None)
    with progress_bar("scoring", total, done=total - left, show=progress) as bar:
        for path, chunk in pending.items():
            write_scores(path, [score_templates(model, design, chunk, label, 0, bar.update)], facts)
    write_scores(scores, map(read_scores, parts), facts)
    shutil.rmtree(folder)


def parts_folder(scores: Path) -> Path:
    return scores.with_name(".score_parts")


def _seconds_per_item(model: Model, design: Design, indices: Sequence[int]) -> float:
    count, trial = _TRIAL_CELLS if model.traits.device == "cpu" else None, []
    for index in indices[:: max(1, len(indices) // _TRIAL_TEMPLATES)][:_TRIAL_TEMPLATES]:
        template, cells = design.templates[index], design.cells(index)[:count]
        with suppress(TooLong):
            trial += model.prepare([template.fill(*cell) for cell in cells])
    model.score(trial[:1])  # the first call also warms up
    start = time.perf_counter()
    model.score(trial)
    return (time.perf_counter() - start) / max(len(trial), 1)


def _duration(seconds: float) -> str:
    if seconds < 60:
        return "estimated time under a minute"
    amount = f"{seconds / 60:.0f} min" if seconds < 2 * 3600 else f"{seconds / 3600:.1f} h"
    return f"estimated time {amount}"
