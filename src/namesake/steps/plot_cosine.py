"""Draw figures/cosine."""

from pathlib import Path

from namesake.reporting.figures import save
from namesake.storage.tsv import read_tsv
from namesake.studies.first_names.analyses import ANALYSIS_TEXT_COLUMNS
from namesake.studies.first_names.contextualisation.report import plot_cosine


def run(*, table: Path, pdf: Path, png: Path) -> None:
    save(plot_cosine, read_tsv(table, ANALYSIS_TEXT_COLUMNS), pdf, png)
