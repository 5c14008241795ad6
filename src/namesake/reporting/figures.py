"""One look for all figures, a panel for each model, and saving them."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from namesake.storage.files import atomic_path

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
WIDTH = 6.9  # inches, across two columns of a paper

_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E3E3E3",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.markersize": 4,
    "lines.linewidth": 1.3,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 250,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # a dollar sign in a label is text
}

Plot = Callable[[pd.DataFrame], Figure]

_ACROSS = 3


def render(plot: Plot, table: pd.DataFrame, form: str) -> bytes:
    buffer = io.BytesIO()
    with mpl.rc_context(_STYLE):
        # Without a date, equal tables give equal files.
        metadata = {"CreationDate": None} if form == "pdf" else None
        plot(table).savefig(buffer, format=form, metadata=metadata)
    return buffer.getvalue()


def save(plot: Plot, table: pd.DataFrame, *paths: Path) -> None:
    for path in paths:
        with atomic_path(path) as partial:
            partial.write_bytes(render(plot, table, path.suffix[1:]))


def series_style(index: int) -> dict[str, Any]:
    """Shape as well as colour, so that a figure survives printing in grey."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def draw_intervals(
    panel: Axes, places: ArrayLike, rows: pd.DataFrame, *, upright: bool = True, **style: Any
) -> None:
    """A bare estimate would read as a precise one, so one with no interval says so."""
    (panel.vlines if upright else panel.hlines)(places, rows["low"], rows["high"], **style)
    for place, row in zip(np.asarray(places), rows.itertuples(), strict=True):
        if np.isfinite(row.estimate) and np.isnan(row.low):
            panel.annotate(
                "no interval",
                (place, row.estimate) if upright else (row.estimate, place),
                xytext=(0, -4) if upright else (4, 0),
                textcoords="offset points",
                ha="center" if upright else "left",
                va="top" if upright else "center",
                rotation=90 * upright,
                size=6,
                color=style["color"],
            )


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
