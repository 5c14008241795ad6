"""What the cure changed: the direct effects above, and accuracy and the other rates below."""

import pandas as pd
from matplotlib.figure import Figure

from namesake.reporting.figures import WIDTH
from namesake.reporting.forest import draw_forest, forest_height

_RATES = {
    "dev_accuracy": "Accuracy on the dev items",
    "accuracy": "Accuracy on the filled templates",
    "flip_rate": "Flip rate",
    "changed_she_he": "Indirect effect",
}


def plot_cure(table: pd.DataFrame) -> Figure:
    rows = table.assign(estimate=table["change"])
    direct, rates = rows[rows["kind"] == "direct"], rows[rows["measure"].isin(_RATES)]
    lists = (", " + rates["subject"]).where(rates["kind"] == "indirect", "")
    rates = rates.assign(subject=rates["measure"].map(_RATES) + lists, measure="Rates")
    heights = [forest_height(part) for part in (direct, rates)]
    figure = Figure(figsize=(WIDTH, 0.2 + sum(heights)))
    upper, lower = figure.subfigures(2, 1, squeeze=False, height_ratios=heights)[:, 0]
    panels = draw_forest(upper, direct, "Change in effect, with 95% interval")
    draw_forest(lower, rates, "Cure minus baseline, with 95% interval")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
