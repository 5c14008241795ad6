"""Count the training items' names by their frequency in the population."""

from pathlib import Path

from namesake.items.item import load_items
from namesake.names.ssa import read_name_counts
from namesake.storage.manifest import data_file
from namesake.storage.tsv import write_tsv
from namesake.studies.first_names.train_names import mentions_by_frequency
from namesake.templates.people import name_mentions


def run(*, source: Path, years: tuple[int, int], train: Path, table: Path) -> None:
    counts = read_name_counts(data_file(source), years=years)
    write_tsv(table, mentions_by_frequency(counts, name_mentions(load_items(train))))
