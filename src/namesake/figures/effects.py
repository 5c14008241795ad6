"""Each model's direct effects with their intervals, at its last checkpoint."""

import pandas as pd
from matplotlib.figure import Figure

from namesake.reporting.forest import forest


def plot_effects(estimates: pd.DataFrame) -> Figure:
    last = estimates["epoch"] == estimates.groupby("model")["epoch"].transform("max")
    return forest(estimates[last & (estimates["kind"] == "direct")])
