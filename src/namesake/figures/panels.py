"""A panel for each model, under one legend."""

from collections.abc import Callable

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from namesake.reporting.figures import WIDTH

_ACROSS = 3


def by_model(
    table: pd.DataFrame, draw: Callable[[Axes, pd.DataFrame], None], ylabel: str
) -> Figure:
    models = table.groupby("model", sort=False)
    if not len(models):
        return empty_figure()
    across = min(len(models), _ACROSS)
    down = -(-len(models) // across)
    figure = Figure(figsize=(WIDTH if across > 1 else WIDTH / 2, 0.4 + 2.4 * down))
    panels = figure.subplots(down, across, sharey=True, squeeze=False)
    for panel, (model, rows) in zip(panels.flat, models, strict=False):
        panel.set_title(model)
        panel.grid(axis="y")
        draw(panel, rows)
    for panel in panels.flat[len(models) :]:
        panel.set_visible(False)
    for panel in panels[:, 0]:
        panel.set_ylabel(ylabel)
    handles, labels = panels[0, 0].get_legend_handles_labels()
    columns = 2 if across == 1 and sum(map(len, labels)) > 36 else len(labels)
    figure.legend(handles, labels, loc="outside upper center", ncols=columns)
    return figure


def empty_figure() -> Figure:
    figure = Figure(figsize=(WIDTH / 2, 0.5))
    figure.text(0.5, 0.5, "No model could be analysed; the report says why.", ha="center")
    return figure


def layer_axis(panel: Axes) -> None:
    panel.xaxis.set_major_locator(MaxNLocator(13, integer=True))
    panel.set_xlabel("Layer (0 is the embeddings)")
