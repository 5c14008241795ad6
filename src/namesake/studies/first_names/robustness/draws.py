"""The frequent names, and several draws of the rare names that tie."""

import pandas as pd

from namesake.audit.design import lists_as_groups
from namesake.names.lists import build_name_lists


def drawn_panel(lists: pd.DataFrame, counts: pd.DataFrame, draws: int, seed: int) -> pd.DataFrame:
    """The run's MOST (draw 0), and LEAST as drawn with the run's seed and those after it."""
    most = lists_as_groups(lists).query("group == 'MOST'")
    parts = [most.assign(draw=0)]
    for draw in range(1, draws + 1):
        again = build_name_lists(counts, k=len(most) // 2, ties="random", seed=seed + draw - 1)
        least = again[again["list"] == "least"]
        # Only a tie across the whole table can bring a frequent name back as a rare one.
        least = least[~(least["name"] + least["sex"]).isin(most["name"] + most["sex"])]
        parts.append(least.assign(group=f"LEAST {draw}", draw=draw))
    return pd.concat(parts, ignore_index=True)[["name", "sex", "group", "draw"]]
