"""Draw the four base lists."""

from pathlib import Path
from typing import Literal

from namesake.names.lists import build_name_lists, format_name_lists
from namesake.names.ssa import read_name_counts
from namesake.storage.files import write_text
from namesake.storage.manifest import data_file


def run(
    *,
    source: Path,
    years: tuple[int, int],
    k: int,
    ties: Literal["random", "first_seen"],
    seed: int,
    lists: Path,
) -> None:
    counts = read_name_counts(data_file(source), years=years)
    write_text(lists, format_name_lists(build_name_lists(counts, k=k, ties=ties, seed=seed)))
