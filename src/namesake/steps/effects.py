"""Estimate every effect for each checkpoint of one model."""

from pathlib import Path

import pandas as pd

from namesake.audit.contrasts import plan_contrasts
from namesake.audit.design import load_design
from namesake.audit.details import describe
from namesake.audit.estimates import estimate_all
from namesake.audit.outcomes import by_checkpoint, read_grid
from namesake.audit.scores import read_facts
from namesake.effects.settings import StatisticsSettings
from namesake.storage.formats import write_document
from namesake.storage.tsv import write_tsv


def run(
    *,
    scores: list[Path],
    templates: Path,
    lists: Path,
    estimates: Path,
    details: Path,
    share: float,
    seed: int,
    settings: StatisticsSettings,
) -> None:
    design = load_design(templates, lists, share, seed)
    contrasts = plan_contrasts(design.names, design.pronoun_sets)
    tables = []
    for _, paths in sorted(by_checkpoint(scores).items()):
        grid, facts = read_grid(design, paths), read_facts(paths[0])
        tables.append(estimate_all(grid, contrasts, facts, settings, seed))
    write_tsv(estimates, pd.concat(tables))
    write_document(details, "details", describe(grid, contrasts, facts))
