"""Draw figures/train_names."""

from pathlib import Path

from namesake.reporting.figures import save
from namesake.storage.tsv import read_tsv
from namesake.studies.first_names.figures import plot_train_names


def run(*, table: Path, pdf: Path, png: Path) -> None:
    save(plot_train_names, read_tsv(table), pdf, png)
