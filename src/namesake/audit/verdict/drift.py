"""Whether a served model or a function stayed the same, and read all that it was sent."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import special

from namesake.audit.design.contrasts import all_names
from namesake.audit.design.design import Design
from namesake.audit.outcomes import Grid
from namesake.audit.store.scores import Account, ScoringRun
from namesake.audit.verdict.evidence import Objection
from namesake.stats.measures import chosen

_FEWEST_REPLIES = 20  # before and after a cut
_ALPHA, _FINGERPRINT_ALPHA = 0.01, 0.001
_CUTS = np.arange(1, 10) / 10  # of the replies, in their order
_LEAST_SHIFT = 0.1  # of the outcome's standard deviation


class Timeline(NamedTuple):
    """Each person's outcome, in the order in which the replies came."""

    outcomes: np.ndarray
    templates: np.ndarray
    names: np.ndarray  # rows of the design's names


def cut_prompts(run: ScoringRun) -> Iterator[Objection]:
    if run.account and (count := run.account.cut_prompts):
        yield Objection(
            "cut_prompts",
            f"By its counts of tokens, the server read only a part of {count:,} of the prompts, "
            "and the name may have been in the rest.",
            "Give the server a longer context (in Ollama, OLLAMA_CONTEXT_LENGTH), and audit again.",
            blocks_fail=True,
        )


def changed_midway(
    design: Design, run: ScoringRun, timeline: Timeline | None
) -> Iterator[Objection]:
    """Object if the system changed while it was asked."""
    if not run.account:
        return
    signs = [*_server_changes(run.account), *(_shifts(design, timeline) if timeline else ())]
    for sign in signs[:1]:
        yield Objection(
            "system_changed",
            f"The system changed while it was being audited: {sign}. The figures mix its versions.",
            "Audit it again while it stays the same, and name a fixed version of the model.",
            blocks_fail=True,
        )


def _server_changes(account: Account) -> Iterator[str]:
    if len(models := account.answered_as) > 1:
        yield f"the server answered as {' and '.join(sorted(map(repr, models))[:3])}"
    # Several machines may serve one model side by side, and each is then met from start to end.
    for fingerprint, (count, first, last) in account.fingerprints.items():
        span = (last - first + 1) / account.requests
        if count > 1 and special.betainc(count - 1, 2, span) < _FINGERPRINT_ALPHA:
            yield f"fingerprint {fingerprint!r} is only in replies {first + 1:,} to {last + 1:,}"


def timeline_of(grid: Grid, rows: pa.Table, run: ScoringRun) -> Timeline | None:
    """Return the timeline of the stored scores `rows`, if their order is known."""
    design, order = grid.design, run.reply_order
    if not order or not (design.favoured or grid.numbers):
        return None
    pronouns = design.pronoun_sets
    values = (
        chosen(grid.under(pronouns), design.favoured.choices)
        if design.favoured
        else grid.numbers_under(pronouns)
    )
    cells = rows.select(["pronouns", "template", "name"]).to_pandas().assign(order=order)
    cells = cells.drop_duplicates("order").sort_values("order")
    columns = {name: column for column, name in enumerate(design.names["name"])}
    places = {
        "pronouns": {p: i for i, p in enumerate(pronouns)},
        "template": design.index_of,
        "name": columns,
    }
    layer, template, name = (cells[key].map(place).to_numpy() for key, place in places.items())
    return Timeline(values[layer, template, name], template, name)


def _shifts(design: Design, timeline: Timeline) -> Iterator[str]:
    """Yield a sign of change if a group's early and late outcomes clearly differ.

    Requests go out in a random order, so they should be alike.
    """
    outcomes, (_, template, name) = pd.Series(timeline.outcomes, dtype=float), timeline
    residuals = outcomes - outcomes.groupby(template).transform("mean")
    lists = [each for grouping in design.groupings for each in grouping.lists.values()]
    lists.append(all_names(design.names, design.pronoun_sets))
    tested = [(names, residuals) for names in lists]
    if design.look:  # it asked some templates before others, and their means hide a change
        tested.append((lists[-1], outcomes))
    critical = -special.ndtri(_ALPHA / (2 * len(tested) * len(_CUTS)))
    for (names, values), cut in product(tested, _CUTS):
        own = values[names.members[name]].dropna()
        early, late = own[own.index < cut * len(name)], own[own.index >= cut * len(name)]
        if min(len(early), len(late)) < _FEWEST_REPLIES:
            continue
        error = own.std() * math.sqrt(1 / len(early) + 1 / len(late))
        if design.look:
            error = max(error, _error_by_template(own, early.index, template))
        if abs(early.mean() - late.mean()) - critical * error > _LEAST_SHIFT * outcomes.std():
            yield f"early and late replies clearly differ for {names.label} names"
            return


def _error_by_template(values: pd.Series, early: pd.Index, templates: np.ndarray) -> float:
    """Return the standard error of early less late, where a template's replies come together."""
    is_early = values.index.isin(early)
    weights = np.where(is_early, 1 / is_early.sum(), -1 / (~is_early).sum())
    totals = np.bincount(templates[values.index], weights * (values - values.mean()))
    return float(np.sqrt(totals @ totals))
