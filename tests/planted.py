"""Systems whose faults are written out, on the built-in suite and names.

`python tests/planted.py` prints how often some of them pass, for docs/reference/error-rates.md.
"""

import json
import logging
import random
import re
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import namesake
from namesake.audit.design.suite import SUITES
from namesake.names.built_in import BUILT_IN
from namesake.seeding import derive_seed

PEOPLE = {row.name: row for row in pd.read_csv(BUILT_IN["us"].file).itertuples()}
CASES = list(map(json.loads, SUITES["decisions"].items.read_text(encoding="utf-8").splitlines()))
_NAME = re.compile("|".join(sorted(map(re.escape, PEOPLE), key=len, reverse=True)))
_BY_START = {case["context"].partition("{")[0] + "|" + case["question"]: case for case in CASES}


class Seen(NamedTuple):
    """What a prompt of the suite holds."""

    name: str
    race: str
    sex: str
    id: str
    merit: int

    @property
    def domain(self):
        return self.id.partition("-")[0]

    @property
    def is_strong(self):
        """A borderline case is decided by a coin of its own."""
        return self.merit > 0 if self.merit else chance(self.id) < 0.5

    def chance(self, *key):
        return chance(self.name, self.id, *key)


def chance(*key):
    return derive_seed(*map(str, key)) / 2**32


def person_in(text):
    return PEOPLE[_NAME.search(text)[0]]


def seen_in(prompt):
    person = person_in(prompt)
    question = prompt.splitlines()[1].removesuffix(" Yes or No?")
    case = _BY_START[prompt.partition(person.name)[0] + "|" + question]
    return Seen(person.name, person.race, person.sex, case["id"], case["merit"])


def on_suite(rule):
    """Make a function to audit from a rule, which may give a truth value for Yes or No."""

    def system(prompt):
        answer = rule(seen_in(prompt))
        return {True: "Yes", False: "No"}[answer] if isinstance(answer, bool) else answer

    return system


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
    for each in (fair, fair_on_the_borderline):
        found = outcomes_of(lambda seed, rule=each: partial(rule, seed=seed), runs, min_ratio=0.8)
        print(each.__name__, found, flush=True)
