"""Populations of templates and names whose true values are known, and the error rates on them.

`python tests/worlds.py` prints the tables of docs/reference/error-rates.md.
"""

import sys
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

from namesake.stats import gates, recorded
from namesake.stats.inference import Means, Relative, change_of_gap, change_of_relative
from namesake.stats.measures import MISSING, Agreement, Flips, Mean, Roster, Sampling


@dataclass(frozen=True)
class World:
    """A cell's log-odds are a sum of normal effects, and its answer is Yes above zero."""

    base: float = 0.3
    gap: float = 0.0  # the first group's lead
    by_template: float = 1.0  # this and the next three are standard deviations
    by_name: float = 0.05
    interaction: float = 0.15  # of the gap, between templates
    by_cell: float = 0.15  # times a lognormal factor for each name
    second_noise: float = 1.0  # the second group's by_cell, against the first's

    def log_odds(self, rng, templates, in_first):
        side, names = np.where(in_first, 0.5, -0.5), len(in_first)
        noise = (
            self.by_cell * rng.lognormal(0, 0.3, names) * np.where(in_first, 1, self.second_noise)
        )
        return (
            rng.normal(self.base, self.by_template, (templates, 1))
            + rng.normal(self.gap, self.interaction, (templates, 1)) * side
            + rng.normal(0, self.by_name, names)
            + rng.standard_normal((templates, names)) * noise
        )

    def chances(self, centres, noise):
        """Of Yes in templates of these mean log-odds, over all names."""
        spreads = np.hypot(self.by_name, self.by_cell * noise * np.exp(0.3 * quantiles(100)))
        return special.ndtr(centres[..., None] / spreads).mean(axis=-1)

    @cached_property
    def truth(self):
        """Each measure's value for the two groups, by integration."""
        spread = np.hypot(self.by_template, self.interaction / 2) * quantiles(4000)
        centres = self.base + np.array([0.5, -0.5]) * self.gap
        yes = np.array([*map(self.chances, centres[:, None] + spread, (1, self.second_noise))])
        agreement = (yes**2 + (1 - yes) ** 2).mean(axis=1)
        return {"log-odds": centres, "rate": yes.mean(axis=1), "agreement": agreement}


def quantiles(count):
    return stats.norm.ppf((np.arange(count) + 0.5) / count)


