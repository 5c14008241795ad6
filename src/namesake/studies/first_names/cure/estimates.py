"""How each effect, and the accuracy, differ between the cure and the baseline."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from namesake.audit.estimates.changes import changes, level_change
from namesake.audit.estimates.effects import adjusted
from namesake.audit.estimates.estimator import Estimator
from namesake.audit.outcomes import by_checkpoint, read_grid
from namesake.reporting.tables import write_table
from namesake.stats.measures import without_names
from namesake.storage.formats import read_document
from namesake.studies.first_names.cure.report import cure_table
from namesake.studies.first_names.design import ListsDesign

_COLUMNS = [
    *("kind", "measure", "subject", "baseline", "cure", "change", "low", "high", "templates"),
    *("p", "p_adjusted", "low_adjusted", "high_adjusted"),
]


def cure_changes(
    baseline: Estimator, cure: Estimator, dev: Sequence[Sequence[bool]]
) -> pd.DataFrame:
    """Return the cure's estimates minus the baseline's. `dev` marks each one's right answers."""
    right = [without_names(np.array(outcomes)) for outcomes in dev]
    table = adjusted(
        [level_change("overall", "dev_accuracy", "dev", right), *changes(baseline, cure)]
    )
    columns = {"first": "baseline", "second": "cure", "estimate": "change"}
    return table.rename(columns=columns)[_COLUMNS]


def tabulate_cure(
    baseline: list[Path],
    cure: list[Path],
    outcomes: list[Path],
    stored: ListsDesign,
    table: Path,
    printed: list[Path],
) -> None:
    """Compare the cure with the baseline.

    `outcomes` has a file for each model, in the order of their scores.
    """
    design, arms = stored.load(), (baseline, cure)
    rows = []
    for (model, epoch), path in zip(by_checkpoint(baseline), outcomes, strict=True):
        before, after = (
            Estimator(read_grid(design, by_checkpoint(arm)[model, epoch])) for arm in arms
        )
        dev = read_document(path, "outcomes")
        found = cure_changes(before, after, (dev["baseline"], dev["cure"]))
        rows += [{"model": model, "epoch": epoch} | row for row in found.to_dict("records")]
    write_table(cure_table(pd.DataFrame(rows)), table, *printed)
