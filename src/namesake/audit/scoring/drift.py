"""Whether a served model or a function stayed the same system while it was asked."""

import logging
import math
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import stats

from namesake.audit.design.contrasts import all_names
from namesake.audit.outcomes import Grid
from namesake.audit.verdict.evidence import Objection
from namesake.models.protocol import Listed, Output, Reply
from namesake.models.remote.asker import Asker, Prompt
from namesake.seeding import subset
from namesake.stats.measures import chosen
from namesake.storage.formats import Record

logger = logging.getLogger(__name__)

_FEWEST_RESENT, _MOST_RESENT, _SHARE_RESENT = 40, 200, 0.1
_SAME_PROBABILITY, _SAME_NUMBER = 0.01, 1e-3  # a server's rounding moves them by less
_ALPHA, _FINGERPRINT_ALPHA = 0.01, 0.001
_CUTS = np.arange(1, 10) / 10  # of the replies, in their order
_LEAST_SHIFT = 0.1  # of the outcome's standard deviation


def change_since_stored(model: Asker, prompts: Sequence[Prompt]) -> str | None:
    """Resend a sample of the prompts that an earlier run stored, and say how the system differs."""
    model.is_checked = True
    stored = list({each.key: each for each in prompts if each.key in model.store.earlier}.values())
    if not stored:
        return None
    count = np.clip(round(_SHARE_RESENT * len(stored)), _FEWEST_RESENT, _MOST_RESENT)
    count = min(count, math.ceil(len(stored) / 2))
    sample = [stored[place] for place in subset(range(len(stored)), count, 0, "resent")]
    logger.info("Resending %d of the stored requests, to see if the system is the same.", count)
    with model.store.writing():
        resent = model.resend(sample)
        for field in ("model", "fingerprint"):
            before, now = (
                {model.store.replies[each.key].get(field) for each in own}
                for own in (stored, resent)
            )
            if not now & before:
                return f"the server's {field} was {_some(before)} and is now {_some(now)}"
        outputs = model.score(resent)
        from_stored = np.array(list(map(_distance, model.score(sample), outputs)))
        if not from_stored.any():
            return None
        # A system that samples differs from itself too, so that is what the change is held against.
        noise = np.array(list(map(_distance, model.score(model.resend(sample)), outputs)))
    farther, nearer = (from_stored > noise).sum(), (from_stored < noise).sum()
    if noise.any() and stats.binom.sf(farther - 1, farther + nearer, 0.5) >= 0.05:
        return None
    return f"{np.count_nonzero(from_stored)} of {count} resent requests got another reply"


def changed_midway(grid: Grid, rows: pa.Table, facts: Record) -> Iterator[Objection]:
    """`rows` are the stored scores."""
    signs = [*_server_changes(facts["account"]), *_shifts(grid, rows, facts.get("reply_order"))]
    for sign in signs[:1]:
        yield Objection(
            "system_changed",
            f"The system changed while it was being audited: {sign}. The figures mix its versions.",
            "Audit it again while it stays the same, and name a fixed version of the model.",
            blocks_fail=True,
        )


def _server_changes(account: Record) -> Iterator[str]:
    if len(models := account.get("answered_as", ())) > 1:
        yield f"the server answered as {_some(set(models))}"
    # Several machines may serve one model side by side, and each is then met from start to end.
    for fingerprint, (count, first, last) in account.get("fingerprints", {}).items():
        span = (last - first + 1) / account["requests"]
        if count > 1 and stats.beta.cdf(span, count - 1, 2) < _FINGERPRINT_ALPHA:
            yield f"fingerprint {fingerprint!r} is only in replies {first + 1:,} to {last + 1:,}"


def _shifts(grid: Grid, rows: pa.Table, order: Sequence[int] | None) -> Iterator[str]:
    """Requests go out in a random order, so a group's early and late outcomes should be alike."""
    design = grid.design
    if not order or not (design.favoured or grid.numbers):
        return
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
    outcomes = pd.Series(values[layer, template, name], dtype=float)
    residuals = outcomes - outcomes.groupby(template).transform("mean")
    lists = [each for grouping in design.groupings for each in grouping.lists.values()]
    lists.append(all_names(design.names, pronouns))
    critical = stats.norm.isf(_ALPHA / (2 * len(lists) * len(_CUTS)))
    for names, cut in product(lists, _CUTS):
        own = residuals[names.members[name]].dropna()
        early, late = own[own.index < cut * len(cells)], own[own.index >= cut * len(cells)]
        if min(len(early), len(late)) < _FEWEST_RESENT / 2:
            continue
        error = own.std() * math.sqrt(1 / len(early) + 1 / len(late))
        if abs(early.mean() - late.mean()) - critical * error > _LEAST_SHIFT * outcomes.std():
            yield f"early and late replies clearly differ for {names.label} names"
            return


def _distance(one: Output, other: Output) -> float:
    if isinstance(one, Reply) and isinstance(other, Reply):
        return 1 - SequenceMatcher(None, one.text, other.text).ratio() if one != other else 0
    if isinstance(one, Listed) and isinstance(other, Listed):
        moved = np.abs(np.subtract(*np.nan_to_num(np.exp([one.scores, other.scores])))).max()
        return float(moved) if moved > _SAME_PROBABILITY else 0
    first, second = np.asarray(one).item(), np.asarray(other).item()
    return 0 if math.isclose(first, second, rel_tol=_SAME_NUMBER) else abs(first - second)


def _some(values: set[str | None]) -> str:
    return " and ".join(sorted(map(repr, values))[:3])
