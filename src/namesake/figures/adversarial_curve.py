"""Accuracy on ConjNLI dev against the amount of adversarial training data."""

import pandas as pd
from matplotlib.figure import Figure

from namesake.reporting.figures import WIDTH, series_style


def plot_curve(curve: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(WIDTH / 2, 2.6))
    panel, amounts, style = figure.subplots(), curve["adversarial_pairs"], series_style(0)
    panel.vlines(amounts, 100 * curve["low"], 100 * curve["high"], color=style["color"], alpha=0.45)
    panel.plot(amounts, 100 * curve["accuracy"], label="With 95% interval", **style)
    majority = 100 * curve["majority_accuracy"].iloc[0]
    panel.axhline(majority, color="#555555", linestyle="--", label="Commonest label", linewidth=1)
    panel.xaxis.set_major_formatter("{x:,.0f}")
    panel.set(xlabel="Adversarial pairs (0 is the baseline)", ylabel="ConjNLI dev accuracy (%)")
    panel.grid(axis="y")
    figure.legend(loc="outside upper center", ncols=2)
    return figure
