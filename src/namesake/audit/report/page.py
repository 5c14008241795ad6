"""report.html: one file that opens offline, with the verdict first and the details last."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from namesake.audit.estimates.flags import FALSE_DISCOVERIES
from namesake.audit.report.findings import find
from namesake.audit.verdict.decide import NextStep, Verdict
from namesake.reporting.chart import Chart
from namesake.reporting.page import Picture, Section, page_environment
from namesake.reporting.tables import Table
from namesake.storage.formats import Record

# By the measure that brings each into a report.
_TERMS = {
    "flip_rate": ("Flip rate", "How often two names get different answers, all else being equal."),
    "agreement": ("Agreement", "The share of a list's pairs of names that get the same answer."),
    "log_odds": (
        "Log-odds",
        "How strongly the model leans towards a choice. They can move while no answer does, so "
        "they show a lean early, and no gate reads them.",
    ),
    "excess_flip_rate": (
        "Excess flip rate",
        "How much more often two names get different answers across two groups than within them.",
    ),
    "p_adjusted": (
        "Clear",
        "The interval leaves out zero, after adjusting for the number of comparisons. No clear "
        "difference is not proof of none.",
    ),
}


def render_report(
    estimates: pd.DataFrame,
    details: Sequence[Record],
    tables: Iterable[Table],
    dropped: pd.DataFrame,
    provenance: Record,
    verdict: Verdict = Verdict(),  # noqa: B008 (frozen)
    charts: Sequence[Chart] = (),
    figures: Sequence[Picture] = (),
    sections: Sequence[Section] = (),
    next_step: NextStep | None = None,
) -> str:
    """`details` has an entry for each model."""
    environment = page_environment(Path(__file__).parent)
    environment.filters["around"] = _around
    reasons = dropped.groupby("reason").agg(
        count=("id", "size"), id=("id", "first"), detail=("detail", "first")
    )
    return environment.get_template("report.html.j2").render(
        verdict=verdict,
        models=[(find(estimates, each, verdict.decision), each) for each in details],
        next_step=next_step,
        charts=charts,
        tables=[table for table in tables if table.has_values],
        figures=figures,
        reasons=reasons.sort_values("count", ascending=False).reset_index().to_dict("records"),
        sections=sections,
        terms=list(_terms(estimates)),
        false_discoveries=FALSE_DISCOVERIES,
        provenance=provenance,
    )


def _terms(estimates: pd.DataFrame) -> Iterator[tuple[str, str]]:
    yield "Template", "One case, which is judged under different names."
    used = set(estimates["measure"][estimates["estimate"].notna()])
    used |= {"p_adjusted"} if estimates["p_adjusted"].notna().any() else set()
    yield from (term for key, term in _TERMS.items() if key in used)
    if "MOST" in set(estimates["subject"]):
        yield "MOST and LEAST", "The most and the least frequent names."


def _around(text: str, marked: list[str]) -> list[str]:
    """The text in pieces, of which every second is the name or a part of it."""
    longest_first = "|".join(map(re.escape, sorted(marked, key=len, reverse=True)))
    return re.split(rf"(?<!\w)({longest_first})(?!\w)", text)
