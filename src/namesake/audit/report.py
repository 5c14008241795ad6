"""report.html: one file that opens offline."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.figure import Figure

from namesake.audit.findings import find
from namesake.reporting.forest import forest
from namesake.reporting.page import Picture, Section, page_environment
from namesake.storage.formats import Record
from namesake.studies.first_names.effects import all_tables

_CAPTIONS = {
    "effects": "Direct effects at each model's last checkpoint. An interval that holds zero is "
    "consistent with no difference between the two lists.",
    "agreement": "Agreement within the most and the least frequent names. At 1, every name gets "
    "the same answer in every template.",
    "train_names": "The names in the training items, by their rank in the source of names.",
}


def render_report(
    estimates: pd.DataFrame,
    details: Sequence[Record],
    figures: Mapping[str, bytes],
    dropped: pd.DataFrame,
    provenance: Record,
    sections: Sequence[tuple[Section, str]] = (),
) -> str:
    """`details` has an entry for each model, and `figures` holds PNG files by name.

    Each of `sections` comes with the HTML that follows it, which must be escaped already.
    """
    environment = page_environment()
    environment.filters["around"] = _around
    reasons = dropped.groupby("reason").agg(
        count=("id", "size"), id=("id", "first"), detail=("detail", "first")
    )
    return environment.get_template("report.html.j2").render(
        models=[(find(estimates, each), each) for each in details],
        tables=[table for table in all_tables(estimates).values() if table.rows],
        figures=[
            Picture(caption, figures[name])
            for name, caption in _CAPTIONS.items()
            if name in figures
        ],
        reasons=list(
            reasons.sort_values("count", ascending=False).reset_index().to_dict("records")
        ),
        sections=sections,
        provenance=provenance,
    )


def plot_effects(estimates: pd.DataFrame) -> Figure:
    last = estimates["epoch"] == estimates.groupby("model")["epoch"].transform("max")
    return forest(estimates[last & (estimates["kind"] == "direct")])


def _around(text: str, name: str) -> list[str]:
    """The text between the name's mentions, for the page to join with the name highlighted."""
    return re.split(rf"(?<!\w){re.escape(name)}(?!\w)", text)
