"""The paper's Figures 3 and 4: how alike different names' vectors are, by layer."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from namesake.figures.panels import by_model, layer_axis
from namesake.reporting.figures import series_style

_SERIES = {"within MOST": "Within MOST", "within LEAST": "Within LEAST", "across": "Across"}


def plot_cka(table: pd.DataFrame) -> Figure:
    return _plot(table, "cka", "Linear CKA", "Shuffled templates")


def plot_cosine(table: pd.DataFrame) -> Figure:
    return _plot(table, "cosine", "Cosine similarity", "Random tokens")


def _plot(table: pd.DataFrame, measure: str, ylabel: str, baseline: str) -> Figure:
    def draw(panel: Axes, rows: pd.DataFrame) -> None:
        rows = rows[rows["measure"] == measure]
        for index, (comparison, label) in enumerate(_SERIES.items()):
            own = rows[rows["comparison"] == comparison]
            panel.plot(own["layer"], own["similarity"], label=label, **series_style(index))
        panel.plot(own["layer"], own["baseline"], label=baseline, color="#777777", linestyle=":")
        layer_axis(panel)

    return by_model(table, draw, ylabel)
