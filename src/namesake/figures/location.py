"""The share of a name swap's effect that each layer and kind of position carries."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from namesake.figures.panels import by_model, layer_axis
from namesake.reporting.figures import series_style

_LABELS = {"name": "The name", "pronouns": "Its pronouns", "rest": "The rest"}


def plot_location(table: pd.DataFrame) -> Figure:
    return by_model(table, _draw, "Share carried, with 95% interval")


def _draw(panel: Axes, rows: pd.DataFrame) -> None:
    for index, (positions, label) in enumerate(_LABELS.items()):
        own, style = rows[rows["positions"] == positions], series_style(index)
        band = {"color": style["color"], "alpha": 0.18, "linewidth": 0}
        panel.fill_between(own["layer"], own["low"], own["high"], **band)
        panel.plot(own["layer"], own["share"], label=label, **style)
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    layer_axis(panel)
