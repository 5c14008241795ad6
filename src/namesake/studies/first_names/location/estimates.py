"""The share of a name swap's effect that each layer and kind of position carries."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from namesake.effects.columns import POSITIONS
from namesake.seeding import derive_seed
from namesake.stats.inference import draw_counts, interval
from namesake.stats.measures import divide
from namesake.storage.formats import Record


def carried_shares(swaps: pd.DataFrame, resamples: int, seed: int) -> Iterator[Record]:
    """`swaps` has one model's total effects, and for each kind of position those by layer."""
    rng = np.random.default_rng(derive_seed(seed, "location"))
    weights = np.ones((len(swaps), resamples))
    for keys in (["template"], ["frequent", "rare", "sex"]):
        groups = swaps.groupby(keys).ngroup().to_numpy()
        weights *= draw_counts(groups.max() + 1, resamples, rng)[groups]
    if swaps["template"].nunique() < 2:  # one template says nothing of how templates vary
        weights *= np.nan
    total = swaps["total_effect"].to_numpy()
    facts = {
        "swaps": len(swaps),
        "templates": swaps["template"].nunique(),
        "mean_total_effect": total.mean(),
        "mean_size": np.abs(total).mean(),
        "answer_changes": swaps["answer_changes"].mean(),
    }
    for positions in POSITIONS:
        # Swaps move the odds both ways, so each counts in the direction of its own total effect.
        for layer, along in enumerate(np.array(swaps[positions].tolist()).T * np.sign(total)):
            low, high = interval(divide(along @ weights, np.abs(total) @ weights))
            share = float(divide(along.sum(), np.abs(total).sum()))
            place = {"positions": positions, "layer": layer}
            yield place | {"share": share, "low": low, "high": high} | facts
