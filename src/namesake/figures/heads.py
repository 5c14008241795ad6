"""Attention heads as mediators."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from namesake.reporting.figures import COLOURS, WIDTH, series_style
from namesake.studies.mediation.figures import effect_label, selection_axes


def plot_heads(table: pd.DataFrame) -> Figure:
    """Rows with no `head` are a layer's heads together."""
    layers = table[table["head"].isna()]
    grid = table.dropna(subset="head").pivot(
        index="layer", columns="head", values="indirect_effect"
    )
    reach = np.abs(grid.to_numpy()).max() or 1
    figure = Figure(figsize=(WIDTH, min(1.2 + 0.2 * len(grid), 7)))
    cells, bars = figure.subplots(1, 2, sharey=True, width_ratios=[2.2, 1])
    image = cells.imshow(grid, cmap="RdBu", vmin=-reach, vmax=reach, origin="lower", aspect="auto")
    figure.colorbar(image, ax=cells, label=effect_label(table), pad=0.02)
    cells.set(title="Each head", xlabel="Head", ylabel="Layer")
    for axis in (cells.xaxis, cells.yaxis):
        axis.set_major_locator(MaxNLocator(16, integer=True))
    bars.barh(layers["layer"], layers["indirect_effect"], color=COLOURS[0])
    bars.axvline(0, color="#555555", linewidth=0.8)
    bars.set(title="A layer's heads together", xlabel=effect_label(table))
    bars.set_ylim(-0.5, len(grid) - 0.5)
    bars.grid(axis="x")
    return figure


def plot_head_selection(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(WIDTH, 3))
    panel = figure.subplots()
    top, greedy = (table[table["method"] == method] for method in ("top-k", "greedy"))
    pool = greedy["pool"].iloc[0]
    among = f" among the best {pool}" if pool < top["pool"].iloc[0] else ""
    panel.plot(top["k"], top["indirect_effect"], label="Top-k", **series_style(0))
    panel.plot(greedy["k"], greedy["indirect_effect"], label=f"Greedy{among}", **series_style(1))
    for row in greedy[:12].itertuples():
        panel.annotate(
            f"{row.layer}-{row.head}",
            (row.k, row.indirect_effect),
            xytext=(0, 5),
            textcoords="offset points",
            ha="center",
            rotation=90,
            color=COLOURS[1],
            fontsize=7,
        )
    every = top["indirect_effect"].iloc[-1]
    panel.axhline(every, color="#555555", linestyle="--", linewidth=0.9, label="All heads")
    selection_axes(panel, table, "Heads patched together")
    panel.margins(y=0.2)
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def plot_attention(table: pd.DataFrame) -> Figure:
    heads = table.groupby(["layer", "head"], sort=False)
    tokens = table.groupby("position")["token"].agg(lambda own: " / ".join(own.unique()))
    figure = Figure(figsize=(WIDTH, 1.1 + 0.2 * len(tokens)))
    panels = figure.subplots(1, len(heads), sharex=True, sharey=True, squeeze=False)[0]
    for panel, ((layer, head), rows) in zip(panels, heads, strict=True):
        for index, (side, own) in enumerate(rows.groupby("input", sort=False)):
            places = tokens.index.get_indexer(own["position"]) + 0.4 * index - 0.2
            label = f"From “{own['query'].iloc[0]}” in the {side} input"
            panel.barh(places, own["weight"], 0.4, color=COLOURS[index], label=label)
        panel.set(title=f"Head {layer}-{head}", xlabel="Attention weight")
        panel.grid(axis="x")
    panels[0].set_yticks(range(len(tokens)), tokens)
    panels[0].set_ylim(len(tokens) - 0.5, -0.5)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure
