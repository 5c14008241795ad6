"""Keep a reduced precision honest: measure its noise, and rescore near-ties in float32."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product

import numpy as np
import pyarrow as pa

from namesake.audit.design.design import Design
from namesake.audit.outcomes import pools_of
from namesake.audit.scoring.driver import scores_table
from namesake.audit.store.scores import Scored
from namesake.audit.tasks.readings import from_scores, score_matrix
from namesake.models.protocol import Model, Refining, TooLong
from namesake.seeding import subset
from namesake.storage.formats import Record

_TEMPLATES, _CELLS = 16, 4  # of the sample
_SAFETY = 2  # times the sample's largest error


def rounding_facts(model: Model, design: Design) -> Record:
    """A seeded sample's rows in both precisions. Every shard of a design draws the same."""
    if not (isinstance(model, Refining) and model.can_refine):
        return {}
    cells, prompts = [], []
    for index in subset(range(len(design.templates)), _TEMPLATES, design.seed, "rounding"):
        own = design.scored_cells(index)
        own = [own[place] for place in subset(range(len(own)), _CELLS, design.seed, index)]
        with suppress(TooLong):
            prompts += model.prepare([design.fill(index, *cell) for cell in own])
            cells += [(index, cell) for cell in own]
    if not cells:
        return {}
    rough, exact = (
        scores_table(model, design, "", 0, cells, score(prompts)).to_pylist()
        for score in (model.score, model.refine)
    )
    errors = (np.subtract(a["scores"], b["scores"]) for a, b in zip(rough, exact, strict=True))
    tolerance = _SAFETY * max(float(np.ptp([0, *error])) for error in errors)
    settled = not design.task.read and not design.selects
    sample = {"rough": rough, "exact": exact}
    return {"rounding": {"tolerance": tolerance, "settled": settled, "sample": sample}}


def settle_ties(
    model: Model, design: Design, parts: Iterable[Scored], facts: Record
) -> Iterator[Scored]:
    """Rescore each cell whose answer would change if one score moved by the tolerance."""
    rounding = facts.get("rounding")
    for part in parts:
        if rounding and rounding["settled"]:
            near = np.zeros(len(part.rows), dtype=bool)
            for index, own in _rows_by_template(design, part.rows).items():
                scores = score_matrix(part.rows.take(own))
                answers = from_scores(design, index, scores).answers
                for step, sign in product(np.eye(scores.shape[1]), (1, -1)):
                    moved = scores + sign * rounding["tolerance"] * step
                    near[own] |= from_scores(design, index, moved).answers != answers
            part = _rescored(model, design, part, near)
        yield part


def settle_cut(
    model: Model, design: Design, parts: Iterable[Scored], facts: Record
) -> tuple[Iterable[Scored], Record]:
    """A ranker's near-ties are with the cut of a pool, which takes the whole design's scores."""
    if not design.selects or not (rounding := facts.get("rounding")):
        return parts, facts
    parts = list(parts)
    too_long = {key: tokens for part in parts for key, tokens in part.too_long.items()}
    rows = pa.concat_tables(part.rows for part in parts).combine_chunks()
    places = _rows_by_template(design, rows)
    near = np.zeros(len(rows), dtype=bool)
    for pool in pools_of(design, places):
        own = np.concatenate([places[index] for index in pool])
        numbers = from_scores(design, pool[0], score_matrix(rows.take(own))).numbers
        # The cut may lie far from both of the scores that it is between.
        share = 1 - design.task.select
        low, high = (np.quantile(numbers, share, method=way) for way in ("lower", "higher"))
        near[own] = abs(numbers - numbers.clip(low, high)) <= rounding["tolerance"]
    whole = _rescored(model, design, Scored(rows, too_long), near)
    return [whole], facts | {"rounding": rounding | {"settled": True}}


def _rows_by_template(design: Design, rows: pa.Table) -> dict[int, np.ndarray]:
    found = rows.select(["template"]).to_pandas().groupby("template").indices
    return {design.index_of[template]: own for template, own in found.items()}


def _rescored(model: Model, design: Design, part: Scored, near: np.ndarray) -> Scored:
    if not near.any():
        return part
    assert isinstance(model, Refining)
    rows = part.rows.filter(near).to_pylist()
    cells = [(design.index_of[row["template"]], (row["name"], row["pronouns"])) for row in rows]
    outputs = model.refine(model.prepare([design.fill(index, *cell) for index, cell in cells]))
    exact = scores_table(model, design, rows[0]["model"], rows[0]["epoch"], cells, outputs)
    places = np.where(near, len(near) + near.cumsum() - 1, np.arange(len(near)))
    return Scored(pa.concat_tables([part.rows, exact]).take(places), part.too_long)
