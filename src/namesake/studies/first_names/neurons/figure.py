"""The paper's Table 4: each token in the colour of its strongest neuron component."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from namesake.reporting.figures import WIDTH, empty_figure

LEGEND = (
    "Each box is a token, and boxes that touch have no space between them. Colour and number give "
    "the token's strongest component, and a deeper shade a larger share of its weight. The name is "
    "in bold."
)
_LISTS = {"MOST": "Frequent names", "LEAST": "Rare names"}

# The axes count characters across and lines down.
_COLUMNS, _LINE_INCHES = 140, 0.19
_FONT_POINTS = 0.98 * WIDTH * 72 / _COLUMNS / 0.602  # DejaVu Sans Mono is 0.602 em wide
_PADDING, _SPACE = 0.5, 0.6


class Token(NamedTuple):
    text: str
    attached: bool  # no space comes before it
    in_name: bool
    component: int
    colour: str


Lists = list[tuple[str, list[list[Token]]]]  # each list's label, and a text for each of its names


def coloured_texts(tokens: pd.DataFrame) -> list[tuple[str, Lists]]:
    """Return each model's title and texts, with the frequent names before the rare ones."""
    models = []
    for model, rows in tokens.groupby("model", sort=False):
        lists = []
        for key, label in _LISTS.items():
            names = rows[rows["list"] == key].groupby(["name", "sex"], sort=False)
            lists.append((label, [_coloured(text) for _, text in names]))
        first = rows.iloc[0]
        models.append((f"{model}, epoch {first['epoch']}, item {first['template']}", lists))
    return models


def plot_neurons(tokens: pd.DataFrame) -> Figure:
    if tokens.empty:
        return empty_figure()
    figure = Figure()
    figure.set_layout_engine("none")
    panel = figure.add_axes((0.01, 0, 0.98, 1))
    y = 0.0
    for title, lists in coloured_texts(tokens):
        y += 1
        panel.text(0, y, title, fontsize=9)
        for label, texts in lists:
            panel.text(0, y + 0.9, label, fontsize=7.5, style="italic")
            y += 1.2
            for text in texts:
                for line in _wrapped(text):
                    for x, token in line:
                        _draw(panel, token, x, y)
                    y += 1
                y += 0.2
        y += 0.3
    panel.text(0, y, textwrap.fill(LEGEND, 130), fontsize=6.5, va="top", color="#444444")
    panel.set(xlim=(-0.2, _COLUMNS + 0.2), ylim=(y + 1.4, 0))
    panel.set_axis_off()
    figure.set_size_inches(WIDTH, (y + 1.4) * _LINE_INCHES)
    return figure


def _coloured(text: pd.DataFrame) -> list[Token]:
    weights = text.filter(regex=r"^weight_\d+$").to_numpy()
    shares = weights.max(axis=1) / np.maximum(weights.sum(axis=1), 1e-12)
    tokens = []
    for row, share in zip(text.itertuples(), shares, strict=True):
        # tab20 has ten hues, each in a dark and a pale shade. The dark ones are used first.
        shade, hue = divmod(row.component - 1, 10)
        full = np.array(colormaps["tab20"](2 * hue + shade)[:3])
        colour = to_hex(1 - (1 - full) * (0.2 + 0.5 * share))
        tokens.append(Token(row.token, bool(row.attached), row.mention > 0, row.component, colour))
    return tokens


def _width(token: Token) -> float:
    return max(len(token.text), 1) + _PADDING


def _wrapped(text: Sequence[Token]) -> Iterator[list[tuple[float, Token]]]:
    line: list[tuple[float, Token]] = []
    x = 0.0
    for token in text:
        x += _SPACE if line and not token.attached else 0
        if line and x + _width(token) > _COLUMNS:
            yield line
            line, x = [], 2.0
        line.append((x, token))
        x += _width(token)
    yield line


def _draw(panel: Axes, token: Token, x: float, y: float) -> None:
    edge = "#000000" if token.in_name else "#777777"
    panel.add_patch(Rectangle((x, y), _width(token), 0.88, fc=token.colour, ec=edge, lw=0.35))
    middle, weight = x + _width(token) / 2, "bold" if token.in_name else "normal"
    font = {"family": "DejaVu Sans Mono", "size": _FONT_POINTS, "weight": weight}
    panel.text(middle, y + 0.44, token.text, font, ha="center")
    panel.text(middle, y + 0.81, str(token.component), fontsize=3.8, ha="center")
