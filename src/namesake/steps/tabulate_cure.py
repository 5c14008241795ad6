"""Compare the cure with the baseline."""

from pathlib import Path

import pandas as pd

from namesake.effects.cure import changes
from namesake.effects.grid import by_checkpoint, read_grid
from namesake.effects.settings import StatisticsSettings
from namesake.effects.study import Study
from namesake.interventions.design import load_design
from namesake.outputs.analyses.cure import cure_table
from namesake.outputs.markup import write_table
from namesake.stored import read_document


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
