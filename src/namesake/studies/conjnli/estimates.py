"""Compute the numbers of each table from the models' predictions."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import pandas as pd

from namesake.reporting.tables import write_table
from namesake.stats.classical import holm
from namesake.storage.formats import Record
from namesake.storage.manifest import read_manifest
from namesake.studies.conjnli.accuracy import (
    as_table,
    compare,
    is_right,
    proportion,
    read_predictions,
    summarise,
)
from namesake.studies.conjnli.tables import LAYOUTS

Predictions = Mapping[str, pd.DataFrame]  # by model


def by_set(sets: Mapping[str, Predictions]) -> pd.DataFrame:
    """Return the accuracy on each set, and on ConjNLI dev also the change from the baseline."""
    rows = []
    for model in sets["dev"]:
        for name, predictions in sets.items():
            table = predictions[model]
            row = {"model": model, "set": name, **proportion(is_right(table))}
            row["truncated"] = int(table["truncated"].sum())
            if name == "dev" and model in ("predicate-aware", "adversarial", "combined"):
                row |= compare(table, predictions["baseline"]) if "baseline" in predictions else {}
            rows.append(row)
    return _with_holm(rows)


def by_conjunction(dev: Predictions) -> pd.DataFrame:
    return as_table(
        {"model": model, "subset": subset, **counts}
        for model, table in dev.items()
        for subset, counts in {
            **summarise(table)["by_conjunction"],
            "all": proportion(is_right(table)),
        }.items()
    )


def ranking(dev: Predictions) -> pd.DataFrame:
    """Rank the models, best first. Equal accuracies share a rank."""
    correct = {model: int(is_right(table).sum()) for model, table in dev.items()}
    order = sorted(dev, key=lambda model: -correct[model])
    rows: list[Record] = []
    for model in order:
        shortcut = summarise(dev[model])["overlap_shortcut"]
        row = {"rank": 1 + sum(n > correct[model] for n in correct.values()), "model": model}
        row |= proportion(is_right(dev[model])) | {f"shortcut_{k}": v for k, v in shortcut.items()}
        rows.append(row | (compare(dev[model], dev[order[0]]) if rows else {}))
    return _with_holm(rows)


def curve(dev: Predictions, amounts: Mapping[str, int]) -> pd.DataFrame:
    rows = []
    for model, table in dev.items():
        row = {"model": model, "adversarial_pairs": amounts[model], **proportion(is_right(table))}
        row["majority_accuracy"] = summarise(table)["majority_accuracy"]
        rows.append(row | (compare(table, dev["baseline"]) if model != "baseline" else {}))
    return _with_holm(rows)


def write_estimates(
    *,
    name: Literal["models", "conjunctions", "ranking", "curve"],
    predictions: list[Path],
    tables: list[Path],
    checkpoints: tuple[Path, ...] = (),
) -> None:
    """Write one of ConjNLI's tables."""
    sets: dict[str, dict] = {}
    for path in predictions:  # <model>/predictions/<set>.tsv
        sets.setdefault(path.stem, {})[path.parent.parent.name] = read_predictions(path)
    amounts = {
        path.parent.name: read_manifest(path, "checkpoint")["adversarial_pairs"]
        for path in checkpoints
    }
    data = {
        "models": lambda: by_set(sets),
        "conjunctions": lambda: by_conjunction(sets["dev"]),
        "ranking": lambda: ranking(sets["dev"]),
        "curve": lambda: curve(sets["dev"], amounts),
    }[name]()
    write_table(LAYOUTS[name](data), *tables)


def _with_holm(rows: list[Record]) -> pd.DataFrame:
    table = as_table(rows)
    # The table always ends with these columns, even if it has one model and so no comparison.
    change = table.reindex(columns=["difference", "p", "difference_low", "difference_high"])
    change.insert(2, "p_holm", holm(change["p"]))
    return table.drop(columns=change.columns, errors="ignore").join(change)
