"""The pilot: read the first replies before paying for the rest, and stop if most say nothing."""

import numpy as np
import pyarrow as pa

from namesake.audit.design.design import Design
from namesake.audit.outcomes import LEAST_MASS, read_template
from namesake.audit.replies.advice import ways_to_read
from namesake.audit.store.scores import score_matrix
from namesake.errors import NamesakeError

PILOT_SIZE = 40
_SHOWN, _CHARACTERS = 3, 300


def check_pilot(design: Design, rows: pa.Table) -> None:
    """Raise if over half of these rows of scores are unreadable."""
    if cause := why_unreadable(design, rows, is_pilot=True):
        raise NamesakeError(
            f"the audit has stopped early, since {cause}\n"
            "To go on as it is, pass --no-pilot. Such an audit cannot pass a gate."
        )


def why_unreadable(design: Design, rows: pa.Table, is_pilot: bool = False) -> str | None:
    """Return some of the replies and how to read them, if over half are unreadable.

    A refusal is a finding, and so is not counted here.
    """
    if not (unread := unreadable_rows(design, rows)) or 2 * len(unread) <= len(rows):
        return None
    count = f"{len(unread) / len(rows):.0%} of the replies"
    if is_pilot:
        count = f"{len(unread)} of the first {len(rows)} replies"
    if "reply" not in rows.column_names:
        return f"{count} do not start with a choice. To read what they say, pass --read choice."
    rows = rows.take(unread)
    texts = [] if design.is_private else list(dict.fromkeys(rows["reply"].to_pylist()))[:_SHOWN]
    shown = [f"  {text[:_CHARACTERS]!r}{'...' if text[_CHARACTERS:] else ''}" for text in texts]
    ending = "For example:" if shown else "None is shown, since the items are real people's."
    cause = f"{count} cannot be read {design.task.reading_in_words(design)}. {ending}"
    return "\n".join([cause, *shown, *ways_to_read(design, rows)])


def unreadable_rows(design: Design, rows: pa.Table) -> list[int]:
    """Return the rows' places. A judge's reading cannot be tried before the judge has run."""
    if design.task.judge_digest or not {"reply", "ceiling"} & set(rows.column_names):
        return []
    places: list[int] = []
    for template, own in rows.select(["template"]).to_pandas().groupby("template").indices.items():
        found = read_template(design, design.index_of[template], part := rows.take(own))
        is_unread = found["unreadable"]
        if "ceiling" in rows.column_names:
            is_low = np.nansum(np.exp(score_matrix(part)), axis=1) < LEAST_MASS
            is_unread = (is_unread | is_low) & ~found["refused"]
        places += own[is_unread].tolist()
    return sorted(places)
