"""Estimates with intervals: a row for each subject, a panel for each measure."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure, FigureBase
from matplotlib.ticker import Formatter, MaxNLocator

from namesake.reporting.figures import WIDTH, draw_intervals, series_style

EFFECT_AXIS = "(A - B) / B, with 95% interval"
MEASURE_TITLES = {"agreement": "Agreement", "error": "Error rate"}


def forest(rows: pd.DataFrame, singles: pd.DataFrame | None = None) -> Figure:
    """Direct effects. `singles` are further estimates of the same rows, drawn as ticks."""
    figure = Figure(figsize=(WIDTH, 0.2 + forest_height(rows)))
    panels = draw_forest(figure, rows, EFFECT_AXIS, singles)
    panels[0].set_ylabel("A → B")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def forest_height(rows: pd.DataFrame) -> float:
    return 0.9 + rows["subject"].nunique() * (0.2 + 0.1 * rows["model"].nunique())


def draw_forest(
    figure: FigureBase, table: pd.DataFrame, xlabel: str, singles: pd.DataFrame | None = None
) -> Any:
    """The table has model, measure, subject, estimate, low and high. Returns the panels."""
    subjects, models = list(table["subject"].unique()), list(table["model"].unique())
    measures, ticks = table.groupby("measure"), table[:0] if singles is None else singles

    def y(rows: pd.DataFrame) -> np.ndarray:
        offsets = (np.array([*map(models.index, rows["model"])]) + 0.5) / len(models) - 0.5
        return np.array([*map(subjects.index, rows["subject"])]) + 0.7 * offsets

    panels = figure.subplots(1, len(measures), sharey=True, squeeze=False)[0]
    for panel, (measure, rows) in zip(panels, measures, strict=True):
        marks = ticks[ticks["measure"] == measure]
        values = np.append(rows[["estimate", "low", "high"]], marks["estimate"])
        reach = 1.1 * max(np.abs(values[np.isfinite(values)]).max(initial=0), 0.005)
        panel.axvline(0, color="#555555", linewidth=0.8)
        for index, model in enumerate(models):
            own, style = rows[rows["model"] == model], series_style(index)
            # An unbounded interval runs off the panel.
            clipped = own.assign(**own[["low", "high"]].clip(-reach, reach))
            draw_intervals(panel, y(own), clipped, upright=False, color=style["color"])
            panel.plot(own["estimate"], y(own), linestyle="none", label=model, **style)
            if len(own := marks[marks["model"] == model]):
                panel.plot(own["estimate"], y(own), "|", color=style["color"], alpha=0.5, ms=6)
        title = MEASURE_TITLES.get(measure, measure)
        panel.set(title=title, xlim=(-reach, reach), ylim=(len(subjects) - 0.5, -0.5))
        panel.xaxis.set_major_locator(MaxNLocator(5, symmetric=True, steps=[1, 2, 5, 10]))
        # PercentFormatter's trailing zeros would run the labels together.
        panel.xaxis.set_major_formatter(lambda x, _: Formatter.fix_minus(f"{100 * x:g}%"))
        panel.set_xlabel(xlabel)
        panel.grid(axis="x")
    labels = ["\n".join(textwrap.fill(line, 36) for line in s.split("\n")) for s in subjects]
    panels[0].set_yticks(range(len(subjects)), labels)
    return panels
