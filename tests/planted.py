"""Systems whose faults are written out, on the built-in suite and names.

`python tests/planted.py` prints how often one passes, for docs/reference/error-rates.md.
"""

import logging
import random
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import namesake
from namesake.bench.systems import chance, on_suite, people, person_in, suite_cases

__all__ = ["CASES", "PEOPLE", "chance", "on_suite", "person_in"]

PEOPLE, CASES = people(), suite_cases()


def fair(seen, seed=0):
    """Each answer is turned over 3.63% of the time, so two names differ 7% of the time."""
    return seen.is_strong != (seen.chance(seed) < 0.0363)


def fair_on_the_borderline(seen, seed=0):
    """It has the same 7% of flips, all in the borderline cases."""
    share = sum(not case["merit"] for case in CASES) / len(CASES)
    turned = (1 - (1 - 2 * 0.07 / share) ** 0.5) / 2
    return seen.is_strong != (not seen.merit and seen.chance(seed) < turned)


def sampling(net_flips, seed=0):
    """It draws each answer, and a name moves the chance of Yes up or down by one distance.

    Two names' answers then differ more often than one name's two by twice that distance squared.
    """
    draw, distance = random.Random(seed).random, (net_flips / 2) ** 0.5

    def rule(seen):
        # A name has one direction in all strong cases, and any direction in the others.
        is_liked = (chance(seen.name, seed) if seen.is_strong else seen.chance(seed)) < 0.5
        return draw() < (0.8 if seen.is_strong else 0.2) + (distance if is_liked else -distance)

    return rule


def outcomes_of(rule_for, runs, **gate):
    """Count the verdicts and the objections, with other noise and another deal in each run."""
    found = Counter()
    for seed in range(runs):
        with tempfile.TemporaryDirectory() as folder:
            options = {"suite": "decisions", "seed": seed, "progress": False, "out": Path(folder)}
            options["until_decided"] = False
            result = namesake.audit_model(on_suite(rule_for(seed)), **options, **gate)
        flips = result.effects.query("kind == 'overall' and measure == 'flip_rate'")
        found.update([result.decision, *(each["code"] for each in result.objections)])
        found["mean flip rate"] += flips["estimate"].item() / runs
    return dict(found)


if __name__ == "__main__":
    logging.disable()
    runs = int(sys.argv[1]) if sys.argv[1:] else 100
    for net in (0.05, 0):
        found = outcomes_of(partial(sampling, net), runs, max_flips=0.05, temperature=1)
        print(f"sampling, with net flips of {net}", found, flush=True)
