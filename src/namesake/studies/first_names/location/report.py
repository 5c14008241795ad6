"""The table, figure and report section on which layers carry a name swap's effect."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from namesake.reporting.figures import by_model, layer_axis, series_style
from namesake.reporting.numbers import interval, number
from namesake.reporting.page import Section
from namesake.reporting.tables import Table, lay_out
from namesake.studies.first_names.analyses import Results

_LABELS = {"name": "The name", "pronouns": "Its pronouns", "rest": "The rest"}


def section(results: Results) -> Section:
    data = results.tables["location"]
    caption = (
        "The share of the change in log odds that is undone by restoring the frequent name's "
        "states at one layer and one kind of position."
    )
    return Section(
        "Where does it happen?",
        list(statements(data)),
        results.pictures(location=caption),
        [location_table(data)],
        results.notes("location"),
    )


def location_table(data: pd.DataFrame) -> Table:
    return lay_out(
        "Share of a name swap's effect, by layer and position",
        "A rare name takes a frequent one's place, and the log odds of the frequent name's answer "
        "change. Each cell is the share of that change which is undone by restoring one layer's "
        "output at those positions, with its 95% interval. Layer 0 is the embeddings, where the "
        "other tokens differ only by having moved. The shares of a layer need not sum to 1.",
        data,
        "layer",
        lambda row: [row.model, row.positions],
        lambda row: [number(row.share, ".2f"), interval(row.low, row.high, ".2f")],
    )


def statements(data: pd.DataFrame) -> Iterator[str]:
    for model, rows in data.groupby("model", sort=False):
        facts = rows.iloc[0]
        text = (
            f"{model}: over {facts['swaps']} swaps, the log odds move by {facts['mean_size']:.2f} "
            f"on average, and the answer changes in {facts['answer_changes']:.1%}."
        )
        shares = rows.pivot(index="layer", columns="positions", values="share")
        if shares.notna().all(axis=None):
            passed = shares.index[shares["rest"] > shares["name"]]
            text += (
                f" The name's own tokens carry {shares['name'].iloc[0]:.0%} of the change at the "
                "embeddings"
                + (f", and the rest first carry more at layer {passed[0]}." if len(passed) else ".")
                + f" The pronouns carry at most {shares['pronouns'].max():.0%}."
            )
        yield text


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


PLOTS = {"location": plot_location}
