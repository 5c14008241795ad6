"""Join the models' neuron components, and write them as coloured text."""

from pathlib import Path

from namesake.outputs.tokens import render_token_page
from namesake.reporting.tables import write_table
from namesake.storage.files import write_text
from namesake.studies.first_names.neurons.report import components_table
from namesake.studies.first_names.probing.store import read_probes


def run(*, probes: list[Path], table: Path, printed: list[Path], page: Path) -> None:
    tokens = read_probes(probes)
    write_table(components_table(tokens), table, *printed)
    write_text(page, render_token_page(tokens))
