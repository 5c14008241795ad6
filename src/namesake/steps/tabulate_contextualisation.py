"""Join the models' similarities by layer."""

from pathlib import Path

from namesake.reporting.tables import write_table
from namesake.studies.first_names.contextualisation.report import similarity_table
from namesake.studies.first_names.probing.store import read_probes


def run(*, probes: list[Path], table: Path, printed: list[Path]) -> None:
    write_table(similarity_table(read_probes(probes)), table, *printed)
