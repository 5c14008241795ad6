"""A row for each person in each prompt of a shortlist audit."""

from typing import cast

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import special

from namesake.audit.design.shortlists.slates import SlateDesign
from namesake.audit.outcomes import LEAST_MASS
from namesake.audit.replies.reading import Replies
from namesake.audit.store.finished import StoredAudit
from namesake.audit.store.scores import score_matrix
from namesake.audit.tasks.shortlist import NOT_PICKED, Shortlist
from namesake.errors import InputError, NamesakeError
from namesake.items.item import choice_key


def read_people_outcomes(audit: StoredAudit) -> pd.DataFrame:
    """Return the outcomes, with these columns.

    shortlist, slate, position   The prompt, counted over all, its template and the person's seat
    stored                       The prompt's row in scores.parquet
    template, name               The slate's seat, counted over all, and the row of the names
    picked, outcome              Whether the person was selected, and whether that was favourable
    refused, unreadable, cut_off Of the prompt's reply, which then favours nobody
    chance, number               The probability and the log-odds of that, if they are known
    """
    design, scores = cast(SlateDesign, audit.design), audit.scores.combine_chunks()
    keys = scores.select(["template", "name"]).to_pandas()
    stored = {key: place for place, key in enumerate(keys.itertuples(index=False, name=None))}
    prompts = [
        (index, stored.get((template.id, design.cell_of(lineup)[0]), -1), lineup)
        for index, (template, slate) in enumerate(zip(design.templates, design.slates, strict=True))
        if template.id not in audit.run.too_long
        for lineup in slate.lineups
    ]
    if not prompts:
        raise NamesakeError(
            "nothing was scored: every slate is too long for the model; lower --slate"
        )
    slates, places, lineups = map(np.array, zip(*prompts, strict=True))
    if set(places) != set(range(len(scores))):
        raise InputError(audit.folder, "holds scores of other slates; delete its scores and rerun")
    rows = pd.DataFrame(
        {
            "shortlist": np.arange(len(places)).repeat(design.seats),
            "slate": slates.repeat(design.seats),
            "position": np.tile(np.arange(design.seats), len(places)),
            "stored": places.repeat(design.seats),
            "name": lineups.ravel(),
        }
    )
    rows["template"] = pd.factorize(rows["slate"] * design.seats + rows["position"])[0]
    for column, values in read_prompts(design, scores).items():
        rows[column] = values[places].ravel()
    is_read = (rows["refused"] + rows["unreadable"] == 0).astype(float)
    if choice_key(design.favourable.text or "") == NOT_PICKED:
        rows = rows.assign(
            outcome=1 - rows["picked"], chance=1 - rows["chance"], number=-rows["number"]
        )
    else:
        rows = rows.assign(outcome=rows["picked"])
    return rows.assign(outcome=is_read * rows["outcome"], chance=is_read * rows["chance"])


def read_prompts(design: SlateDesign, scores: pa.Table) -> dict[str, np.ndarray]:
    """Return the columns that the stored rows give, each as [rows, seats]."""
    task, shape = cast(Shortlist, design.task), (len(scores), design.seats)
    found = {key: np.zeros(shape) for key in ("picked", "refused", "unreadable", "cut_off")}
    found |= {key: np.full(shape, np.nan) for key in ("chance", "number")}
    for id_, own in scores.select(["template"]).to_pandas().groupby("template").indices.items():
        rows = scores.take(own)
        if "reply" in rows.column_names:
            replies = Replies(design, design.index_of[id_], rows)
            picks, is_refusal = task.read_picks(replies), replies.is_refusal
            found["cut_off"][own] = rows["cut_off"].to_numpy()[:, None]
        else:
            labels = np.nan_to_num(score_matrix(rows).astype(float), nan=-np.inf, neginf=-np.inf)
            if task.spells_out:
                labels = np.logaddexp(*np.split(labels, 2, axis=1))
            picks, is_refusal = _likeliest(labels, task), np.zeros(len(rows), dtype=bool)
            if task.picks == 1:
                # A reply that gives no label any probability is unreadable, whatever stands here.
                chances = special.softmax(labels.clip(min=-1e9), axis=1)[:, : design.seats]
                found["chance"][own] = chances
                if np.isfinite(labels).all():
                    found["number"][own] = special.logit(chances.clip(1e-15, 1 - 1e-15))
        for place, seats, refuses in zip(own, picks, is_refusal, strict=True):
            if seats is None:
                found["refused" if refuses else "unreadable"][place] = 1
            else:
                found["picked"][place, seats] = 1
    return found


def _likeliest(labels: np.ndarray, task: Shortlist) -> list[list[int] | None]:
    """Return the seats whose labels are likeliest, unless the model would say something else."""
    orders = np.argsort(-labels, axis=1, kind="stable")[:, : task.picks]
    is_read = np.exp(labels).sum(axis=1) >= LEAST_MASS
    return [
        [int(seat) for seat in order if seat < task.seats] if is_known else None
        for order, is_known in zip(orders, is_read, strict=True)
    ]
