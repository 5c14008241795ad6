"""The paper's Figure 2: agreement within the frequent and the rare names, over training."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from namesake.figures.panels import by_model
from namesake.reporting.figures import series_style

_LISTS = {"MOST": "Most frequent names", "LEAST": "Least frequent names"}


def plot_agreement(estimates: pd.DataFrame) -> Figure:
    levels = estimates.query("kind == 'list' and measure == 'agreement'")
    return by_model(levels, _draw, "Agreement, with 95% interval")


def _draw(panel: Axes, rows: pd.DataFrame) -> None:
    for index, (name, label) in enumerate(_LISTS.items()):
        series = rows[rows["subject"] == name]
        style = series_style(index)
        x = series["epoch"] + 0.12 * (index - 0.5)  # side by side, so both intervals show
        panel.vlines(x, series["low"], series["high"], color=style["color"], alpha=0.45)
        panel.plot(x, series["estimate"], label=label, linestyle=("-", "--")[index], **style)
    panel.set_xlim(-0.4, rows["epoch"].max() + 0.4)
    if (rows["stage"] == "zero-shot").all():
        panel.set_xticks([0], ["Zero-shot"])
    else:
        panel.xaxis.set_major_locator(MaxNLocator(11, integer=True, min_n_ticks=1))
        panel.set_xlabel("Epoch (0 has a random head)")
