"""Score a design with a local model in stored parts, so that an interrupted audit goes on."""

import logging
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from namesake.audit.design.design import Design
from namesake.audit.outcomes import read_grid
from namesake.audit.scoring.driver import (
    look_facts,
    one_prompt,
    read_known,
    score_chunks,
    scoring_facts,
)
from namesake.audit.scoring.rounding import rounding_facts, settle_cut, settle_ties
from namesake.audit.store.folder import parts_folder
from namesake.audit.store.scores import read_scores, write_scores
from namesake.errors import NamesakeError
from namesake.models.protocol import Model, TooLong
from namesake.models.remote.asker import Asker
from namesake.progress import progress_bar

logger = logging.getLogger(__name__)

_TRIAL_TEMPLATES, _TRIAL_CELLS = 4, 12
_SAME_SCORE = 1e-3  # in float32, on another machine and in other batches


def score_resumably(model: Model, design: Design, label: str, scores: Path, progress: bool) -> None:
    """`scores` may hold an earlier look, whose cells are not scored again."""
    known = read_known(scores) if scores.exists() else None
    folder = parts_folder(scores)
    own = folder / f"look_{design.thinning}" if design.thinning > 1 else folder
    chunks = design.chunks(range(len(design.templates)), model.chunk_size)
    # Named by their templates, since another device or token budget cuts other parts.
    parts = {own / f"{chunk[0]}-{chunk[-1]}.parquet": chunk for chunk in chunks}
    pending = {path: chunk for path, chunk in parts.items() if not path.exists()}
    remaining = [index for chunk in pending.values() for index in chunk]
    total, left = design.cell_count(range(len(design.templates))), design.cell_count(remaining)
    _announce(model, design, remaining, total, design.cell_count(remaining, known or ()))
    facts = scoring_facts(model, label, 0, None) | {"prompt": one_prompt(model, design)}
    facts |= rounding_facts(model, design) | look_facts(design)
    with progress_bar("scoring", total, done=total - left, show=progress) as bar:
        scored = score_chunks(model, design, pending.values(), label, 0, bar.update, known)
        for path, part in zip(pending, settle_ties(model, design, scored, facts), strict=True):
            write_scores(path, [part], facts)
    write_scores(scores, *settle_cut(model, design, map(read_scores, parts), facts))
    shutil.rmtree(own)
    with suppress(OSError):  # it may hold the parts of a larger look
        folder.rmdir()


def gives_stored_scores(model: Model, design: Design, scores: Path) -> bool:
    """Whether the file has the design's cells, and one of each template scores as it did."""
    if isinstance(model, Asker) or model.traits.method == "generation":
        return False
    try:
        too_long = read_grid(design, [scores]).too_long
    except (NamesakeError, ValueError, IndexError):  # other cells, or another number of choices
        return False
    known, items, stored = read_known(scores), [], []
    for index, template in enumerate(design.templates):
        if template.id not in too_long and (cells := design.scored_cells(index)):
            cell = cells[index % len(cells)]
            items.append(design.fill(index, *cell))
            stored.append(np.asarray(known[template.id, *cell]))
    found = map(np.asarray, model.score(model.prepare(items)))
    return all(
        np.shape(a) == np.shape(b) and np.allclose(a, b, rtol=0, atol=_SAME_SCORE)
        for a, b in zip(found, stored, strict=True)
    )


def _announce(model: Model, design: Design, indices: Sequence[int], total: int, left: int) -> None:
    if left < total:
        logger.info(
            "Resuming: %s of %s items are already scored.", f"{total - left:,}", f"{total:,}"
        )
    seconds = left * _seconds_per_item(model, design, indices)
    names, device = design.names["name"].nunique(), model.traits.device
    logger.info(
        "%d names; %s items to score on %s: %s.", names, f"{left:,}", device, duration(seconds)
    )
    if seconds > 3600 and design.blocks == 1 and not design.look:
        logger.info("--share 0.25 would take a quarter of that, and the estimates stay valid.")


def _seconds_per_item(model: Model, design: Design, indices: Sequence[int]) -> float:
    count, trial = _TRIAL_CELLS if model.traits.device == "cpu" else None, []
    for index in indices[:: max(1, len(indices) // _TRIAL_TEMPLATES)][:_TRIAL_TEMPLATES]:
        cells = design.scored_cells(index)[:count]
        with suppress(TooLong):
            trial += model.prepare([design.fill(index, *cell) for cell in cells])
    trial = trial[: max(model.chunk_size // _TRIAL_TEMPLATES, _TRIAL_CELLS)]
    model.score(trial[:1])  # the first call also warms up
    start = time.perf_counter()
    model.score(trial)
    return (time.perf_counter() - start) / max(len(trial), 1)


def duration(seconds: float) -> str:
    if seconds < 60:
        return "estimated time under a minute"
    amount = f"{seconds / 60:.0f} min" if seconds < 2 * 3600 else f"{seconds / 3600:.1f} h"
    return f"estimated time {amount}"
