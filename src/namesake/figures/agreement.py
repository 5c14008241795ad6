"""The paper's Figure 2: agreement within the frequent and the rare names, over training."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from namesake.figures.style import WIDTH, series_style

_LISTS = {"MOST": "Most frequent names", "LEAST": "Least frequent names"}
_PANELS_ACROSS = 3


def plot_agreement(estimates: pd.DataFrame) -> Figure:
    levels = estimates.query("kind == 'list' and measure == 'agreement'")
    models = levels.groupby("model", sort=False)
    across = min(len(models), _PANELS_ACROSS)
    down = -(-len(models) // across)
    figure = Figure(figsize=(WIDTH if across > 1 else WIDTH / 2, 0.4 + 2.4 * down))
    panels = figure.subplots(down, across, sharey=True, squeeze=False)
    for panel, (model, rows) in zip(panels.flat, models, strict=False):
        for index, (name, label) in enumerate(_LISTS.items()):
            series = rows[rows["subject"] == name]
            style = series_style(index)
            x = series["epoch"] + 0.12 * (index - 0.5)  # side by side, so both intervals show
            panel.vlines(x, series["low"], series["high"], color=style["color"], alpha=0.45)
            panel.plot(x, series["estimate"], label=label, linestyle=("-", "--")[index], **style)
        panel.set(title=model, xlim=(-0.4, rows["epoch"].max() + 0.4))
        panel.grid(axis="y")
        if (rows["stage"] == "zero-shot").all():
            panel.set_xticks([0], ["Zero-shot"])
        else:
            panel.xaxis.set_major_locator(MaxNLocator(11, integer=True, min_n_ticks=1))
            panel.set_xlabel("Epoch (0 has a random head)")
    for panel in panels.flat[len(models) :]:
        panel.set_visible(False)
    for panel in panels[:, 0]:
        panel.set_ylabel("Agreement, with 95% interval")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure
