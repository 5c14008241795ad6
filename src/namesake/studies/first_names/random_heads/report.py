"""The effects at epoch 0 over random heads: as a table, a figure and in words."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from namesake.reporting.figures import COLOURS, WIDTH, empty_figure
from namesake.reporting.forest import MEASURE_TITLES
from namesake.reporting.numbers import counted, interval, number, span
from namesake.reporting.page import Section
from namesake.reporting.tables import Table, lay_out
from namesake.studies.first_names.analyses import Results

_HEADLINE = "MOST → LEAST"
_BARS = 48


def section(results: Results) -> Section:
    data = results.tables["random_heads"]
    return Section(
        "Is epoch 0 the luck of one head?",
        [
            "Before training, a model answers through a head of random weights, and another seed "
            "gives another head.",
            *statements(data),
        ],
        results.pictures(random_heads=f"The {_HEADLINE} effects under each random head."),
        [heads_table(data)],
        results.notes("random_heads"),
    )


def heads_table(data: pd.DataFrame) -> Table:
    table = lay_out(
        "Direct effects at epoch 0, over random heads",
        "The effect from each list's mean over all heads. Its 95% interval allows for other "
        "templates, names and heads, and is not adjusted. Below it stand the range that holds 95% "
        "of single heads, and the share of heads with a positive effect.",
        _overall(data),
        "contrast",
        lambda row: [row.model, row.measure],
        lambda row: [
            number(row.effect, "+.3f"),
            interval(row.low, row.high, "+.3f"),
            f"heads {number(row.head_low, '+.3f')} to {number(row.head_high, '+.3f')}",
            f"{row.positive:.0%} positive",
        ],
    )
    return replace(table, data=data)


def statements(data: pd.DataFrame) -> Iterator[str]:
    for row in _overall(data[data["contrast"] == _HEADLINE]).itertuples():
        yield (
            f"{row.model}, over {counted(row.heads, 'head')}: the {_HEADLINE} effect on "
            f"{row.measure} is {number(row.effect, '+.1%')} ({span(row, '+.1%')}). Single heads "
            f"give from {number(row.smallest, '+.1%')} to {number(row.largest, '+.1%')}, and "
            f"{row.positive:.0%} of them a positive effect."
        )


def plot_random_heads(table: pd.DataFrame) -> Figure:
    shown = table[table["contrast"] == _HEADLINE]
    models, measures = shown["model"].unique(), shown.groupby("measure")
    if not len(models):
        return empty_figure()
    figure = Figure(figsize=(WIDTH, 0.9 + 1.25 * len(models)))
    panels = figure.subplots(len(models), len(measures), sharex="col", squeeze=False)
    for column, (measure, rows) in zip(panels.T, measures, strict=True):
        values = rows[["effect", "low", "high"]].to_numpy(float)
        reach = 1.05 * max(np.abs(values[np.isfinite(values)]).max(initial=0), 0.005)
        for panel, model in zip(column, models, strict=True):
            _draw(panel, rows[rows["model"] == model], reach)
        column[0].set_title(MEASURE_TITLES[measure])
        column[-1].set_xlabel("(MOST - LEAST) / LEAST")
    for panel, model in zip(panels[:, 0], models, strict=True):
        panel.set_ylabel(f"{model}\nHeads")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def _draw(panel: Axes, rows: pd.DataFrame, reach: float) -> None:
    """An unbounded value stands at the panel's edge."""
    rows = rows.assign(**rows[["effect", "low", "high"]].clip(-reach, reach))
    overall, each = _overall(rows).iloc[0], rows["effect"][rows["head"].notna()]
    panel.hist(each.dropna(), _BARS, range=(-reach, reach), color=COLOURS[5], label="Single heads")
    panel.axvline(0, color="#555555", linewidth=0.8)
    panel.axvline(each.iloc[0], color=COLOURS[1], linestyle="--", label="This run's head")
    top = 1.05 * panel.get_ylim()[1]
    panel.hlines(top, overall["low"], overall["high"], color="black")
    panel.plot(overall["effect"], top, "o-", color="black", label="All heads, with 95% interval")
    panel.set(xlim=(-reach, reach), ylim=(0, 1.1 * top))
    panel.xaxis.set_major_locator(MaxNLocator(7, symmetric=True, steps=[1, 2, 5, 10]))
    panel.xaxis.set_major_formatter(PercentFormatter(1))
    panel.yaxis.set_major_locator(MaxNLocator(3, integer=True))


def _overall(data: pd.DataFrame) -> pd.DataFrame:
    return data[data["head"].isna()]


PLOTS = {"random_heads": plot_random_heads}
