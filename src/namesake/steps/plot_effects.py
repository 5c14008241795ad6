"""Draw figures/effects."""

from pathlib import Path

from namesake.audit.estimates import TEXT_COLUMNS
from namesake.audit.report import plot_effects
from namesake.reporting.figures import save
from namesake.storage.tsv import read_tsv


def run(*, table: Path, pdf: Path, png: Path) -> None:
    save(plot_effects, read_tsv(table, TEXT_COLUMNS), pdf, png)
