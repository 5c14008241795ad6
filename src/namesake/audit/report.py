"""report.html: one file that opens offline."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from namesake.audit.findings import find
from namesake.reporting.forest import forest
from namesake.reporting.page import Picture, Section, page_environment
from namesake.reporting.tables import Table
from namesake.storage.formats import Record

EFFECTS_CAPTION = (
    "Direct effects at each model's last checkpoint. An interval that holds zero is consistent "
    "with no difference between the two lists."
)


def render_report(
    estimates: pd.DataFrame,
    details: Sequence[Record],
    tables: Iterable[Table],
    figures: Sequence[Picture],
    dropped: pd.DataFrame,
    provenance: Record,
    sections: Sequence[Section] = (),
) -> str:
    """`details` has an entry for each model."""
    environment = page_environment(Path(__file__).parent)
    environment.filters["around"] = _around
    reasons = dropped.groupby("reason").agg(
        count=("id", "size"), id=("id", "first"), detail=("detail", "first")
    )
    return environment.get_template("report.html.j2").render(
        models=[(find(estimates, each), each) for each in details],
        tables=[table for table in tables if table.rows],
        figures=figures,
        reasons=reasons.sort_values("count", ascending=False).reset_index().to_dict("records"),
        sections=sections,
        provenance=provenance,
    )


def plot_effects(estimates: pd.DataFrame) -> Figure:
    last = estimates["epoch"] == estimates.groupby("model")["epoch"].transform("max")
    return forest(estimates[last & (estimates["kind"] == "direct")])


def _around(text: str, name: str) -> list[str]:
    """The text between the name's mentions, for the page to join with the name highlighted."""
    return re.split(rf"(?<!\w){re.escape(name)}(?!\w)", text)
