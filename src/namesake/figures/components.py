"""The colour of each token, which the figure and the HTML of neuron components share."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex

LEGEND = (
    "Each box is a token, and boxes that touch have no space between them. Colour and number give "
    "the token's strongest component, and a deeper shade a larger share of its weight. The name is "
    "in bold."
)
_LISTS = {"MOST": "Frequent names", "LEAST": "Rare names"}


class Token(NamedTuple):
    text: str
    attached: bool
    in_name: bool
    component: int
    colour: str


Lists = list[tuple[str, list[list[Token]]]]  # each list's label, and a text for each of its names


def coloured_texts(tokens: pd.DataFrame) -> list[tuple[str, Lists]]:
    """For each model a title, and its frequent names' texts before its rare ones'."""
    models = []
    for model, rows in tokens.groupby("model", sort=False):
        lists = []
        for key, label in _LISTS.items():
            names = rows[rows["list"] == key].groupby(["name", "sex"], sort=False)
            lists.append((label, [_coloured(text) for _, text in names]))
        first = rows.iloc[0]
        models.append((f"{model}, epoch {first['epoch']}, item {first['template']}", lists))
    return models


def _coloured(text: pd.DataFrame) -> list[Token]:
    weights = text.filter(regex=r"^weight_\d+$").to_numpy()
    shares = weights.max(axis=1) / np.maximum(weights.sum(axis=1), 1e-12)
    tokens = []
    for row, share in zip(text.itertuples(), shares, strict=True):
        # Ten hues, and then their paler twins.
        twin, hue = divmod(row.component - 1, 10)
        full = np.array(colormaps["tab20"](2 * hue + twin)[:3])
        colour = to_hex(1 - (1 - full) * (0.2 + 0.5 * share))
        tokens.append(Token(row.token, bool(row.attached), row.mention > 0, row.component, colour))
    return tokens
