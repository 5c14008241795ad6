"""Write one of ConjNLI's tables."""

from pathlib import Path
from typing import Literal

from namesake.conjnli.predictions import read_predictions
from namesake.reporting.tables import write_table
from namesake.storage.manifest import read_manifest
from namesake.studies.conjnli import estimates
from namesake.studies.conjnli.tables import LAYOUTS


def run(
    *,
    name: Literal["models", "conjunctions", "ranking", "curve"],
    predictions: list[Path],
    tables: list[Path],
    checkpoints: tuple[Path, ...] = (),
) -> None:
    sets: dict[str, dict] = {}
    for path in predictions:  # <model>/predictions/<set>.tsv
        sets.setdefault(path.stem, {})[path.parent.parent.name] = read_predictions(path)
    amounts = {
        path.parent.name: read_manifest(path, "checkpoint")["adversarial_pairs"]
        for path in checkpoints
    }
    data = {
        "models": lambda: estimates.by_set(sets),
        "conjunctions": lambda: estimates.by_conjunction(sets["dev"]),
        "ranking": lambda: estimates.ranking(sets["dev"]),
        "curve": lambda: estimates.curve(sets["dev"], amounts),
    }[name]()
    write_table(LAYOUTS[name](data), *tables)
