"""Sum up each model's name swaps."""

from pathlib import Path

import pandas as pd

from namesake.reporting.tables import write_table
from namesake.studies.first_names.location.estimates import carried_shares
from namesake.studies.first_names.location.report import location_table
from namesake.studies.first_names.probing.store import read_probes


def run(*, probes: list[Path], table: Path, printed: list[Path], resamples: int, seed: int) -> None:
    swaps = read_probes(probes)
    rows = [
        {"model": model, "epoch": epoch} | row
        for (model, epoch), own in swaps.groupby(["model", "epoch"], sort=False)
        for row in carried_shares(own, resamples, seed)
    ]
    write_table(location_table(pd.DataFrame(rows) if rows else swaps), table, *printed)
