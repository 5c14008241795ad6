"""Join the models' estimates, adjust them, and write the paper's tables."""

from pathlib import Path

import pandas as pd

from namesake.audit.tables import all_tables
from namesake.effects.columns import TEXT_COLUMNS
from namesake.reporting.tables import write_table
from namesake.stats.classical import with_holm
from namesake.storage.tsv import read_tsv, write_tsv


def run(
    *, estimates: list[Path], everything: Path, tables: list[Path], printed: list[Path]
) -> None:
    joined = pd.concat([read_tsv(path, TEXT_COLUMNS) for path in estimates], ignore_index=True)
    joined = with_holm(joined)
    laid_out = all_tables(joined)
    write_tsv(everything, joined)
    for path in (*tables, *printed):
        write_table(laid_out[path.stem], path)
