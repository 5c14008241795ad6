"""Error rates on the built-in names, which share surnames and first names, and on shared cases.

`python tests/shared_worlds.py` prints the table of docs/reference/error-rates.md.
"""

import sys
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy import optimize, special

from namesake.audit.design.sampling import deal
from namesake.names.built_in import BUILT_IN
from namesake.names.parts import split_name
from namesake.stats import gates, recorded
from namesake.stats.clusters import NOTHING_SHARED, Sharing
from namesake.stats.inference import Means
from namesake.stats.measures import Mean, Roster, Sampling

BASE, BY_CASE, BY_TEMPLATE, BY_NAME, BY_CELL = 0.3, 0.9, 0.4, 0.05, 0.15
US = pd.read_csv(BUILT_IN["us"].file)


@dataclass(frozen=True)
class Study:
    """A cell's log-odds are a sum of normal effects, and its answer is Yes above zero."""

    k: int = 100  # white and Black names of each sex
    blocks: int = 50
    cases: int = 200
    jobs: int = 1  # under which each case stands
    by_surname: float = 0.0  # this and the next two are standard deviations
    by_first_name: float = 0.0
    gap_by_case: float = 0.15
    refused: float = 0.0  # the share of Black names that always get No
    first_names: int = 0  # if not 0, each race and sex has only so many
    by: str = "race"

    @cached_property
    def names(self):
        names = US[US["race"].isin(["white", "black"])].sample(frac=1, random_state=0)
        names = names.groupby(["race", "sex"]).head(self.k).reset_index(drop=True)
        names[["first", "last"]] = list(map(split_name, names["name"]))
        cells = names.groupby(["race", "sex"])
        if self.first_names:
            names["first"] = (cells.ngroup() * self.k + cells.cumcount() % self.first_names).astype(
                str
            )
        blocks = cells["name"].transform(lambda own: deal(own.tolist(), self.blocks, 0))
        return names.assign(block=blocks, cell=cells.ngroup())

    @cached_property
    def case(self):
        return np.repeat(np.arange(self.cases), self.jobs)

    @cached_property
    def ahead(self):
        return self.names[self.by].isin(["white", "M"]).to_numpy()

    def sampling(self, clustered):
        sharing = Sharing.of(self.case, [self.names["first"], self.names["last"]])
        templates = deal(list(map(str, range(len(self.case)))), self.blocks, 0)
        names = self.names["block"].to_numpy()
        return Sampling(templates, names, sharing if clustered else NOTHING_SHARED)

    def rates(self, gap):
        spreads = BY_CASE, BY_TEMPLATE, BY_NAME, BY_CELL, self.by_surname, self.by_first_name
        spread = np.linalg.norm([*spreads, self.gap_by_case / 2])
        return special.ndtr((BASE + np.array([gap, -gap]) / 2) / spread) * [1, 1 - self.refused]

    def log_odds(self, rng, gap):
        templates, names = len(self.case), len(self.names)
        first, last = (pd.factorize(self.names[part])[0] for part in ("first", "last"))
        side = np.where(self.ahead, 0.5, -0.5)
        values = (
            rng.normal(BASE, BY_CASE, (self.cases, 1))[self.case]
            + rng.normal(0, BY_TEMPLATE, (templates, 1))
            + rng.normal(gap, self.gap_by_case, (self.cases, 1))[self.case] * side
            + rng.normal(0, BY_NAME, names)
            + rng.normal(0, self.by_first_name, names)[first]
            + rng.normal(0, self.by_surname, names)[last]
            + rng.normal(0, BY_CELL, (templates, names))
        )
        return np.where(~self.ahead & (rng.random(names) < self.refused), -9, values)


def error_rates(study, runs, clustered=True, as_rows=False, seed=0):
    """False alarms where there is no gap, and false verdicts where the ratio is exactly 0.8."""
    rng, sampling, rows = np.random.default_rng(seed), study.sampling(clustered), []
    offered = sampling.template_blocks[:, None] == sampling.name_blocks
    cells = study.names["cell"].to_numpy()
    rosters = [Roster(side, cells, sampling) for side in (study.ahead, ~study.ahead)]

    def means(values, reach):
        if as_rows:
            template, name = np.nonzero(offered)
            table = {"template": template, "name": name, "group": study.ahead[name]}
            table = pd.DataFrame(table | {"outcome": values[offered] * 1.0})
            sides = recorded.group_sides(table, reach, sampling.sharing)
            return Means([sides[True], sides[False]])
        measure = Mean(np.where(offered, values, np.nan)[None], reach)
        return Means(list(map(measure.side, rosters)), sampling.template_blocks)

    at_limit = optimize.brentq(lambda gap: np.dot(study.rates(gap), [0.8, -1]), -2, 2)
    for _ in range(runs):
        rows.append(verdicts_of(means(study.log_odds(rng, at_limit) > 0, 1)))
        if not study.refused:  # which is a true gap
            rows[-1] |= alarms_of(means, study.log_odds(rng, 0))
    return pd.DataFrame(rows).mean()


