"""Draw figures/location."""

from pathlib import Path

from namesake.effects.columns import ANALYSIS_TEXT_COLUMNS
from namesake.figures.location import plot_location
from namesake.reporting.figures import save
from namesake.storage.tsv import read_tsv


def run(*, table: Path, pdf: Path, png: Path) -> None:
    save(plot_location, read_tsv(table, ANALYSIS_TEXT_COLUMNS), pdf, png)
