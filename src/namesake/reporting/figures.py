"""The style that all figures share, their common parts, and saving them."""

import io
import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from namesake.reporting.chart import Mark
from namesake.storage.files import atomic_path

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
WIDTH = 6.9  # inches, across two columns of a paper
RULE: dict[str, Any] = {"color": "#555555", "linewidth": 0.8}  # a reference line, as at zero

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

_PANELS_ACROSS = 3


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
    """Return a colour and also a marker, so that a figure survives printing in grey."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def draw_marks(
    axes: Axes,
    places: Iterable[float],
    marks: Sequence[Mark],
    series: int,
    *,
    upright: bool = True,
    **line: Any,
) -> None:
    """Draw one series of estimates with their intervals. `line` styles the line that joins them."""

    def point(place: Any, value: Any) -> tuple[Any, Any]:
        return (place, value) if upright else (value, place)

    places, style = list(places), series_style(series)
    colour = line.get("color", style["color"])
    lows, highs = [mark.low for mark in marks], [mark.high for mark in marks]
    if upright:
        axes.vlines(places, lows, highs, color=colour, alpha=0.45)
        remark: Any = {"xytext": (0, -4), "ha": "center", "va": "top", "rotation": 90}
    else:
        axes.hlines(places, lows, highs, color=colour)
        remark = {"xytext": (4, 0), "ha": "left", "va": "center"}
    remark |= {"textcoords": "offset points", "size": 6, "color": colour}
    axes.plot(*point(places, [mark.estimate for mark in marks]), **style | line)
    for place, mark in zip(places, marks, strict=True):
        if mark.runs:
            ticks = point([place] * len(mark.runs), mark.runs)
            axes.plot(*ticks, "_" if upright else "|", color=colour, alpha=0.5, ms=6)
        # A bare estimate would read as a precise one.
        if np.isfinite(mark.estimate) and np.isnan(mark.low):
            axes.annotate("no interval", point(place, mark.estimate), **remark)


def legend_above(figure: Figure, columns: int) -> None:
    """Put the legend of the figure's first panel above the whole figure."""
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=columns)


def by_model(
    table: pd.DataFrame, draw: Callable[[Axes, pd.DataFrame], None], ylabel: str
) -> Figure:
    """Return a figure with a panel for each model, which `draw` fills from that model's rows."""
    models = table.groupby("model", sort=False)
    if not len(models):
        return empty_figure()
    across = min(len(models), _PANELS_ACROSS)
    down = math.ceil(len(models) / across)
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
    _, labels = panels[0, 0].get_legend_handles_labels()
    legend_above(figure, 2 if across == 1 and sum(map(len, labels)) > 36 else len(labels))
    return figure


def empty_figure() -> Figure:
    figure = Figure(figsize=(WIDTH / 2, 0.5))
    figure.text(0.5, 0.5, "No model could be analysed; the report says why.", ha="center")
    return figure


def layer_axis(panel: Axes) -> None:
    panel.xaxis.set_major_locator(MaxNLocator(13, integer=True))
    panel.set_xlabel("Layer (0 is the embeddings)")
