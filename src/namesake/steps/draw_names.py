"""Draw the tied rare names several times."""

from pathlib import Path

from namesake.interventions.draws import drawn_panel
from namesake.interventions.panel import save_panel
from namesake.manifest import data_file
from namesake.names.lists import load_name_lists
from namesake.names.ssa import read_name_counts


def run(
    *, source: Path, years: tuple[int, int], lists: Path, panel: Path, draws: int, seed: int
) -> None:
    counts = read_name_counts(data_file(source), years=years)
    save_panel(panel, drawn_panel(load_name_lists(lists), counts, draws, seed))
