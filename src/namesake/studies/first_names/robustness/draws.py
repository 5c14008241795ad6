"""Draw the rare names several times, since thousands of names tie for the lowest count."""

from pathlib import Path

import pandas as pd

from namesake.names.lists import build_name_lists, lists_as_groups, load_name_lists
from namesake.studies.first_names.births import Births
from namesake.studies.first_names.design import save_panel


def drawn_panel(lists: pd.DataFrame, counts: pd.DataFrame, draws: int, seed: int) -> pd.DataFrame:
    """Return MOST as draw 0, and a LEAST for the run's seed and for each of the next seeds."""
    most = lists_as_groups(lists).query("group == 'MOST'")
    parts = [most.assign(draw=0)]
    for draw in range(1, draws + 1):
        again = build_name_lists(counts, k=len(most) // 2, ties="random", seed=seed + draw - 1)
        least = again[again["list"] == "least"]
        # Only a tie across the whole table can bring a frequent name back as a rare one.
        least = least[~(least["name"] + least["sex"]).isin(most["name"] + most["sex"])]
        parts.append(least.assign(group=f"LEAST {draw}", draw=draw))
    return pd.concat(parts, ignore_index=True)[["name", "sex", "group", "draw"]]


def draw_names(births: Births, lists: Path, panel: Path, draws: int, seed: int) -> None:
    """Draw the tied rare names several times."""
    counts = births.read()
    save_panel(panel, drawn_panel(load_name_lists(lists), counts, draws, seed))
