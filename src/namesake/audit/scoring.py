"""Score an audit in parts, so that an interrupted one goes on where it stopped."""

import logging
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from namesake.audit.design import Design
from namesake.audit.scores import read_scores, write_scores
from namesake.models.scorer import Scorer
from namesake.progress import progress_bar
from namesake.scoring.stream import chunk_cells, score_templates, scoring_facts

logger = logging.getLogger(__name__)

_TRIAL_TEMPLATES, _TRIAL_CELLS = 4, 12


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
