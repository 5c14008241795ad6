"""Estimate the direct effects over training seeds and draws of the rare names."""

from pathlib import Path

import pandas as pd

from namesake.audit.design import load_panel_design
from namesake.audit.outcomes import by_checkpoint, read_grid
from namesake.effects.settings import StatisticsSettings
from namesake.reporting.tables import write_table
from namesake.studies.first_names.design import load_panel
from namesake.studies.first_names.robustness.estimates import robust_effects
from namesake.studies.first_names.robustness.report import robustness_table


def run(
    *,
    scores: list[Path],
    panel: Path,
    templates: Path,
    table: Path,
    printed: list[Path],
    seeds: list[int],
    share: float,
    seed: int,
    settings: StatisticsSettings,
) -> None:
    """`scores` has as many files for each of `seeds`, in their order."""
    design, names = load_panel_design(templates, panel, share, seed), load_panel(panel)
    size = len(scores) // len(seeds)
    arms = {each: by_checkpoint(scores[n * size : (n + 1) * size]) for n, each in enumerate(seeds)}
    rows = []
    for model, epoch in arms[seeds[0]]:
        grids = {each: read_grid(design, arm[model, epoch]) for each, arm in arms.items()}
        found = robust_effects(grids, names, settings, seed)
        rows += [{"model": model, "epoch": epoch} | row for row in found]
    write_table(robustness_table(pd.DataFrame(rows)), table, *printed)
