"""Each model's direct effects with their intervals, at its last checkpoint."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from namesake.figures.style import WIDTH, series_style

_TITLES = {"agreement": "Agreement", "error": "Error rate"}


def plot_effects(estimates: pd.DataFrame) -> Figure:
    last = estimates["epoch"] == estimates.groupby("model")["epoch"].transform("max")
    direct = estimates[last & (estimates["kind"] == "direct")]
    contrasts, models = list(direct["subject"].unique()), list(direct["model"].unique())
    measures = direct.groupby("measure")
    figure = Figure(figsize=(WIDTH, 1.1 + len(contrasts) * (0.2 + 0.1 * len(models))))
    panels = figure.subplots(1, len(measures), sharey=True, squeeze=False)[0]
    for panel, (measure, rows) in zip(panels, measures, strict=True):
        values = rows[["estimate", "low", "high"]].to_numpy()
        reach = 1.1 * max(np.abs(values[np.isfinite(values)]).max(initial=0), 0.005)
        panel.axvline(0, color="#555555", linewidth=0.8)
        for index, model in enumerate(models):
            own, style = rows[rows["model"] == model], series_style(index)
            y = own["subject"].map(contrasts.index) + 0.7 * ((index + 0.5) / len(models) - 0.5)
            # An unbounded interval runs off the panel.
            low, high = (own[end].clip(-reach, reach) for end in ("low", "high"))
            panel.hlines(y, low, high, color=style["color"])
            panel.plot(own["estimate"], y, linestyle="none", label=model, **style)
        panel.set(title=_TITLES[measure], xlim=(-reach, reach), ylim=(len(contrasts) - 0.5, -0.5))
        panel.xaxis.set_major_locator(MaxNLocator(5, symmetric=True, steps=[1, 2, 5, 10]))
        panel.xaxis.set_major_formatter(PercentFormatter(1))
        panel.set_xlabel("(A - B) / B, with 95% interval")
        panel.grid(axis="x")
    panels[0].set_yticks(range(len(contrasts)), [textwrap.fill(label, 36) for label in contrasts])
    panels[0].set_ylabel("A → B")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
