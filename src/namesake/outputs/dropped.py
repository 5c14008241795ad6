"""The table of items that gave no template."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import pandas as pd

from namesake.storage.tsv import read_tsv
from namesake.templates.dropped import Dropped
from namesake.templates.template import Template

_COLUMNS = ["id", "reason", "detail"]


def dropped_table(
    unusable: Sequence[Dropped], usable: Sequence[Template], kept: Sequence[Template]
) -> pd.DataFrame:
    chosen = {template.id for template in kept}
    rows = [astuple(item) for item in unusable]
    rows += [
        (template.id, "over_limit", "Usable, but not drawn under the limit on templates.")
        for template in usable
        if template.id not in chosen
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)


def read_dropped(path: Path) -> pd.DataFrame:
    return read_tsv(path, _COLUMNS)
