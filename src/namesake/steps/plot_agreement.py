"""Draw figures/agreement."""

from pathlib import Path

from namesake.effects.columns import TEXT_COLUMNS
from namesake.figures.agreement import plot_agreement
from namesake.figures.style import save
from namesake.tsv import read_tsv


def run(*, table: Path, pdf: Path, png: Path) -> None:
    save(plot_agreement, read_tsv(table, TEXT_COLUMNS), pdf, png)
