"""Draw figures/cka."""

from pathlib import Path

from namesake.reporting.figures import save
from namesake.storage.tsv import read_tsv
from namesake.studies.first_names.analyses import ANALYSIS_TEXT_COLUMNS
from namesake.studies.first_names.contextualisation.report import plot_cka


def run(*, table: Path, pdf: Path, png: Path) -> None:
    save(plot_cka, read_tsv(table, ANALYSIS_TEXT_COLUMNS), pdf, png)
