"""The share of a name swap's effect that each layer and kind of position carries."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from namesake.reporting.tables import write_table
from namesake.seeding import derive_seed
from namesake.stats.inference import draw_counts, interval
from namesake.stats.measures import divide
from namesake.storage.formats import Record
from namesake.studies.first_names.location import POSITIONS
from namesake.studies.first_names.location.report import location_table
from namesake.studies.first_names.probing.store import read_probes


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


def tabulate_location(
    *, probes: list[Path], table: Path, printed: list[Path], resamples: int, seed: int
) -> None:
    """Sum up each model's name swaps."""
    swaps = read_probes(probes)
    rows = [
        {"model": model, "epoch": epoch} | row
        for (model, epoch), own in swaps.groupby(["model", "epoch"], sort=False)
        for row in carried_shares(own, resamples, seed)
    ]
    write_table(location_table(pd.DataFrame(rows) if rows else swaps), table, *printed)
