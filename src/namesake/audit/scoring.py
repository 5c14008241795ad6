"""Fill the design's cells and have a model score them, a chunk at a time."""

import logging
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from namesake.audit.design import Design
from namesake.audit.scores import SCHEMA, Scored, read_scores, write_scores
from namesake.hardware import describe_environment
from namesake.models.scorer import Scorer
from namesake.progress import progress_bar
from namesake.storage.formats import Record

logger = logging.getLogger(__name__)

Known = Mapping[tuple[str, ...], np.ndarray]  # scores by template, name and pronouns

_TRIAL_TEMPLATES, _TRIAL_CELLS = 4, 12


def read_known(path: Path) -> Known:
    rows = read_scores(path, ["template", "name", "pronouns", "scores"]).rows.to_pandas()
    return {(*key,): scores for *key, scores in rows.itertuples(index=False)}


def chunk_cells(scorer: Scorer) -> int:
    """Enough cells to fill some dozens of batches, which bounds the memory that a shard takes."""
    return max(256, scorer.token_budget // 2)


def score_templates(
    scorer: Scorer,
    design: Design,
    indices: Sequence[int],
    model: str,
    epoch: int,
    advance: Callable[[int], object] = int,
    known: Known | None = None,
) -> Scored:
    """`advance` hears how many more cells are done. `known` cells are not scored again."""
    keys, encoded, too_long = [], [], {}
    for index in indices:
        template, cells = design.templates[index], design.cells(index)
        requests = scorer.encoder.encode([template.fill(*cell) for cell in cells])
        longest = max(map(scorer.encoder.length, requests), default=0)
        # Leaving out only the longer names' cells would bias the lists, so the template goes.
        if longest > scorer.encoder.max_length:
            too_long[template.id] = longest
            advance(len(cells))
        else:
            keys += [(template, *cell) for cell in cells]
            encoded += requests

    old = [(known or {}).get((template.id, *cell)) for template, *cell in keys]
    wanted = [requests for requests, found in zip(encoded, old, strict=True) if found is None]
    advance(len(keys) - len(wanted))
    new = iter(scorer.score(wanted, advance))
    scores = [next(new) if found is None else found for found in old]
    columns = {
        "model": [model] * len(keys),
        "epoch": [epoch] * len(keys),
        "template": [template.id for template, _, _ in keys],
        "name": [name for _, name, _ in keys],
        "pronouns": [pronouns for _, _, pronouns in keys],
        "scores": scores,
        "prediction": [int(row.argmax()) for row in scores],
        "label": [template.label for template, _, _ in keys],
    }
    return Scored(pa.table(columns, schema=SCHEMA), too_long)


def scoring_facts(scorer: Scorer, model: str, epoch: int, checkpoint: Record | None) -> Record:
    """What a scores file says about itself. `checkpoint` is the manifest of one trained here."""
    return {
        "model": model,
        "epoch": epoch,
        "stage": "zero-shot" if not checkpoint else "fine-tuned" if epoch else "random head",
        "method": "likelihood" if scorer.encoder.layout == "likelihood" else "head",
        "chat": scorer.encoder.chat,
        "precision": str(scorer.model.dtype).removeprefix("torch."),
        "device": scorer.model.device.type,
        "fallback_reason": scorer.fallback_reason,
        "max_length": scorer.encoder.max_length,
        "dev": checkpoint
        and {key: checkpoint[f"dev_{key}"] for key in ("correct", "total", "chance")},
        "environment": describe_environment(),
    }


def score_resumably(
    scorer: Scorer, design: Design, model: str, scores: Path, progress: bool
) -> None:
    folder = parts_folder(scores)
    chunks = design.chunks(range(len(design.templates)), chunk_cells(scorer))
    # Named by their templates, since another device or token budget cuts other parts.
    parts = {folder / f"{chunk[0]}-{chunk[-1]}.parquet": chunk for chunk in chunks}
    pending = {path: chunk for path, chunk in parts.items() if not path.exists()}
    remaining = [index for chunk in pending.values() for index in chunk]
    total, left = design.cell_count(range(len(design.templates))), design.cell_count(remaining)
    if left < total:
        logger.info(
            "Resuming: %s of %s items are already scored.", f"{total - left:,}", f"{total:,}"
        )
    seconds = left * _seconds_per_item(scorer, design, remaining)
    logger.info(
        "%s items to score on %s: %s.", f"{left:,}", scorer.model.device, _duration(seconds)
    )
    if seconds > 3600 and design.blocks == 1:
        logger.info("--share 0.25 would take a quarter of that, and the estimates stay valid.")

    facts = scoring_facts(scorer, model, 0, None)
    with progress_bar("scoring", total, done=total - left, show=progress) as bar:
        for path, chunk in pending.items():
            write_scores(
                path, [score_templates(scorer, design, chunk, model, 0, bar.update)], facts
            )
    write_scores(scores, map(read_scores, parts), facts)
    shutil.rmtree(folder)


def parts_folder(scores: Path) -> Path:
    return scores.with_name(".score_parts")


def _seconds_per_item(scorer: Scorer, design: Design, indices: Sequence[int]) -> float:
    spread = indices[:: max(1, len(indices) // _TRIAL_TEMPLATES)][:_TRIAL_TEMPLATES]
    cells = _TRIAL_CELLS if scorer.model.device.type == "cpu" else None
    items = [design.templates[i].fill(*cell) for i in spread for cell in design.cells(i)[:cells]]
    encoder = scorer.encoder
    trial = [r for r in encoder.encode(items) if encoder.length(r) <= encoder.max_length]
    scorer.score(trial[:1])  # the first call also warms up
    start = time.perf_counter()
    scorer.score(trial)
    return (time.perf_counter() - start) / max(len(trial), 1)


def _duration(seconds: float) -> str:
    if seconds < 60:
        return "estimated time under a minute"
    amount = f"{seconds / 60:.0f} min" if seconds < 2 * 3600 else f"{seconds / 3600:.1f} h"
    return f"estimated time {amount}"
