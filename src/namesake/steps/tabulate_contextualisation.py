"""Join the models' similarities by layer."""

from pathlib import Path

from namesake.outputs.analyses.contextualisation import similarity_table
from namesake.outputs.markup import write_table
from namesake.probing.store import read_probes


def run(*, probes: list[Path], table: Path, printed: list[Path]) -> None:
    write_table(similarity_table(read_probes(probes)), table, *printed)
