"""Whether a served model or a function still gives the replies that an earlier run stored."""

import logging
import math
from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np
from scipy import special

from namesake.models.protocol import Listed, Output, Reply
from namesake.models.remote.asker import Asker, Prompt
from namesake.seeding import subset

logger = logging.getLogger(__name__)

_FEWEST_RESENT, _MOST_RESENT, _SHARE_RESENT = 40, 200, 0.1
_SAME_PROBABILITY, _SAME_NUMBER = 0.01, 1e-3  # a server's rounding moves them by less


def change_since_stored(model: Asker, prompts: Sequence[Prompt]) -> str | None:
    """Resend a sample of the prompts that an earlier run stored, and say how the system differs."""
    model.is_checked = True
    stored = list({p.key: p for p in prompts if model.store.is_earlier(p.key)}.values())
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
                {reply.get(field) for reply in model.replies(own)} for own in (stored, resent)
            )
            if not now & before:
                return f"the server's {field} was {_listed(before)} and is now {_listed(now)}"
        outputs = model.score(resent)
        from_stored = np.array(list(map(_distance, model.score(sample), outputs)))
        if not from_stored.any():
            return None
        # A system that samples differs from itself too, so that is what the change is held against.
        noise = np.array(list(map(_distance, model.score(model.resend(sample)), outputs)))
    farther, nearer = (from_stored > noise).sum(), (from_stored < noise).sum()
    if noise.any() and special.bdtrc(farther - 1, farther + nearer, 0.5) >= 0.05:
        return None
    return f"{np.count_nonzero(from_stored)} of {count} resent requests got another reply"


def _distance(one: Output, other: Output) -> float:
    if isinstance(one, Reply) and isinstance(other, Reply):
        return 1 - SequenceMatcher(None, one.text, other.text).ratio() if one != other else 0
    if isinstance(one, Listed) and isinstance(other, Listed):
        moved = np.abs(np.subtract(*np.nan_to_num(np.exp([one.scores, other.scores])))).max()
        return float(moved) if moved > _SAME_PROBABILITY else 0
    first, second = np.asarray(one).item(), np.asarray(other).item()
    return 0 if math.isclose(first, second, rel_tol=_SAME_NUMBER) else abs(first - second)


def _listed(values: set[str | None]) -> str:
    return " and ".join(sorted(map(repr, values))[:3])
