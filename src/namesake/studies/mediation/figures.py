"""The figures of total effects, and of heads, neurons and layers as mediators."""

from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from namesake.reporting.figures import COLOURS, RULE, WIDTH, Plot, legend_above, save, series_style
from namesake.storage.tsv import read_tsv
from namesake.studies.mediation.tables import TEXT_COLUMNS, read_summary

_EMBEDDING = -1  # where the embedding stands on an axis of layers


def effect_label(table: pd.DataFrame, kind: str = "Indirect") -> str:
    is_relative = table["convention"].iloc[0] == "relative"
    return f"{kind} effect" if is_relative else f"{kind} effect (log odds ratio)"


def selection_axes(panel: Axes, table: pd.DataFrame, label: str) -> None:
    panel.set(xscale="log", xlabel=label, ylabel=effect_label(table))
    panel.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if table["k"].max() < 2000 else (1,)))
    panel.xaxis.set_major_formatter("{x:g}")
    panel.xaxis.set_minor_formatter(NullFormatter())
    panel.grid(axis="y")


def plot_examples(table: pd.DataFrame) -> Figure:
    run = table.dropna(subset="total_effect")
    gaps, kept = run["log_y_changed"] - run["log_y_original"], run["dropped"] == ""
    figure = Figure(figsize=(WIDTH, 2.4))
    panel = figure.subplots()
    parts = [("Kept", gaps[kept], COLOURS[0]), ("Not kept", gaps[~kept], "#BBBBBB")]
    labels, values, colours = zip(*(part for part in parts if len(part[1])), strict=True)
    panel.hist(values, bins=30, stacked=True, color=colours, label=labels, rwidth=0.92)
    panel.axvline(0, **RULE)
    panel.set(xlabel="log y(changed) - log y(original)", ylabel="Pairs")
    panel.yaxis.set_major_locator(MaxNLocator(integer=True))
    panel.grid(axis="y")
    if len(labels) > 1:
        panel.legend()
    return figure


def plot_neurons(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(WIDTH, 3))
    panel = figure.subplots()
    across = _depth(table) + 0.7 * (table["neuron"] / table["neuron"].max() - 0.5)
    for method, colour, size in (("estimated", "#999999", 3), ("exact", COLOURS[0], 8)):
        if (own := table["indirect_method"] == method).any():
            effects, label = table["indirect_effect"][own], f"{method.title()} ({own.sum():,})"
            panel.scatter(across[own], effects, size, colour, lw=0, label=label, rasterized=True)
    _layer_axis(panel, table)
    panel.set_ylabel(effect_label(table))
    figure.legend(loc="outside upper center", ncols=2, markerscale=2)
    return figure


def plot_neuron_layers(table: pd.DataFrame) -> Figure:
    top = table[table["top_share"].notna() & (table["site"] != "all")]
    kinds = ["indirect", "direct"] if top["direct_effect"].notna().all() else ["indirect"]
    figure = Figure(figsize=(WIDTH, 0.8 + 1.8 * len(kinds)))
    panels = figure.subplots(len(kinds), sharex=True, squeeze=False)[:, 0]
    for index, (panel, kind) in enumerate(zip(panels, kinds, strict=True)):
        panel.bar(_depth(top), top[f"{kind}_effect"], color=COLOURS[index])
        _layer_axis(panel, top)
        panel.set_ylabel(effect_label(table, kind.title()).replace(" (", "\n("))
        panel.label_outer()
    share, count = top["top_share"].iloc[0], top["k"].iloc[0]
    panels[0].set_title(f"Each layer's top {share:.0%} of neurons ({count}), patched together")
    return figure


def plot_neuron_selection(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(WIDTH, 3.2))
    panel = figure.subplots()
    whole, layers = table[table["site"] == "all"], table[table["site"] != "all"]
    panel.plot(whole["k"], whole["indirect_effect"], "o-", color="black", label="All layers")
    curves = [(depth, own) for depth, own in layers.groupby(_depth(layers)) if len(own) > 1]
    for index, (depth, own) in enumerate(curves):
        style = series_style(index)
        style["color"] = mpl.colormaps["viridis"](0.9 * index / len(curves))
        label = "Embedding" if depth == _EMBEDDING else f"Layer {depth}"
        panel.plot(own["k"], own["indirect_effect"], label=label, linewidth=0.9, **style)
    selection_axes(panel, table, "Top neurons patched together")
    figure.legend(loc="outside right upper", ncols=1 + len(curves) // 16)
    return figure


def plot_layers(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(WIDTH, 2.6))
    panels = figure.subplots(1, 2, sharey=True)
    titles = {"mlp": "The MLP's output", "output": "The layer's output"}
    places = {"change": "At the changed tokens", "last": "At the last token"}
    for panel, (site, rows) in zip(panels, table.groupby("site"), strict=True):
        for index, (at, own) in enumerate(rows.groupby("at")):
            panel.plot(
                own["layer"], own["indirect_effect"], label=places[at], **series_style(index)
            )
        _layer_axis(panel, rows)
        panel.set_title(titles[site])
    panels[0].set_ylabel(effect_label(table))
    legend_above(figure, 2)
    return figure


def plot_heads(table: pd.DataFrame) -> Figure:
    """Draw each head's effect, and each layer's: the rows with no `head` are whole layers."""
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
    bars.axvline(0, **RULE)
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
    legend_above(figure, 3)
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
    legend_above(figure, 2)
    return figure


_PLOTS: dict[str, Plot] = {
    "examples": plot_examples,
    "heads": plot_heads,
    "head_selection": plot_head_selection,
    "attention": plot_attention,
    "neurons": plot_neurons,
    "neuron_layers": plot_neuron_layers,
    "neuron_selection": plot_neuron_selection,
    "layers": plot_layers,
}


def draw_figure(*, summary: Path, tables: list[Path], pdf: Path, png: Path) -> None:
    """Draw one figure of one model on one data set."""
    table = pd.concat([read_tsv(path, TEXT_COLUMNS) for path in tables], ignore_index=True)
    convention = read_summary(summary)["convention"]
    save(_PLOTS[pdf.stem], table.assign(convention=convention), pdf, png)


def _depth(table: pd.DataFrame) -> pd.Series:
    return table["layer"].mask(table["site"] == "embedding", _EMBEDDING)


def _layer_axis(panel: Axes, table: pd.DataFrame) -> None:
    ticks = np.unique(_depth(table))
    ticks = ticks[:: 1 + len(ticks) // 26]
    panel.set_xticks(ticks, ["emb." if tick == _EMBEDDING else str(tick) for tick in ticks])
    panel.set_xlabel("Layer")
    panel.axhline(0, **RULE)
    panel.grid(axis="y")
