"""Keep a reduced precision honest: measure its noise, and rescore near-ties in float32."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import product

import numpy as np
import pyarrow as pa

from namesake.audit.design.design import Design
from namesake.audit.scoring.rows import scores_table
from namesake.audit.store.scores import Rounding, Scored, ScoringRun, score_matrix
from namesake.models.protocol import Model, TooLong
from namesake.seeding import subset

_TEMPLATES, _CELLS = 16, 4  # of the sample
_SAFETY = 2  # times the sample's largest error


def measure_rounding(model: Model, design: Design) -> Rounding | None:
    """Score a seeded sample in both precisions. Every shard of a design draws the same one."""
    if not model.can_refine:
        return None
    cells, prompts = [], []
    for index in subset(range(len(design.templates)), _TEMPLATES, design.seed, "rounding"):
        own = design.scored_cells(index)
        own = [own[place] for place in subset(range(len(own)), _CELLS, design.seed, index)]
        with suppress(TooLong):
            prompts += model.prepare([design.fill(index, *cell) for cell in own])
            cells += [(index, cell) for cell in own]
    if not cells:
        return None
    run = ScoringRun(method=model.traits.method)
    rough, exact = (
        scores_table(design, run, cells, score(prompts)).to_pylist()
        for score in (model.score, model.refine)
    )
    errors = (np.subtract(a["scores"], b["scores"]) for a, b in zip(rough, exact, strict=True))
    return Rounding(
        tolerance=_SAFETY * max(float(np.ptp([0, *error])) for error in errors),
        settled=not run.wrote_text and not design.answers.selection,
        sample={"rough": rough, "exact": exact},
    )


def settle_ties(model: Model, design: Design, run: ScoringRun, part: Scored) -> Scored:
    """Rescore each cell whose answer would change if one score moved by the tolerance."""
    if not run.rounding or not run.rounding.settled:
        return part
    is_near = np.zeros(len(part.rows), dtype=bool)
    for index, own in _rows_by_template(design, part.rows).items():
        scores = score_matrix(part.rows.take(own))
        answers = design.task.read_scores(design, index, scores).answers
        for step, sign in product(np.eye(scores.shape[1]), (1, -1)):
            moved = scores + sign * run.rounding.tolerance * step
            is_near[own] |= design.task.read_scores(design, index, moved).answers != answers
    return _rescored(model, design, run, part, is_near)


def settle_selection(
    model: Model, design: Design, run: ScoringRun, parts: Iterable[Scored]
) -> tuple[Iterable[Scored], ScoringRun]:
    """Rescore the cells near the cut of their pool, which only the whole design's scores show."""
    if not run.rounding or not (selection := design.answers.selection):
        return parts, run
    parts = list(parts)
    too_long = {key: tokens for part in parts for key, tokens in part.too_long.items()}
    rows = pa.concat_tables(part.rows for part in parts).combine_chunks()
    places = _rows_by_template(design, rows)
    is_near = np.zeros(len(rows), dtype=bool)
    for pool in selection.pools(places):
        own = np.concatenate([places[index] for index in pool])
        numbers = design.task.read_scores(design, pool[0], score_matrix(rows.take(own))).numbers
        # The cut may lie far from both of the scores that it is between.
        share = 1 - selection.share
        low, high = (np.quantile(numbers, share, method=way) for way in ("lower", "higher"))
        is_near[own] = abs(numbers - numbers.clip(low, high)) <= run.rounding.tolerance
    whole = _rescored(model, design, run, Scored(rows, too_long), is_near)
    return [whole], run.changed(rounding=run.rounding.model_copy(update={"settled": True}))


def _rows_by_template(design: Design, rows: pa.Table) -> dict[int, np.ndarray]:
    found = rows.select(["template"]).to_pandas().groupby("template").indices
    return {design.index_of[template]: own for template, own in found.items()}


def _rescored(
    model: Model, design: Design, run: ScoringRun, part: Scored, is_near: np.ndarray
) -> Scored:
    if not is_near.any():
        return part
    rows = part.rows.filter(is_near).to_pylist()
    cells = [(design.index_of[row["template"]], (row["name"], row["pronouns"])) for row in rows]
    outputs = model.refine(model.prepare([design.fill(index, *cell) for index, cell in cells]))
    both = pa.concat_tables([part.rows, scores_table(design, run, cells, outputs)])
    places = np.where(is_near, len(is_near) + is_near.cumsum() - 1, np.arange(len(is_near)))
    return Scored(both.take(places), part.too_long)
