"""The share of a name swap's effect that each layer and kind of position carries."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from namesake.reporting.tables import write_table
from namesake.stats.inference import Means
from namesake.stats.measures import divide
from namesake.stats.recorded import group_sides
from namesake.storage.formats import Record
from namesake.studies.first_names.location import POSITIONS
from namesake.studies.first_names.location.report import location_table
from namesake.studies.first_names.probing.store import read_probes


def carried_shares(swaps: pd.DataFrame) -> Iterator[Record]:
    """`swaps` has one model's total effects, and for each kind of position those by layer."""
    couples = swaps.groupby(["frequent", "rare", "sex"]).ngroup()
    cells = pd.DataFrame(
        {"template": pd.factorize(swaps["template"])[0], "name": couples, "group": 0}
    )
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
            share = float(divide(along.sum(), np.abs(total).sum()))
            # The delta method: the ratio varies as the mean of these does.
            linear = share + divide(along - share * np.abs(total), np.abs(total).mean())
            (side,) = group_sides(cells.assign(outcome=linear), reach=0).values()
            ends = Means([side]).level_interval() if np.isfinite(share) else (np.nan, np.nan)
            low, high = np.minimum(ends[0], share), np.maximum(ends[1], share)
            place = {"positions": positions, "layer": layer}
            yield place | {"share": share, "low": low, "high": high} | facts


def tabulate_location(*, probes: list[Path], table: Path, printed: list[Path]) -> None:
    """Sum up each model's name swaps."""
    swaps = read_probes(probes)
    rows = [
        {"model": model, "epoch": epoch} | row
        for (model, epoch), own in swaps.groupby(["model", "epoch"], sort=False)
        for row in carried_shares(own)
    ]
    write_table(location_table(pd.DataFrame(rows) if rows else swaps), table, *printed)
