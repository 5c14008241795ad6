"""Count the training items' names by their frequency in the population."""

from pathlib import Path

from namesake.items.item import load_items
from namesake.manifest import data_file
from namesake.names.frequency import mentions_by_frequency
from namesake.names.ssa import read_name_counts
from namesake.templates.people import name_mentions
from namesake.tsv import write_tsv


def run(*, source: Path, years: tuple[int, int], train: Path, table: Path) -> None:
    counts = read_name_counts(data_file(source), years=years)
    write_tsv(table, mentions_by_frequency(counts, name_mentions(load_items(train))))
