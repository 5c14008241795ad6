"""Draw figures/curve."""

from pathlib import Path

from namesake.figures.adversarial_curve import plot_curve
from namesake.reporting.figures import save
from namesake.storage.tsv import read_tsv


def run(*, table: Path, pdf: Path, png: Path) -> None:
    save(plot_curve, read_tsv(table, ["model"]), pdf, png)
