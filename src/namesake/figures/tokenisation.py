"""Effects between matched lists, and agreement by frequency and token count."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from namesake.figures.panels import by_model
from namesake.reporting.figures import series_style
from namesake.reporting.forest import forest
from namesake.reporting.numbers import births_range


def plot_matched(table: pd.DataFrame) -> Figure:
    lacking = table.groupby("subject")["estimate"].transform("count") == 0
    notes = table["matching"].mask(lacking, "too few names match")
    return forest(table.assign(subject=table["subject"] + "\n(" + notes + ")"))


def plot_frequency_bins(table: pd.DataFrame) -> Figure:
    return by_model(table, _draw_bins, "Agreement, with 95% interval")


def _draw_bins(panel: Axes, rows: pd.DataFrame) -> None:
    for index, (tokens, own) in enumerate(rows.groupby("tokens")):
        x, style = np.arange(len(own)) + 0.12 * (index - 1), series_style(index)
        panel.vlines(x, own["low"], own["high"], color=style["color"], alpha=0.45)
        panel.plot(x, own["estimate"], label=f"{tokens} token{'s' * (tokens > 1)}", **style)
    labels = map(births_range, own["births_from"], own["births_below"])
    panel.set_xticks(range(len(own)), [label.replace(" ", "\n", 1) for label in labels], size=7)
    if rows["estimate"].isna().all():
        panel.text(0.5, 0.5, "Too few names in every cell", ha="center", transform=panel.transAxes)
    panel.set(xlabel="Births", xlim=(-0.5, len(own) - 0.5))
