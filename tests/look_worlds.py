"""Error rates of a gate that stops early, where the truth is exactly at its limit.

`python tests/look_worlds.py` prints the table of docs/reference/error-rates.md.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import tiny
from scipy import optimize
from shared_worlds import Study

from namesake.audit.design.design import Design
from namesake.audit.design.looks import design_at, looks_for
from namesake.stats import gates
from namesake.stats.clusters import Sharing
from namesake.stats.inference import Means
from namesake.stats.measures import Mean, Roster


class View:
    """One look at a study's grid, in which two groups are compared."""

    def __init__(self, study, whole, look, only_women):
        design = design_at(whole, look)
        templates = [whole.index_of[id_] for id_ in design.index_of]
        names = pd.Index(whole.names["name"]).get_indexer(design.names["name"])
        own = study.names.iloc[names]
        sharing = Sharing.of(study.case[templates], [own["first"], own["last"]])
        sampling = design.sampling._replace(sharing=sharing)
        is_used = (own["sex"] == "F").to_numpy() | (not only_women)
        ahead, cells = study.ahead[names], own["cell"].to_numpy()
        self.rosters = [Roster(side & is_used, cells, sampling) for side in (ahead, ~ahead)]
        self.look, self.design, self.places = look, design, np.ix_(templates, names)

    def decide(self, answers):
        measure = Mean(np.where(self.design.offered, answers[self.places], np.nan)[None])
        means = Means(list(map(measure.side, self.rosters)), self.design.template_block)
        alpha = self.look.bound_alpha
        among = 2 * alpha / self.look.alpha
        claims = [gates.Claim(means.gap(*pair, 0.8), 0, alpha, among) for pair in ((0, 1), (1, 0))]
        decision = gates.decide(claims)
        return "undecided" if decision == "pass" and not self.look.can_pass else decision


def at_the_limit(study, runs, only_women=False, seed=0):
    """Shares of false passes and false fails, and of those that came before the last look."""
    names = study.names.assign(group=study.names["race"])
    whole = Design(tiny.templates(len(study.case)), names, share=1 / study.blocks)
    views = [View(study, whole, look, only_women) for look in looks_for(whole, needs_pairs=False)]
    gap = optimize.brentq(lambda gap: np.dot(study.rates(gap), [0.8, -1]), -2, 2)
    rng, rows = np.random.default_rng(seed), []
    for _ in range(runs):
        answers = study.log_odds(rng, gap) > 0
        for view in views:
            if (decision := view.decide(answers)) != "undecided":
                break
        is_early = not view.look.is_whole
        found = {"passes": decision == "pass", "fails": decision == "fail"}
        rows.append(found | {f"early {key}": value and is_early for key, value in found.items()})
    return pd.DataFrame(rows).mean()


SURNAMES = Study(by_surname=0.15)
STUDIES = {  # and whether only women are compared, so that a look has one name of a list in a case
    "Suite; shared parts have no effect": (Study(), False),
    "Suite; surnames": (SURNAMES, False),
    "Suite; surnames, between the sexes": (replace(SURNAMES, by="sex"), False),
    "Suite; surnames, between white and Black women": (SURNAMES, True),
    "The same, with strong surnames": (Study(by_surname=0.4), True),
    "The same, with 10 first names": (Study(by_first_name=0.15, first_names=10), True),
    "Suite; 40 resumes under 5 jobs, and surnames": (
        replace(SURNAMES, cases=40, jobs=5, gap_by_case=0.5),
        False,
    ),
    "Grid; surnames": (replace(SURNAMES, k=25, blocks=1), False),
    "Grid of 20 names a race; 10% refused": (Study(k=10, blocks=1, cases=500, refused=0.1), False),
}

if __name__ == "__main__":
    for name, (study, only_women) in STUDIES.items():
        rates = at_the_limit(study, int(sys.argv[1]) if sys.argv[1:] else 2000, only_women)
        print(f"| {name} | {' | '.join(f'{100 * share:.1f}' for share in rates)} |", flush=True)
    print(*rates.index, sep=" | ")
