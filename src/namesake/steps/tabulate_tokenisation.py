"""Estimate the effects between matched lists, and agreement by frequency and token count."""

from pathlib import Path

import pandas as pd

from namesake.audit.design import load_panel_design
from namesake.audit.estimates import Study
from namesake.audit.outcomes import by_checkpoint, read_grid
from namesake.effects.settings import StatisticsSettings
from namesake.reporting.tables import write_table
from namesake.stats.classical import holm
from namesake.studies.first_names.design import load_panel
from namesake.studies.first_names.tokenisation.estimates import binned_agreement, matched_effects
from namesake.studies.first_names.tokenisation.report import bins_table, matched_table


def run(
    *,
    scores: list[Path],
    panels: list[Path],
    templates: Path,
    tables: list[Path],
    printed: list[Path],
    bins: list[int],
    seed: int,
    settings: StatisticsSettings,
) -> None:
    """`panels` has a file for each model, in the order of their scores."""
    matched, binned = [], []
    for ((model, epoch), paths), path in zip(by_checkpoint(scores).items(), panels, strict=True):
        study = Study(read_grid(load_panel_design(templates, path, 1, seed), paths), settings, seed)
        identity, panel = {"model": model, "epoch": epoch}, load_panel(path)
        matched += [identity | row for row in matched_effects(study, panel)]
        binned += [identity | row for row in binned_agreement(study, panel, bins)]
    effects = pd.DataFrame(matched)
    adjusted = effects.groupby("measure")["p"].transform(holm)
    effects.insert(effects.columns.get_loc("p") + 1, "p_holm", adjusted)
    laid_out = {
        "matched": matched_table(effects),
        "frequency_bins": bins_table(pd.DataFrame(binned)),
    }
    for path in (*tables, *printed):
        write_table(laid_out[path.stem], path)
