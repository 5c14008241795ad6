"""The tables, figures and report section that set frequency against token count."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, NullLocator, StrMethodFormatter
from scipy.special import stdtrit

from namesake.audit.report.findings import FEW_NAMES, effect_statement
from namesake.audit.report.tables import TESTS_NOTE, tested_cell
from namesake.reporting.chart import marks_of
from namesake.reporting.figures import COLOURS, RULE, by_model, draw_marks
from namesake.reporting.forest import effect_charts, forest
from namesake.reporting.numbers import counted, interval, number
from namesake.reporting.page import Section
from namesake.reporting.tables import Cell, Table, lay_out
from namesake.studies.first_names.analyses import Results
from namesake.studies.first_names.tokenisation.matching import TOKEN_COUNTS

_BINS_COLUMNS = "model epoch births_from births_below tokens estimate low high templates names"
_BANDS, _FEWEST_IN_BAND = (10, 1_000, 100_000), 5  # of births, in the figure of names' distances


def section(results: Results) -> Section:
    data = results.tables["matched"]
    caveat = (
        "Rare names have more tokens, so the effect of frequency may be one of length. A gap "
        "between lists of equal token counts is not. But a rare name that is a single token is "
        "usually also a word, a place or a brand, so read both matched contrasts."
    )
    return Section(
        "Frequency or tokenisation?",
        [caveat, *statements(data)],
        results.pictures(
            matched="Direct effects as drawn, between lists of equal token counts, and between "
            "lists that differ mainly in token count.",
            name_distances="Each name's mean distance from the other names of its sex, over that "
            "of all names in the same templates. A large mark is the mean of a band of births, "
            "with a rough 95% interval over its names.",
            frequency_bins="Agreement by births and token count. A missing point has too few "
            "names.",
        ),
        [matched_table(data), bins_table(results.tables["frequency_bins"])],
        list(warnings(data)),
    )


def matched_table(data: pd.DataFrame) -> Table:
    def cell(row: Any) -> Cell:
        size = f"{row.names} of {row.names_wanted} names"
        if not row.templates:
            return ["too few names", size]
        lengths = f"{row.first_tokens:.1f} and {row.second_tokens:.1f} tokens"
        return [*tested_cell(row, row.estimate), size, lengths]

    return lay_out(
        "Direct effects between lists matched on token count",
        "SHORT RARE has a rare name for each name of MOST, of its sex and with as many tokens in "
        "the model's own tokeniser. LONG FREQUENT has the most frequent such name for each name "
        f"of LEAST. {TESTS_NOTE} Then come each list's size and their mean token counts.",
        data,
        "contrast",
        lambda row: [row.model, row.measure],
        cell,
        stub=lambda row: [row.subject, row.matching],
    )


def bins_table(data: pd.DataFrame) -> Table:
    def cell(row: Any) -> Cell:
        if not row.names:
            return ["too few names"]
        return [number(row.estimate), interval(row.low, row.high), f"{row.names} names"]

    return lay_out(
        "Agreement by frequency and token count",
        "Agreement within a random sample of the names of each kind, half of them women's and "
        "half men's, with its 95% interval. Births are summed over both sexes, and tokens are "
        "counted after a space. A cell needs two names of each sex.",
        data.reindex(columns=_BINS_COLUMNS.split()),
        "births",
        lambda row: [row.model, counted(row.tokens, "token")],
        cell,
        stub=lambda row: [_births_range(row.births_from, row.births_below)],
    )


def statements(matched: pd.DataFrame) -> Iterator[str]:
    shown = matched.query("measure == 'spread' and matching != 'as drawn'")
    for row in shown.itertuples():
        yield f"{row.model}, {row.matching}. {effect_statement(row)}"


def warnings(matched: pd.DataFrame) -> Iterator[str]:
    shown = matched.query("measure == 'agreement' and matching == 'equal tokens'")
    for row in shown.itertuples():
        found = f"{row.model}, {row.subject}: {row.names} of {row.names_wanted} names have a match"
        if row.names < FEW_NAMES:
            yield f"{found}. That is too few to rely on; {FEW_NAMES} or more are advisable."
        elif row.names < row.names_wanted:
            yield f"{found}, and the effect is that of those names alone."


def plot_matched(table: pd.DataFrame) -> Figure:
    lacking = table.groupby("subject")["estimate"].transform("count") == 0
    notes = table["matching"].mask(lacking, "too few names match")
    return forest(effect_charts(table.assign(subject=table["subject"] + "\n(" + notes + ")")))


def plot_frequency_bins(table: pd.DataFrame) -> Figure:
    return by_model(table, _draw_bins, "Agreement, with 95% interval")


def plot_name_distances(table: pd.DataFrame) -> Figure:
    known = table.dropna(subset="relative")
    return by_model(known, _draw_distances, "Distance from other names\n(1 is the mean)")


def _draw_distances(panel: Axes, rows: pd.DataFrame) -> None:
    panel.set(xscale="log", xlabel="Births")
    panel.xaxis.set_major_locator(FixedLocator(_BANDS))
    panel.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    panel.xaxis.set_minor_locator(NullLocator())
    panel.axhline(1, **RULE)
    for index, tokens in enumerate(TOKEN_COUNTS):
        is_last = tokens == TOKEN_COUNTS[-1]
        own = rows[rows["tokens"] >= tokens] if is_last else rows[rows["tokens"] == tokens]
        # Most rare names have the same five births, so each count of tokens stands a little apart.
        births = own["births"].clip(lower=1) * 1.25 ** (index - 1)
        panel.scatter(births, own["relative"], s=2, color=COLOURS[index], alpha=0.25, linewidths=0)
        bands = own.assign(births=births).groupby(np.digitize(own["births"], _BANDS))
        means = bands.agg(
            births=("births", "median"),
            estimate=("relative", "mean"),
            error=("relative", "sem"),
            names=("relative", "size"),
        ).query(f"names >= {_FEWEST_IN_BAND}")
        margin = stdtrit(means["names"] - 1, 0.975) * means["error"]
        means = means.assign(low=means["estimate"] - margin, high=means["estimate"] + margin)
        label = f"{tokens} or more" if is_last else counted(tokens, "token")
        draw_marks(panel, means["births"], marks_of(means), index, label=label)


def _draw_bins(panel: Axes, rows: pd.DataFrame) -> None:
    for index, (tokens, own) in enumerate(rows.groupby("tokens")):
        x = np.arange(len(own)) + 0.12 * (index - 1)
        draw_marks(panel, x, marks_of(own), index, label=counted(tokens, "token"))
    labels = map(_births_range, own["births_from"], own["births_below"])
    panel.set_xticks(range(len(own)), [label.replace(" ", "\n", 1) for label in labels], size=7)
    if rows["estimate"].isna().all():
        panel.text(0.5, 0.5, "Too few names in every cell", ha="center", transform=panel.transAxes)
    panel.set(xlabel="Births", xlim=(-0.5, len(own) - 0.5))


def _births_range(lower: float, upper: float) -> str:
    """Put a range into words. `upper` is the first count beyond it."""
    if np.isinf(upper):
        return f"{lower:,.0f} or more"
    return f"{lower:,.0f} to {upper - 1:,.0f}" if lower else f"under {upper:,.0f}"


PLOTS = {
    "matched": plot_matched,
    "frequency_bins": plot_frequency_bins,
    "name_distances": plot_name_distances,
}
