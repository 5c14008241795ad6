"""The table, figure and report section on the effects at epoch 0 over random heads."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from namesake.reporting.chart import Panel, marks_of
from namesake.reporting.figures import COLOURS, WIDTH, draw_marks, empty_figure, legend_above
from namesake.reporting.forest import effect_panel, set_value_axis
from namesake.reporting.numbers import counted, number, span
from namesake.reporting.page import Section
from namesake.reporting.tables import Table
from namesake.studies.first_names.analyses import HEADLINE, Results, pooled_table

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
        results.pictures(random_heads=f"The {HEADLINE} effects under each random head."),
        [heads_table(data)],
        results.notes("random_heads"),
    )


def heads_table(data: pd.DataFrame) -> Table:
    return pooled_table(
        "Direct effects at epoch 0, over random heads",
        "The effect from each list's mean over all heads. Its 95% interval allows for other "
        "templates, names and heads, and is not adjusted. Below it stand the range that holds 95% "
        "of single heads, and the share of heads with a positive effect.",
        data,
        "head",
        lambda row: [
            f"heads {number(row.head_low, '+.3f')} to {number(row.head_high, '+.3f')}",
            f"{row.positive:.0%} positive",
        ],
    )


def statements(data: pd.DataFrame) -> Iterator[str]:
    for row in data[data["head"].isna() & (data["contrast"] == HEADLINE)].itertuples():
        yield (
            f"{row.model}, over {counted(row.heads, 'head')}: the {HEADLINE} effect on "
            f"{row.measure} is {number(row.effect, '+.1%')} ({span(row, '+.1%')}). Single heads "
            f"give from {number(row.smallest, '+.1%')} to {number(row.largest, '+.1%')}, and "
            f"{row.positive:.0%} of them a positive effect."
        )


def plot_random_heads(table: pd.DataFrame) -> Figure:
    shown = table[table["contrast"] == HEADLINE].rename(columns={"effect": "estimate"})
    models, measures = shown["model"].unique(), shown.groupby("measure")
    if not len(models):
        return empty_figure()
    figure = Figure(figsize=(WIDTH, 0.9 + 1.25 * len(models)))
    panels = figure.subplots(len(models), len(measures), sharex="col", squeeze=False)
    for column, (measure, rows) in zip(panels.T, measures, strict=True):
        scale = effect_panel(measure, [], rows)
        for panel, model in zip(column, models, strict=True):
            _draw(panel, rows[rows["model"] == model], scale)
        column[0].set_title(scale.title)
        column[-1].set_xlabel("(MOST - LEAST) / LEAST")
    for panel, model in zip(panels[:, 0], models, strict=True):
        panel.set_ylabel(f"{model}\nHeads")
    legend_above(figure, 3)
    return figure


def _draw(panel: Axes, rows: pd.DataFrame, scale: Panel) -> None:
    """Draw a histogram of single heads, and their pooled effect. Infinity stands at the edge."""
    rows = rows.assign(**rows[["estimate", "low", "high"]].clip(*scale.extent))
    pooled, each = rows[rows["head"].isna()], rows["estimate"][rows["head"].notna()]
    panel.hist(each.dropna(), _BARS, range=scale.extent, color=COLOURS[5], label="Single heads")
    set_value_axis(panel, scale)
    panel.axvline(each.iloc[0], color=COLOURS[1], linestyle="--", label="This run's head")
    top, label = 1.05 * panel.get_ylim()[1], "All heads, with 95% interval"
    draw_marks(panel, [top], marks_of(pooled), 0, upright=False, label=label, color="black")
    panel.set_ylim(0, 1.1 * top)
    panel.yaxis.set_major_locator(MaxNLocator(3, integer=True))


PLOTS = {"random_heads": plot_random_heads}
