"""What the analyses share: their tables' columns, and what their report sections are made from."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from namesake.audit.estimates.effects import TEXT_COLUMNS
from namesake.reporting.page import Picture
from namesake.storage.formats import Record

# The columns that hold text, in any table of the study.
ANALYSIS_TEXT_COLUMNS = [
    *TEXT_COLUMNS,
    *("comparison", "template", "list", "name", "sex", "token", "matching", "positions"),
    *("subset", "contrast"),
]


class Results(NamedTuple):
    """A run's tables and PNG files by their names, and its analyses' records."""

    tables: Mapping[str, pd.DataFrame]
    figures: Mapping[str, bytes]
    probes: Sequence[Record] = ()
    renamings: Sequence[Record] = ()

    def pictures(self, **captions: str) -> list[Picture]:
        return [Picture(caption, self.figures[name]) for name, caption in captions.items()]

    def notes(self, analysis: str) -> list[str]:
        """What its probes had to leave out."""
        own = [probe for probe in self.probes if probe["analysis"] == analysis]
        return [note for probe in own for note in probe["notes"]]
