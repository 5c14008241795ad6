"""Draw figures/train_names."""

from pathlib import Path

from namesake.figures.train_names import plot_train_names
from namesake.reporting.figures import save
from namesake.storage.tsv import read_tsv


def run(*, table: Path, pdf: Path, png: Path) -> None:
    save(plot_train_names, read_tsv(table), pdf, png)
