"""Write one epoch's training items for the cure, with new names."""

import logging
from pathlib import Path

from namesake.errors import InputError
from namesake.items.item import load_items, save_items
from namesake.names.lists import load_name_lists
from namesake.names.population import population
from namesake.names.ssa import read_name_counts
from namesake.storage.formats import write_document
from namesake.storage.manifest import data_file
from namesake.studies.first_names.cure.renaming import rename_items

logger = logging.getLogger(__name__)


def run(
    *,
    source: Path,
    years: tuple[int, int],
    train: Path,
    lists: Path,
    renamed: Path,
    counts: Path,
    seed: int,
    epoch: int,
) -> None:
    names = population(read_name_counts(data_file(source), years=years))
    items, tally = rename_items(
        load_items(train), names, load_name_lists(lists)["name"], seed, epoch
    )
    logger.info("epoch %d: %s", epoch, tally)
    if not tally["items_changed"]:
        raise InputError(train, "has no first name to replace, so the cure would be the baseline")
    save_items(renamed, items)
    write_document(counts, "renaming", tally)
