"""Draw one figure of one model on one data set."""

from pathlib import Path

import pandas as pd

from namesake.figures import heads
from namesake.reporting.figures import Plot, save
from namesake.storage.formats import read_document
from namesake.storage.tsv import read_tsv
from namesake.studies.mediation import figures as mediators
from namesake.studies.mediation.tables import TEXT_COLUMNS

_PLOTS: dict[str, Plot] = {
    "examples": mediators.plot_examples,
    "heads": heads.plot_heads,
    "head_selection": heads.plot_head_selection,
    "attention": heads.plot_attention,
    "neurons": mediators.plot_neurons,
    "neuron_layers": mediators.plot_neuron_layers,
    "neuron_selection": mediators.plot_neuron_selection,
    "layers": mediators.plot_layers,
}


def run(*, summary: Path, tables: list[Path], pdf: Path, png: Path) -> None:
    table = pd.concat([read_tsv(path, TEXT_COLUMNS) for path in tables], ignore_index=True)
    convention = read_document(summary, "mediation")["convention"]
    save(_PLOTS[pdf.stem], table.assign(convention=convention), pdf, png)
