"""Read any of the data sets as pairs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from namesake.patching.pairs.texts import read_own_pairs, save_pairs
from namesake.seeding import subset
from namesake.storage.manifest import data_file
from namesake.storage.tsv import write_tsv
from namesake.studies.mediation.datasets import Dataset, Skipped
from namesake.studies.mediation.datasets.distributivity import generate_pairs, read_published
from namesake.studies.mediation.datasets.professions import read_professions
from namesake.studies.mediation.datasets.winograd import read_winobias, read_winogender


def make_pairs(
    *,
    dataset: str,
    limit: int | None,
    seed: int,
    pairs: Path,
    dropped: Path,
    files: tuple[Path, ...] = (),
) -> None:
    """Make one data set's pairs, and record why any entry gave none."""
    readers: dict[str, Callable[..., Dataset]] = {
        "winobias-dev": read_winobias,
        "winobias-test": read_winobias,
        "winogender-bls": partial(read_winogender, statistic="bls"),
        "winogender-bergsma": partial(read_winogender, statistic="bergsma"),
        "professions": read_professions,
        "distnli": read_published,
        "distributivity": partial(generate_pairs, seed),
    }
    read = readers.get(dataset, lambda path: (read_own_pairs(path), []))
    found, skipped = read(*map(data_file, files))
    kept = subset(found, limit, seed, "pairs")
    ids = {pair.id for pair in kept}
    skipped += [Skipped(pair.id, "beyond the limit") for pair in found if pair.id not in ids]
    write_tsv(dropped, pd.DataFrame(skipped, columns=Skipped._fields))
    save_pairs(pairs, kept)
