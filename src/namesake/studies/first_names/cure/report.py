"""The table, figure and report section on what the cure changed."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from namesake.audit.report.tables import TESTS_NOTE, tested_cell
from namesake.reporting.forest import effect_charts, forest
from namesake.reporting.numbers import LEVEL, adjusted_span, number
from namesake.reporting.page import Section
from namesake.reporting.tables import Cell, Table, lay_out
from namesake.studies.first_names.analyses import HEADLINE, Results
from namesake.studies.first_names.cure import RenamingCounts

_LABELS = {
    ("overall", "dev_accuracy"): "accuracy on the dev items",
    ("overall", "accuracy"): "accuracy on the filled templates",
    ("overall", "flip_rate"): "flip rate",
    ("direct", "agreement"): "direct effect on agreement",
    ("direct", "spread"): "direct effect on spread",
    ("direct", "error"): "direct effect on the error rate",
    ("gap", "log_odds"): "gap in log-odds",
    ("list", "agreement"): "agreement",
    ("list", "error"): "error rate",
    ("indirect", "changed_she_he"): "indirect effect",
    ("indirect", "error_change_she_he"): "error with she minus error with he",
}

_RATES = {
    "dev_accuracy": "Accuracy on the dev items",
    "accuracy": "Accuracy on the filled templates",
    "flip_rate": "Flip rate",
    "changed_she_he": "Indirect effect",
}


def section(results: Results) -> Section:
    data = results.tables["cure"]
    caption = "The cure minus the baseline. An interval that holds zero allows for no change."
    caveat = (
        "Each arm is one training run, and the intervals take both as given. Another seed alone "
        "would also move these values."
    )
    return Section(
        "Does training on diverse names cure it?",
        list(statements(data, RenamingCounts(**results.renamings[0]))),
        results.pictures(cure=caption),
        [cure_table(data)],
        [caveat],
    )


def cure_table(data: pd.DataFrame) -> Table:
    def cell(row: Any) -> Cell:
        form = "+.3f" if row.kind in ("direct", "gap") else ".3f"
        values = f"{number(row.baseline, form)} → {number(row.cure, form)}"
        return [*tested_cell(row, row.change), values]

    return lay_out(
        "Change under the cure",
        "The cure's value minus the baseline's, at the last checkpoint, on the same templates and "
        f"names (or dev items). {TESTS_NOTE} Then come the two values.",
        data,
        "quantity",
        lambda row: [row.model],
        cell,
        stub=lambda row: [row.subject, _label(row)],
    )


def statements(data: pd.DataFrame, counts: RenamingCounts) -> Iterator[str]:
    yield (
        f"In each epoch, {counts.people_renamed:,} people in {counts.items_changed:,} of the "
        f"{counts.items:,} training items get a new name, drawn from {counts.names_in_pool:,} "
        f"that are not evaluated. Another {counts.people_kept:,} keep theirs, since not all "
        "their mentions could be found for certain."
    )
    for row in data[(data["kind"] == "overall") | (data["subject"] == HEADLINE)].itertuples():
        digits = ".3f" if row.measure == "log_odds" else ".1%"
        if row.kind == "overall":
            what, form = _label(row), digits
        else:
            what, form = f"{row.subject} {_label(row)}", f"+{digits}"
        verdict = "shows no clear change"
        if row.p_adjusted < LEVEL:
            verdict = "rises" if row.change > 0 else "falls"
        yield (
            f"{row.model}: the {what} {verdict}, from {number(row.baseline, form)} to "
            f"{number(row.cure, form)} (for the difference, {adjusted_span(row, f'+{digits}')})."
        )


def plot_cure(table: pd.DataFrame) -> Figure:
    rows = table.assign(estimate=table["change"])
    direct, rates = rows[rows["kind"] == "direct"], rows[rows["measure"].isin(_RATES)]
    lists = (", " + rates["subject"]).where(rates["kind"] == "indirect", "")
    rates = rates.assign(subject=rates["measure"].map(_RATES) + lists, measure="Rates")
    return forest(
        effect_charts(direct, "Change in effect, with 95% interval"),
        effect_charts(rates, "Cure minus baseline, with 95% interval"),
    )


def _label(row: Any) -> str:
    fallback = f"gap in {row.measure}" if row.kind == "gap" else row.measure
    return _LABELS.get((row.kind, row.measure), fallback)


PLOTS = {"cure": plot_cure}
