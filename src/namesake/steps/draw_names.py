"""Draw the tied rare names several times."""

from pathlib import Path

from namesake.names.lists import load_name_lists
from namesake.names.ssa import read_name_counts
from namesake.storage.manifest import data_file
from namesake.studies.first_names.design import save_panel
from namesake.studies.first_names.robustness.draws import drawn_panel


def run(
    *, source: Path, years: tuple[int, int], lists: Path, panel: Path, draws: int, seed: int
) -> None:
    counts = read_name_counts(data_file(source), years=years)
    save_panel(panel, drawn_panel(load_name_lists(lists), counts, draws, seed))
