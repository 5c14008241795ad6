"""Draw figures/agreement."""

from pathlib import Path

from namesake.audit.estimates import TEXT_COLUMNS
from namesake.reporting.figures import save
from namesake.storage.tsv import read_tsv
from namesake.studies.first_names.figures import plot_agreement


def run(*, table: Path, pdf: Path, png: Path) -> None:
    save(plot_agreement, read_tsv(table, TEXT_COLUMNS), pdf, png)