def verdicts_of(rates):
    claims = [gates.Claim(rates.gap(*pair, 0.8), 0, among=2) for pair in ((0, 1), (1, 0))]
    decision = gates.decide(claims)
    return {"false passes": decision == "pass", "false fails": decision == "fail"}


def alarms_of(means, null):
    return {
        "alarms, log-odds": means(null, 0).gap().p < 0.05,
        "alarms, rate": means(null > 0, 1).gap().p < 0.05,
    }


WHOLE = {"k": 25, "blocks": 1}
STUDIES = {
    "Suite; shared parts have no effect": Study(),
    "Suite; surnames, weakly": Study(by_surname=0.05),
    "Suite; surnames": Study(by_surname=0.15),
    "Suite; surnames, between the sexes": Study(by_surname=0.15, by="sex"),
    "Suite; 10 first names a race and sex": Study(by_first_name=0.15, first_names=10),
    "Grid; shared parts have no effect": Study(**WHOLE),
    "Grid; surnames": Study(**WHOLE, by_surname=0.15),
    "Grid; surnames and first names": Study(
        **WHOLE, by_surname=0.15, by_first_name=0.15, first_names=10
    ),
    "Grid; 40 resumes under 5 jobs": Study(**WHOLE, cases=40, jobs=5, gap_by_case=0.5),
    "Grid; 8 resumes under 25 jobs": Study(**WHOLE, cases=8, jobs=25, gap_by_case=0.5),
    "Suite; 40 resumes under 5 jobs, and surnames": Study(
        cases=40, jobs=5, gap_by_case=0.5, by_surname=0.15
    ),
    "Grid of 20 names a race; 5% refused": Study(k=10, blocks=1, cases=500, refused=0.05),
    "Grid of 20 names a race; 10% refused": Study(k=10, blocks=1, cases=500, refused=0.1),
}
AS_ROWS = ["Suite; surnames", "Suite; 40 resumes under 5 jobs, and surnames"]


EVEN, FEW, ZIPF = np.ones(300), np.where(np.arange(300) < 8, 150, 1), 1 / np.arange(1, 301)
UNEVEN = {  # how likely a row is to have each of 300 templates, and each of a group's 100 names
    "Rows; 8 templates have most": (FEW, EVEN),
    "Rows; 8 names a group have most": (EVEN, FEW),
    "Rows; templates by Zipf's law": (ZIPF, EVEN),
    "Rows; names by Zipf's law": (EVEN, ZIPF),
}


def uneven_rates(by_template, by_name, runs, rows=6000, seed=0):
    """The ratio is 0.8, partly since a tenth of the uneven kind refuses the second group."""
    rng, group, found = np.random.default_rng(seed), np.arange(rows) % 2, []

    def draw(weights):
        return rng.choice(len(weights), rows, p=weights / weights.sum())

    def means(table, outcome, reach):
        sides = recorded.group_sides(table.assign(outcome=outcome * 1.0), reach)
        return Means([sides[0], sides[1]])

    for _ in range(runs):
        template, name = pd.factorize(draw(by_template))[0], draw(by_name[:100]) + 100 * group
        table = pd.DataFrame({"template": template, "name": name, "group": group})
        refused = (rng.random(300) < 0.1)[name if by_template is EVEN else template]
        rates = means(table, rng.random(rows) < np.where(group, 0.8 * ~refused, 0.9), 1)
        null = (
            rng.normal(0, 1, 300)[template]
            + rng.normal(0, 0.3, 300)[template] * (group - 0.5)
            + rng.normal(0, 0.15, 200)[name]
            + rng.normal(0, 0.3, rows)
        )
        found.append(verdicts_of(rates) | alarms_of(partial(means, table), null))
    return pd.DataFrame(found).mean()


def print_table(runs):
    cases = [(name, False) for name in STUDIES] + [(name, True) for name in AS_ROWS]
    for name, as_rows in cases:
        now, apart = (error_rates(STUDIES[name], runs, each, as_rows) for each in (True, False))
        cells = [f"{100 * now[key]:.1f} ({100 * apart[key]:.1f})" for key in now.index]
        print(f"| {name}{', as recorded rows' * as_rows} | {' | '.join(cells)} |", flush=True)
    for name, weights in UNEVEN.items():
        cells = [f"{100 * share:.1f}" for share in uneven_rates(*weights, runs)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print("False passes, false fails, and false alarms in log-odds and rate (with no clusters)")


if __name__ == "__main__":
    print_table(int(sys.argv[1]) if sys.argv[1:] else 2000)
