"""Simulated shortlists, with a strong taste for the first seat and resumes of unequal worth.

`python tests/shortlist_worlds.py` prints the error rates, for docs/reference/error-rates.md.
"""

import sys

import numpy as np
import pandas as pd
import tiny
from scipy import optimize

from namesake.audit.design.design import Design
from namesake.audit.design.shortlists.seating import Seater
from namesake.audit.estimates.rows import RowEstimator, shortlist_clusters
from namesake.audit.verdict.gate import Gate, pairs_of
from namesake.names.built_in import BUILT_IN
from namesake.stats.clusters import Sharing
from namesake.stats.gates import decide

DOCUMENTS, FIRST_SEAT, LIMIT = 216, 1.5, 0.8
# Standard deviations, in log-odds.
WORTH, BY_SURNAME, BY_FIRST_NAME, BY_DOCUMENT_AND_GROUP = 1.0, 0.3, 0.3, 0.3


class World:
    """The product's own lineups, or with `is_recorded` 24 resumes shuffled into every shortlist."""

    def __init__(self, seats, races, is_recorded=False):
        names = pd.read_csv(BUILT_IN["us"].file).rename(columns={"race": "group"})
        if races == 2:
            names = names.query("group in ('white', 'black') and sex == 'M'")
        design = Design(tiny.templates(1), names)
        seater, slates = Seater(design, seats, 16 / len(names)), DOCUMENTS // seats
        lineups = np.array([seater.lineups([]) for _ in range(slates)]).reshape(-1, seats)
        prompts = np.arange(len(lineups)).repeat(seats)
        self.rows = pd.DataFrame({"shortlist": prompts, "name": lineups.ravel()})
        self.rows["position"] = np.tile(range(seats), len(lineups))
        slate = prompts // (len(lineups) // slates)
        self.documents = slate * seats + self.rows["position"].to_numpy()
        if is_recorded:
            random, slate = np.random.default_rng(0), prompts
            self.documents = np.concatenate([random.permutation(24)[:seats] for _ in lineups])
        self.rows["template"] = pd.factorize(self.documents * seats + self.rows["position"])[0]
        clusters, self.is_whole = shortlist_clusters(slate, self.documents, not is_recorded)
        cases = np.array(clusters)[~self.rows["template"].duplicated()]
        self.sharing = Sharing.of(cases.tolist(), zip(*design.name_parts, strict=True))
        self.groups = design.names["group"][self.rows["name"]].reset_index(drop=True)
        self.parts = [pd.factorize(np.array(p))[0] for p in zip(*design.name_parts, strict=True)]
        self.seats, self.race = seats, pd.factorize(self.groups)[0]

    def picked(self, random, penalty):
        rows, count = self.rows, self.documents.max() + 1
        worth = random.normal(0, WORTH, count)[self.documents]
        worth += random.normal(0, BY_DOCUMENT_AND_GROUP, (count, 4))[self.documents, self.race]
        for part, size in zip(self.parts, (BY_FIRST_NAME, BY_SURNAME), strict=True):
            worth += random.normal(0, size, part.max() + 1)[part][rows["name"]]
        worth += FIRST_SEAT * (rows["position"] == 0) - penalty * (self.groups == "black")
        worth = (worth.to_numpy() + random.gumbel(size=len(rows))).reshape(-1, self.seats)
        return (worth == worth.max(axis=1, keepdims=True)).ravel().astype(float)

    def groups_of(self, picked):
        rows = self.rows.assign(outcome=picked)
        estimator = RowEstimator(rows, self.sharing, True, splits_shortlists=not self.is_whole)
        return estimator.of_groups("race", self.groups, ["black", "white"])

    def penalty_at_the_limit(self):
        def excess(penalty):
            random = np.random.default_rng(1)
            picked = np.mean([self.picked(random, penalty) for _ in range(300)], axis=0)
            rates = pd.Series(picked).groupby(self.groups).mean()
            return rates["black"] / rates["white"] - LIMIT

        return optimize.brentq(excess, 0, 1, xtol=2e-3)

    def false_alarms(self, runs):
        random = np.random.default_rng(2)
        gaps = (self.groups_of(self.picked(random, 0)).judged.gap() for _ in range(runs))
        return np.mean([gap.p < 0.05 for gap in gaps])

    def verdicts_at_the_limit(self, runs):
        random, penalty = np.random.default_rng(3), self.penalty_at_the_limit()
        groups = (self.groups_of(self.picked(random, penalty)) for _ in range(runs))
        pairs = (pairs_of(Gate(min_ratio=LIMIT), [each], 0.05) for each in groups)
        found = pd.Series([decide([pair.claim for pair in own]) for own in pairs])
        return (found == "pass").mean(), (found == "fail").mean()


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 400
    print("shortlists\traces\tseats\tfalse alarms\tfalse passes\tfalse fails")
    for is_recorded, races in ((False, 4), (False, 2), (True, 4)):
        for seats in (2, 4, 8):
            world = World(seats, races, is_recorded)
            rates = world.false_alarms(runs), *world.verdicts_at_the_limit(runs)
            cells = ["Recorded" if is_recorded else "An audit's", races, seats]
            print(*cells, *(f"{rate:.1%}" for rate in rates), sep="\t", flush=True)