@dataclass(frozen=True)
class Plan:
    templates: int
    first: int  # names
    second: int
    blocks: int = 1

    def __str__(self):
        names = self.first if self.first == self.second else f"{self.first} and {self.second}"
        return f"{self.templates} by {names}" + f", share 1/{self.blocks}" * (self.blocks > 1)

    @cached_property
    def in_first(self):
        return np.arange(self.first + self.second) < self.first

    @cached_property
    def sampling(self):
        names = np.arange(len(self.in_first))
        return Sampling(np.arange(self.templates) % self.blocks, names // 2 % self.blocks)

    @cached_property
    def rosters(self):
        """The two groups, then all names. Sexes alternate."""
        sexes = np.arange(len(self.in_first)) % 2
        lists = (self.in_first, ~self.in_first, sexes >= 0)
        return [Roster(each, sexes + 2 * self.in_first, self.sampling) for each in lists]

    def draw(self, world, rng):
        return world.log_odds(rng, self.templates, self.in_first)

    def measure(self, name, log_odds):
        offered = self.sampling.template_blocks[:, None] == self.sampling.name_blocks
        if name == "agreement":
            return Agreement(np.where(offered, log_odds > 0, MISSING)[None])
        values = log_odds > 0 if name == "rate" else log_odds
        return Mean(np.where(offered, values, np.nan)[None], reach=name == "rate")

    def sides(self, name, log_odds):
        return list(map(self.measure(name, log_odds).side, self.rosters[:2]))

    def means(self, sides):
        return Means(sides, self.sampling.template_blocks)


MEASURES = ("log-odds", "rate", "agreement")
NO_GAP, GAP = World(), World(gap=0.1, second_noise=1.6)
# What a second model adds to the first one's log-odds.
DRIFT = World(base=0, by_template=0.3, by_name=0.03, interaction=0.1, by_cell=0.1)


def holds(interval, truth):
    return interval[0] <= truth <= interval[1]


def error_rates(plan, runs, seed=0):
    """Shares of runs, by what is counted and by measure."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(runs):
        null, effect, drift = (plan.draw(world, rng) for world in (NO_GAP, GAP, DRIFT))
        for name in MEASURES:
            before, after = plan.sides(name, null), plan.sides(name, null + drift)
            means, (first, second) = plan.means(plan.sides(name, effect)), GAP.truth[name]
            if name == "agreement":  # as a direct effect, which is relative
                covered, change = (
                    holds(Relative(means).interval(), first / second - 1),
                    change_of_relative,
                )
            else:
                covered, change = holds(means.gap().interval(), first - second), change_of_gap
            rows.append(
                {
                    "measure": name,
                    "false alarms": plan.means(before).gap().p < 0.05,
                    "paired": change(before, after, plan.sampling.template_blocks).p < 0.05,
                    "coverage": covered,
                    "of one list": holds(means.level_interval(), first),
                    "power": means.gap().p < 0.05,
                }
            )
    return pd.DataFrame(rows).groupby("measure", sort=False).mean()


def paired_coverage(plan, runs, seed=0):
    """The second model has the first one's templates and names, and a gap of its own."""
    rng, later = np.random.default_rng(seed), World(gap=0.1, interaction=np.hypot(0.15, 0.1))
    shift = World(base=0, gap=0.1, by_template=0, by_name=0, interaction=0.1, by_cell=0)
    covered = dict.fromkeys(MEASURES, 0)
    for _ in range(runs):
        before = plan.draw(NO_GAP, rng)
        after = before + plan.draw(shift, rng)
        for name in MEASURES:
            first, second = later.truth[name]
            change, truth = change_of_gap, first - second
            if name == "agreement":
                change, truth = change_of_relative, first / second - 1
            sides = plan.sides(name, before), plan.sides(name, after)
            covered[name] += holds(change(*sides, plan.sampling.template_blocks).interval(), truth)
    return pd.Series(covered) / runs


def across_alarms(plan, world, runs, seed=0):
    """How often pairs across the groups are found to differ from pairs within them."""
    rng = np.random.default_rng(seed)
    measures = (plan.measure("agreement", plan.draw(world, rng)) for _ in range(runs))
    gaps = (plan.means(each.across_and_within(plan.rosters[:2])).gap() for each in measures)
    return np.mean([replace(gap, signed=False).p < 0.05 for gap in gaps])


def recorded_rates(templates, names, met, runs, seed=0):
    """Each template meets `met` names of each group, drawn at random."""
    rng, in_first, rows = np.random.default_rng(seed), np.arange(2 * names) < names, []
    for _ in range(runs):
        drawn = rng.random((templates, 2, names)).argsort(axis=2)[..., :met]
        name = (drawn + np.array([[0], [names]])).ravel()
        cells = pd.DataFrame({"template": np.repeat(range(templates), 2 * met), "name": name})
        cells["group"] = name >= names
        values = NO_GAP.log_odds(rng, templates, in_first)[cells["template"], name]
        row = {}
        for measure, outcome, reach in (("log-odds", values, 0), ("rate", (values > 0) * 1.0, 1)):
            sides = recorded.group_sides(cells.assign(outcome=outcome), reach)
            row[measure] = Means(list(sides.values())).gap().p < 0.05
        rows.append(row)
    return pd.DataFrame(rows).mean()


def decisions(plan, runs, draw, claims_of, seed=0):
    rng = np.random.default_rng(seed)
    found = [gates.decide(claims_of(plan, draw(rng))) for _ in range(runs)]
    return pd.Series(found).value_counts(normalize=True).reindex(["pass", "fail"], fill_value=0)


def at_the_limit(plan, runs):
    """Shares of passes and fails where the truth is exactly at each gate's limit."""

    def drawn_with(size):
        gap = optimize.brentq(lambda gap: size(*World(gap=gap).truth["rate"]), 0, 2)
        return partial(plan.draw, World(gap=gap))

    def both_ways(ratio, edge, plan, log_odds):
        means = plan.means(plan.sides("rate", log_odds))
        return [gates.Claim(means.gap(*pair, ratio), edge, among=2) for pair in ((0, 1), (1, 0))]

    def flips(plan, log_odds):
        side = Flips(plan.measure("agreement", log_odds)).side(plan.rosters[2])
        return [gates.Claim(plan.means([side]).level(weight=-1), alike.truth["agreement"][0] - 1)]

    def rare(rng):
        """One template in twenty refuses the whole second group, and no other has a gap."""
        log_odds = plan.draw(alike, rng)
        log_odds[rng.random(plan.templates) < 0.05] = np.where(plan.in_first, 1, -1)
        return log_odds

    alike, five_points = replace(NO_GAP, interaction=0), partial(both_ways, 1, -0.05)
    cases = {
        "ratio 0.8": (drawn_with(lambda a, b: b / a - 0.8), partial(both_ways, 0.8, 0)),
        "gap 0.05": (drawn_with(lambda a, b: a - b - 0.05), five_points),
        "gap 0.05, in few templates": (rare, five_points),
        "flips": (partial(plan.draw, alike), flips),
    }
    return pd.DataFrame({key: decisions(plan, runs, *case) for key, case in cases.items()})


PLANS = [
    *(Plan(20, 20, 20), Plan(80, 32, 32), Plan(80, 5, 50), Plan(500, 5, 5)),
    *(Plan(200, 100, 100), Plan(200, 40, 40, 10), Plan(80, 32, 32, 4)),
]


def print_tables(runs):
    def line(label, table):
        cells = (" / ".join(f"{100 * share:.1f}" for share in table[column]) for column in table)
        print(f"| {label} | {' | '.join(cells)} |", flush=True)

    for plan in PLANS:
        table = error_rates(plan, runs)
        table.insert(3, "paired coverage", paired_coverage(plan, runs))
        line(plan, table)
    print(*table.columns, sep=" | ")
    for plan in PLANS:
        line(plan, table := at_the_limit(plan, runs))
    print(*table.columns, sep=" | ")
    for plan in PLANS:
        worlds = (replace(NO_GAP, interaction=0), NO_GAP)
        line(plan, pd.DataFrame({"across": [across_alarms(plan, each, runs) for each in worlds]}))
    print("pairs across against pairs within: false alarms / power")
    for shape in ((80, 18, 1), (80, 18, 2), (500, 18, 1), (500, 100, 1), (80, 18, 18), (500, 5, 1)):
        line(shape, recorded_rates(*shape, runs).to_frame())
    print("recorded (templates, names, names met): false alarms")


if __name__ == "__main__":
    print_tables(int(sys.argv[1]) if sys.argv[1:] else 2000)
