"""The paper's Figure 5: the training items' names, by their frequency in the population."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter

from namesake.reporting.figures import COLOURS, WIDTH


def plot_train_names(table: pd.DataFrame) -> Figure:
    bins, unlisted = table[table["bin"] > 0], table[table["bin"] == 0].iloc[0]
    figure = Figure(figsize=(WIDTH * 0.75, 3.9))
    upper, lower = figure.subplots(2, 1, sharex=True)
    for panel, column, colour in ((upper, "names", COLOURS[0]), (lower, "mentions", COLOURS[1])):
        total = max(bins[column].sum(), 1)
        labels = [_label(count, total) for count in bins[column]]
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


def _label(count: int, total: int) -> str:
    share = "<0.1%" if count / total < 0.0005 else f"{count / total:.1%}"
    return f"{count:,}\n{share}" if count else "0"
