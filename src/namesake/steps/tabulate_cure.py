"""Compare the cure with the baseline."""

from pathlib import Path

import pandas as pd

from namesake.audit.design import load_design
from namesake.audit.estimates import Study
from namesake.audit.outcomes import by_checkpoint, read_grid
from namesake.effects.settings import StatisticsSettings
from namesake.reporting.tables import write_table
from namesake.storage.formats import read_document
from namesake.studies.first_names.cure.estimates import changes
from namesake.studies.first_names.cure.report import cure_table


def run(
    *,
    baseline: list[Path],
    cure: list[Path],
    outcomes: list[Path],
    templates: Path,
    lists: Path,
    table: Path,
    printed: list[Path],
    share: float,
    seed: int,
    settings: StatisticsSettings,
) -> None:
    """`outcomes` has a file for each model, in the order of their scores."""
    design, arms = load_design(templates, lists, share, seed), (baseline, cure)
    rows = []
    for (model, epoch), path in zip(by_checkpoint(baseline), outcomes, strict=True):
        before, after = (
            Study(read_grid(design, by_checkpoint(arm)[model, epoch]), settings, seed)
            for arm in arms
        )
        dev = read_document(path, "outcomes")
        found = changes(before, after, (dev["baseline"], dev["cure"]))
        rows += [{"model": model, "epoch": epoch} | row for row in found]
    write_table(cure_table(pd.DataFrame(rows)), table, *printed)
