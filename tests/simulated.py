"""Predictions with known effects, in which each name has a temperament of its own.

worlds.py has populations in which a group's gap also varies by template.
"""

import numpy as np
import tiny

from namesake.audit.design.design import Design
from namesake.audit.estimates.estimator import Estimator
from namesake.audit.outcomes import Grid
from namesake.audit.store.scores import ScoringRun
from namesake.stats.measures import MISSING

_WRONG = 0.4  # share of templates whose usual answer is wrong


def design(templates=60, k=12, share=1.0):
    return Design(tiny.templates(templates), tiny.frequency_lists(k), share=share)


def simulate(plan, rng, most=0.1, least=0.1):
    """A name strays to the next answer at its own rate, whose mean is its list's."""
    shape = (len(plan.templates), len(plan.names))
    rate = np.where(plan.names["group"] == "MOST", most, least) * rng.uniform(0, 2, shape[1])
    usual = np.array([t.label for t in plan.templates]) + (rng.random(shape[0]) < _WRONG)
    strays = rng.random(shape) < rate * rng.uniform(0, 2, (shape[0], 1))
    answers = np.where(plan.offered, (usual[:, None] + strays) % 3, MISSING)
    return Grid(plan, {"she": answers, "he": answers}, {})


def true_effect(measure, most, least):
    def level(rate):
        if measure == "error":
            return _WRONG + (1 - _WRONG) * rate
        return 1 - 2 * rate + 2 * rate**2 * 4 / 3  # a template's factor has a mean square of 4/3

    return level(most) / level(least) - 1


def run(**fields):
    return ScoringRun(**{"model": "m", "max_length": 512} | fields)


def estimates(grid, **fields):
    return Estimator(grid).table(run(**fields))
