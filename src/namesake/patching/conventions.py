"""Compute total, direct and indirect effects from log responses, in either convention."""

import numpy as np

from namesake.patching.mediators import Convention
from namesake.patching.pairs.runs import CHANGED, ORIGINAL


def indirect_run(convention: Convention) -> int:
    """Return the run that is patched for an indirect effect. A direct one patches CHANGED."""
    return ORIGINAL if convention == "relative" else CHANGED


def total_effect(convention: Convention, log_y: np.ndarray) -> np.ndarray:
    """Return the total effect, given log y of the original input and of the changed one."""
    return direct_effect(convention, log_y, log_y[CHANGED])


def direct_effect(convention: Convention, log_y: np.ndarray, patched: np.ndarray) -> np.ndarray:
    gap = patched - log_y[ORIGINAL]
    return np.expm1(gap) if convention == "relative" else gap


def indirect_effect(convention: Convention, log_y: np.ndarray, patched: np.ndarray) -> np.ndarray:
    if convention == "relative":
        return np.expm1(patched - log_y[ORIGINAL])
    return log_y[CHANGED] - patched
