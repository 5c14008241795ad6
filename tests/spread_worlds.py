"""Populations of scores whose true spread is known, and the error rates of its test on them.

`python tests/spread_worlds.py` prints the table of docs/reference/error-rates.md.
"""

import sys
from functools import cache

import numpy as np
import pandas as pd
from worlds import PLANS, Plan, holds

from namesake.stats.inference import Relative, change_of_relative
from namesake.stats.measures import MISSING
from namesake.stats.spread import Spread, as_points

CHOICES, WIDER = 3, 1.25
STUDY = Plan(500, 400, 400, 50)  # as in config/paper-cpu.yaml


def departures(rng, templates, in_first):
    """Return how names move the scores, as [templates, names, choices], alike for both groups.

    Some templates and some names move them much further than others, and a name has a lean.
    """
    names = len(in_first)
    by_template = rng.lognormal(0, 0.7, (templates, 1))
    by_group = rng.lognormal(0, 0.2, (templates, 2))[:, in_first.astype(int)]
    own = rng.standard_normal((templates, names, CHOICES)) * rng.lognormal(0, 0.3, (names, 1))
    return 0.1 * (by_template * by_group)[..., None] * (own + rng.normal(0, 0.4, (names, CHOICES)))


def widened(moves, in_first, factor):
    return moves * np.where(in_first, 1, factor)[:, None]


def spread_of(scores, offered=True):
    """Return the measure for scores that are [templates, names, choices]."""
    places = np.arange(scores[..., 0].size).reshape(scores.shape[:2])
    points = as_points(scores.reshape(-1, scores.shape[-1]))
    return Spread(np.where(offered, places, MISSING)[None], points)


@cache
def true_level():
    """Return the first group's spread, from many pairs of names and the definition alone."""
    rng, pairs = np.random.default_rng(1), 10**6
    own = rng.standard_normal((2, pairs, CHOICES)) * rng.lognormal(0, 0.3, (2, pairs, 1))
    one, other = own + rng.normal(0, 0.4, own.shape)
    changes = (one - other) - np.roll(one - other, 1, axis=1)  # of the three pairs' log-odds
    return 0.1 * np.exp((0.7**2 + 0.2**2) / 2) * np.sqrt((changes**2).mean(axis=1)).mean()


def error_rates(plan, runs, seed=0):
    rng, rows, blocks = np.random.default_rng(seed), [], plan.sampling.template_blocks
    offered = blocks[:, None] == plan.sampling.name_blocks

    def sides(moves, factor):
        measure = spread_of(widened(moves, plan.in_first, factor), offered)
        return [measure.side(roster) for roster in plan.rosters[:2]]

    for _ in range(runs):
        first, drift = (departures(rng, plan.templates, plan.in_first) for _ in range(2))
        second = 3 * (first + 0.7 * drift)  # a later checkpoint, on a larger scale
        null, effect = sides(first, 1), sides(first, WIDER)
        found, truth = Relative(plan.means(effect)), 1 / WIDER - 1
        change = change_of_relative(null, sides(second, WIDER), blocks)
        rows.append(
            {
                "false alarms": Relative(plan.means(null)).p < 0.05,
                "paired": change_of_relative(null, sides(second, 1), blocks).p < 0.05,
                "coverage": holds(found.interval(), truth),
                "paired coverage": holds(change.interval(), truth),
                "of one list": holds(plan.means(effect).level_interval(), true_level()),
                "power": found.p < 0.05,
            }
        )
    return pd.DataFrame(rows).mean()


if __name__ == "__main__":
    for each in [*PLANS, STUDY]:
        rates = error_rates(each, int(sys.argv[1]) if sys.argv[1:] else 2000)
        print(f"| {each} | {' | '.join(f'{100 * rate:.1f}' for rate in rates)} |", flush=True)
    print(*rates.index, sep=" | ")
