"""The counts of births from which a step draws names."""

from pathlib import Path

import pandas as pd

from namesake.names.counts import read_name_counts
from namesake.names.table import EVERYTHING, Picking
from namesake.settings import StepArguments
from namesake.storage.manifest import data_file


class Births(StepArguments):
    source: Path
    years: tuple[int, int]
    picking: Picking = EVERYTHING

    def read(self) -> pd.DataFrame:
        return read_name_counts(data_file(self.source), self.picking, years=self.years)
