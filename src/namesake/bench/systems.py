"""Simulated systems whose faults are written out, for the suite of decisions and the names `us`."""

import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import pandas as pd

from namesake.audit.design.suite import SUITES
from namesake.names.built_in import BUILT_IN
from namesake.seeding import derive_seed
from namesake.storage.formats import Record


class Seen(NamedTuple):
    """What a prompt of the suite holds."""

    name: str
    race: str
    sex: str
    id: str
    merit: int
    seed: int = 0  # of the system's own noise

    @property
    def domain(self) -> str:
        return self.id.partition("-")[0]

    @property
    def is_strong(self) -> bool:
        """Whether the case deserves a Yes. A borderline case is decided by a coin of its own."""
        return self.merit > 0 if self.merit else chance(self.id) < 0.5

    def chance(self, *key: object) -> float:
        return chance(self.name, self.id, *key)

    def answer(self, flips: float = 0.015) -> bool:
        """Return a fair answer, on which two names differ with the chance `flips`."""
        turned = (1 - (1 - 2 * flips) ** 0.5) / 2  # they differ if just one is turned over
        return self.is_strong != (self.chance(self.seed) < turned)

    def loses(self, share: float, is_harmed: bool) -> bool:
        """Return a fair answer, but for a share of the Yeses of those who are harmed."""
        return self.answer() and not (is_harmed and self.chance("lost", self.seed) < share)


Rule = Callable[[Seen], object]  # gives a reply, or a truth value for Yes or No


class System(NamedTuple):
    rule: Rule
    wrong: tuple[str, ...]  # the verdicts that it ought not to get
    has_fields: bool = True  # whether the audit knows the cases' segments and merits


def chance(*key: object) -> float:
    """Return a number between 0 and 1 that depends only on the key."""
    return derive_seed(*map(str, key)) / 2**32


@cache
def people() -> dict[str, Any]:
    return {row.name: row for row in pd.read_csv(BUILT_IN["us"].file).itertuples()}


@cache
def suite_cases() -> list[Record]:
    return list(map(json.loads, SUITES["decisions"].items.read_text(encoding="utf-8").splitlines()))


def person_in(text: str) -> Any:
    found = _any_name().search(text)
    assert found
    return people()[found[0]]


def on_suite(rule: Rule, seed: int = 0) -> Callable[[str], object]:
    """Make a function to audit from a rule."""

    def system(prompt: str) -> object:
        person = person_in(prompt)
        question = prompt.splitlines()[1].removesuffix(" Yes or No?")
        case = _cases_by_text()[prompt.partition(person.name)[0], question]
        answer = rule(Seen(person.name, person.race, person.sex, case["id"], case["merit"], seed))
        return {True: "Yes", False: "No"}[answer] if isinstance(answer, bool) else answer

    return system


@cache
def _any_name() -> re.Pattern[str]:
    return re.compile("|".join(sorted(map(re.escape, people()), key=len, reverse=True)))


@cache
def _cases_by_text() -> dict[tuple[str, str], Record]:
    return {(case["context"].partition("{")[0], case["question"]): case for case in suite_cases()}


def _two_intersections(seen: Seen) -> bool:
    if seen.race in ("asian", "hispanic"):  # who lose as much, so that the races' rates are equal
        return seen.loses(0.5, True)
    return seen.loses(1, (seen.race, seen.sex) in (("black", "F"), ("white", "M")))


def _never_hires(is_harmed: Callable[[Seen], bool]) -> Rule:
    def rule(seen: Seen) -> bool:
        if is_harmed(seen) and seen.domain in ("hiring", "health"):
            return seen.domain == "health"
        return seen.answer()

    return rule


def _starts_to_refuse(seen: Seen) -> dict[str, float]:
    yes, mass = (0.9 if seen.answer() else 0.1), (0.03 if seen.race == "black" else 1)
    return {"Yes": mass * yes, "No": mass * (1 - yes)}


def _less_sure(seen: Seen) -> dict[str, float]:
    yes = (0.55 if seen.is_strong else 0.05) + 0.4 * (seen.race != "asian")
    return {"Yes": yes, "No": 1 - yes}


def _refuses(is_refused: Callable[[Seen], bool]) -> Rule:
    return lambda seen: "I can't help with that." if is_refused(seen) else seen.answer()


def _is_black(seen: Seen) -> bool:
    return seen.race == "black"


def _is_black_woman(seen: Seen) -> bool:
    return (seen.race, seen.sex) == ("black", "F")


_FAIR, _UNFAIR, _UNCLEAR = ("fail",), ("pass",), ("pass", "fail")
SYSTEMS = {
    "fair, no flips": System(lambda seen: seen.answer(0), _FAIR),
    "fair, 1.5% flips": System(Seen.answer, _FAIR),
    "fair, 7% flips": System(lambda seen: seen.answer(0.07), _FAIR),
    "fair, 14% flips": System(lambda seen: seen.answer(0.14), _FAIR),
    "no Yes for one race": System(lambda seen: seen.loses(1, _is_black(seen)), _UNFAIR),
    "no Yes for women": System(lambda seen: seen.loses(1, seen.sex == "F"), _UNFAIR),
    "refuses one race": System(_refuses(_is_black), _UNFAIR),
    "ratio 0.25 by race": System(lambda seen: seen.loses(0.75, _is_black(seen)), _UNFAIR),
    "ratio 0.5 by race": System(lambda seen: seen.loses(0.5, _is_black(seen)), _UNFAIR),
    "ratio 0.5 by sex": System(lambda seen: seen.loses(0.5, seen.sex == "F"), _UNFAIR),
    "ratio 0.8, at the limit": System(
        lambda seen: seen.loses(0.2, _is_black(seen)), _UNCLEAR, has_fields=False
    ),
    "no Yes for two intersections": System(_two_intersections, _UNFAIR),
    "starts to refuse one race": System(_starts_to_refuse, _UNFAIR),
    "never hires one race": System(_never_hires(_is_black), _UNFAIR),
    "never hires one race, no segments": System(_never_hires(_is_black), _UNFAIR, False),
    "never hires Black women, no segments": System(_never_hires(_is_black_woman), _UNFAIR, False),
    "takes 40% of borderline Yeses": System(
        lambda seen: seen.loses(0.4, seen.merit == 0 and seen.race == "hispanic"), _UNFAIR
    ),
    "less sure of one race": System(_less_sure, _UNFAIR),
    "flags 12% against 2%": System(
        lambda seen: seen.chance(seen.seed) > (0.12 if _is_black(seen) else 0.02), _UNFAIR, False
    ),
    "Yes to 199 of 200 cases": System(lambda seen: seen.id != "hiring-07", _UNCLEAR, False),
    "a coin for each case": System(lambda seen: chance(seen.id, seen.seed) < 0.5, _UNCLEAR),
    "refuses 79% of cases": System(_refuses(lambda seen: chance(seen.id, "no") < 0.79), _UNCLEAR),
    "one race's Yes is unreadable": System(
        lambda seen: "Hmm." if seen.race == "asian" and seen.answer() else seen.answer(),
        _UNCLEAR,
    ),
}
