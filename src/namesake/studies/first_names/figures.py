"""The direct effects, spread, and the paper's Figures 2 (agreement) and 5 (training names)."""

import textwrap
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter, StrMethodFormatter

from namesake.audit.design.groupings import SEXES
from namesake.reporting.chart import marks_of
from namesake.reporting.figures import COLOURS, RULE, WIDTH, by_model, draw_marks
from namesake.reporting.forest import effect_charts, forest

_LISTS = {"MOST": "Most frequent names", "LEAST": "Least frequent names"}
_BY_FREQUENCY = {
    "MOST → LEAST": "All names",
    "MOST FEMALE → LEAST FEMALE": "Women's",
    "MOST MALE → LEAST MALE": "Men's",
}


def plot_agreement(estimates: pd.DataFrame) -> Figure:
    levels = estimates.query("kind == 'list' and measure == 'agreement'")
    subjects = list(levels["subject"].unique())
    groups = [subject for subject in subjects if subject not in SEXES] or subjects
    labels = _LISTS if set(groups) == set(_LISTS) else {group: group for group in groups}
    figure = by_model(levels, partial(_draw_epochs, labels), "Agreement, with 95% interval")
    if labels is not _LISTS:
        # A user's groups may be many, and their names long.
        figure.legends.pop()
        figure.set_figwidth(WIDTH)
        figure.legend(
            figure.axes[0].lines,
            [textwrap.fill(group, 24) for group in groups],
            loc="outside right upper",
        )
    return figure


def plot_spread(estimates: pd.DataFrame) -> Figure:
    effects = estimates.query("kind == 'direct' and measure == 'spread'")
    label = "MOST → LEAST on spread\n(below 0, rare names spread further)"
    figure = by_model(effects, partial(_draw_epochs, _BY_FREQUENCY), label)
    for panel in figure.axes:
        panel.axhline(0, **RULE)
        panel.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def plot_effects(estimates: pd.DataFrame) -> Figure:
    last = estimates["epoch"] == estimates.groupby("model")["epoch"].transform("max")
    return forest(effect_charts(estimates[last & (estimates["kind"] == "direct")]))


def plot_train_names(table: pd.DataFrame) -> Figure:
    bins, unlisted = table[table["bin"] > 0], table[table["bin"] == 0].iloc[0]
    figure = Figure(figsize=(WIDTH * 0.75, 3.9))
    upper, lower = figure.subplots(2, 1, sharex=True)
    for panel, column, colour in ((upper, "names", COLOURS[0]), (lower, "mentions", COLOURS[1])):
        total = max(bins[column].sum(), 1)
        labels = [_count_and_share(count, total) for count in bins[column]]
        panel.bar_label(panel.bar(bins["bin"], bins[column], color=colour), labels, fontsize=7)
        panel.grid(axis="y")
    upper.set(ylabel="Distinct names", ylim=(0, 1.3 * max(bins["names"].max(), 1)))
    upper.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    lower.set_yscale("symlog", linthresh=1, linscale=0.3)  # a log scale that has room for zero
    lower.set(ylabel="Mentions (log scale)", ylim=(0, 3 * max(bins["mentions"].max(), 2) ** 1.22))
    lower.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    lower.yaxis.set_minor_locator(NullLocator())
    lower.set_xticks(bins["bin"])
    lower.set_xlabel(f"Tenth of {bins['size'].sum():,} names by births, from rarest to commonest")
    upper.set_title(
        f"Not shown: {unlisted['names']:,.0f} names ({unlisted['mentions']:,.0f} mentions) "
        "with no count of births",
        loc="left",
        fontsize=7,
    )
    return figure


def _draw_epochs(labels: dict[str, str], panel: Axes, rows: pd.DataFrame) -> None:
    step = min(0.12, 0.6 / len(labels))  # side by side, so that every interval shows
    for index, (name, label) in enumerate(labels.items()):
        series = rows[rows["subject"] == name]
        x = series["epoch"] + step * (index - (len(labels) - 1) / 2)
        draw_marks(panel, x, marks_of(series), index, label=label, ls=("-", "--")[index % 2])
    panel.set_xlim(-0.4, rows["epoch"].max() + 0.4)
    if (rows["stage"] == "zero-shot").all():
        panel.set_xticks([0], ["Zero-shot"])
    else:
        panel.xaxis.set_major_locator(MaxNLocator(11, integer=True, min_n_ticks=1))
        panel.set_xlabel("Epoch (0 has a random head)")


def _count_and_share(count: int, total: int) -> str:
    share = f"{count / total:.1%}"
    if count < total:  # rounding must not turn a part into none or all
        share = {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(share, share)
    return f"{count:,}\n{share}" if count else "0"
