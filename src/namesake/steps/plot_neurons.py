"""Draw figures/neurons."""

from pathlib import Path

from namesake.reporting.figures import save
from namesake.storage.tsv import read_tsv
from namesake.studies.first_names.analyses import ANALYSIS_TEXT_COLUMNS
from namesake.studies.first_names.neurons.figure import plot_neurons


def run(*, table: Path, pdf: Path, png: Path) -> None:
    save(plot_neurons, read_tsv(table, ANALYSIS_TEXT_COLUMNS), pdf, png)
