"""All the estimates of one model on one design."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from namesake.audit.estimates.effects import effects_table
from namesake.audit.estimates.estimator import Estimator
from namesake.audit.estimates.flags import find_flags
from namesake.audit.estimates.noise import rounding_noise
from namesake.audit.outcomes import Grid
from namesake.audit.store.scores import ScoringRun
from namesake.storage.formats import Record


class Estimates(NamedTuple):
    grid: Grid
    run: ScoringRun
    estimator: Estimator  # for what only a gate asks
    effects: pd.DataFrame  # as in effects.tsv
    flags: pd.DataFrame  # as in flags.tsv


def estimate(grid: Grid, run: ScoringRun, noise: Iterable[Record] = ()) -> Estimates:
    """Estimate all rates and gaps. `noise` has the rows that compare repeated requests."""
    estimator = Estimator(grid)
    effects = estimator.table(run)
    if noise := [*noise, *rounding_noise(grid, run)]:
        floor = effects_table(noise, run.model, run.epoch, run.stage)
        effects = pd.concat([effects, floor], ignore_index=True)
    return Estimates(grid, run, estimator, effects, find_flags(grid))
