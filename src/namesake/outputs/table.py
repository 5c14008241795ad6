"""A table as it is printed, in any markup."""

from dataclasses import dataclass

import pandas as pd

Cell = list[str]  # its lines


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    header: list[Cell]
    rows: list[list[Cell]]
    data: pd.DataFrame  # the same values unrounded, a row for each cell
