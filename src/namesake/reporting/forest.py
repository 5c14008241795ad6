"""Draw the interval charts of chart.py with matplotlib, for the studies' PDF and PNG figures."""

import textwrap
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.ticker import Formatter

from namesake.reporting.chart import Chart, Mark, Panel, marks_of
from namesake.reporting.figures import RULE, WIDTH, draw_marks, legend_above

_EFFECT_AXIS = "(A - B) / B, with 95% interval"
_TITLES = {"agreement": "Agreement", "error": "Error rate", "spread": "Spread"}


def effect_charts(table: pd.DataFrame, caption: str = _EFFECT_AXIS) -> dict[str, Chart]:
    """Return a chart for each model, with a row for each subject and a panel for each measure.

    The table has the columns model, measure, subject, estimate, low and high.
    """
    subjects = list(table["subject"].unique())
    charts = {}
    for model, own in table.groupby("model", sort=False):
        panels = []
        for measure, rows in table.groupby("measure"):
            shown = own[own["measure"] == measure].set_index("subject").reindex(subjects)
            panels.append(effect_panel(measure, marks_of(shown), rows))
        charts[model] = Chart(subjects, panels, caption)
    return charts


def effect_panel(measure: str, marks: list[Mark], rows: pd.DataFrame) -> Panel:
    """Return a panel whose axis is centred on zero and holds every finite value of `rows`."""
    values = np.array([value for mark in marks_of(rows) for value in mark.values])
    reach = 1.1 * np.abs(values[np.isfinite(values)]).max(initial=0.005)
    return Panel(_TITLES.get(measure, measure), marks, ".1%", shows=(-reach, reach))


def forest(*blocks: Mapping[str, Chart]) -> Figure:
    """Draw blocks of charts one below another. A block's charts share its rows and its panels."""
    heights = [0.9 + len(_first(block).labels) * (0.2 + 0.1 * len(block)) for block in blocks]
    figure = Figure(figsize=(WIDTH, 0.2 + sum(heights)))
    parts = figure.subfigures(len(blocks), squeeze=False, height_ratios=heights)[:, 0]
    for part, block in zip(parts, blocks, strict=True):
        _draw_block(part, block)
    figure.axes[0].set_ylabel("A → B")
    legend_above(figure, 3)
    return figure


def set_value_axis(axes: Axes, panel: Panel) -> None:
    """Give the axes the panel's range and ticks, and a line at zero."""
    axes.set_xticks(panel.ticks, [Formatter.fix_minus(panel.tick_text(x)) for x in panel.ticks])
    axes.set_xlim(panel.extent)
    axes.axvline(0, **RULE)


def _draw_block(figure: FigureBase, charts: Mapping[str, Chart]) -> None:
    first = _first(charts)
    rows = np.arange(len(first.labels))
    is_narrow = len(first.panels) > 2
    caption = first.caption.replace(", with", ",\nwith") if is_narrow else first.caption
    row_of_axes = figure.subplots(1, len(first.panels), sharey=True, squeeze=False)[0]
    for column, (axes, panel) in enumerate(zip(row_of_axes, first.panels, strict=True)):
        set_value_axis(axes, panel)
        if is_narrow:  # the ticks' labels would otherwise touch
            axes.tick_params(axis="x", labelsize=6)
        for series, (label, chart) in enumerate(charts.items()):
            places = rows + 0.7 * ((series + 0.5) / len(charts) - 0.5)
            marks = [mark.clipped(*panel.extent) for mark in chart.panels[column].marks]
            draw_marks(axes, places, marks, series, upright=False, label=label, linestyle="none")
        axes.set(title=panel.title, xlabel=caption, ylim=(len(rows) - 0.5, -0.5))
        axes.grid(axis="x")
    lines = ([textwrap.fill(line, 36) for line in label.split("\n")] for label in first.labels)
    row_of_axes[0].set_yticks(rows, list(map("\n".join, lines)))


def _first(charts: Mapping[str, Chart]) -> Chart:
    return next(iter(charts.values()))
