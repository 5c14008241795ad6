"""Direct effects over training seeds and draws of the rare names."""

import pandas as pd
from matplotlib.figure import Figure

from namesake.reporting.forest import forest


def plot_robustness(table: pd.DataFrame) -> Figure:
    labels = table["contrast"] + "\n(" + table["subset"] + ")"
    rows = table.assign(subject=labels, estimate=table["effect"])
    return forest(rows[rows["seed"].isna()], rows[rows["seed"].notna()])
