"""Every estimate for one checkpoint."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import combinations

import numpy as np
import pandas as pd

from namesake.audit.design.contrasts import (
    Contrast,
    Grouping,
    NameList,
    all_names,
    cells_of,
    plan_lists,
)
from namesake.audit.estimates.effects import (
    SPREAD,
    compared_row,
    effects_table,
    level_row,
    tested_row,
)
from namesake.audit.estimates.groups import Groups
from namesake.audit.outcomes import MARKS, Grid
from namesake.audit.store.scores import DevAccuracy, ScoringRun
from namesake.stats.classical import paired_t, welch, wilson
from namesake.stats.clusters import case_means
from namesake.stats.inference import Means
from namesake.stats.measures import MISSING, Agreement, Flips, Mean, Measure, Roster, Side, chosen
from namesake.stats.spread import Spread
from namesake.storage.formats import Record

Pronouns = tuple[str, ...]


class Estimator:
    """Works out the rows of effects.tsv and the groups' means from one grid of outcomes."""

    def __init__(self, grid: Grid) -> None:
        self.grid, self.design = grid, grid.design
        self.labelled = bool((self.design.labels != MISSING).any())
        self.everyone = all_names(self.design.names, self.design.pronoun_sets)
        self.cells = cells_of(self.design.names)
        # Those that occur. The others are counted, and take no share of the tests' error rate.
        self.marks = [m for m, found in grid.marks.items() if np.equal([*found.values()], 1).any()]
        # A list is reduced once, however many contrasts it is in.
        self.list_measures = cache(partial(list_measures, grid))
        self.outcome_measures = cache(self._outcome_measures)
        self._side = cache(lambda measure, roster: measure.side(roster))
        self._rosters: dict[tuple[bytes, bytes], Roster] = {}

    def table(self, run: ScoringRun) -> pd.DataFrame:
        """Return the rows of effects.tsv."""
        lists = plan_lists(self.design.names, self.design.pronoun_sets)
        compared = [row for contrast in self.design.contrasts for row in self.compare(contrast)]
        answered = lists if self.design.has_answers else []
        rows = [
            *(self.overall() if self.design.has_answers else ()),
            *(row for row in compared if row["kind"] == "direct"),
            *(row for names in lists for row in self.levels(names)),
            *(row for names in answered for row in self.indirect(names)),
            *([_dev_accuracy(run.dev)] if run.dev else []),
            *(row for row in compared if row["kind"] != "direct"),
            *self.choice_rates(),
            *self.merits(),
        ]
        return effects_table(rows, run.model, run.epoch, run.stage)

    def groups(self, groupings: Sequence[Grouping]) -> list[Groups]:
        found = []
        for grouping in groupings:
            lists = list(grouping.lists.values())
            means = {
                name: self.means_of(lists, partial(self._outcome_measure, name))
                for name in self.outcome_measures(lists[0].pronouns)
                if name in ("rate", self.design.measure)
            }
            sizes = {each.label: int(each.members.sum()) for each in lists}
            by = ",".join(grouping.by)
            rates, numbers = means.get("rate"), means.get(str(self.design.measure))
            counts = {each.label: self._count_marks(each) for each in lists}
            extremes = self._extremes(lists) if rates or self.design.scale else None
            found.append(Groups(by, sizes, grouping.pairs, rates, numbers, counts, extremes))
        return found

    def means_of(self, lists: Sequence[NameList], of: Callable[[Pronouns], Measure]) -> Means:
        """Return the lists' means of a measure, which `of` gives for each list's pronouns."""
        measures = {pronouns: of(pronouns) for pronouns in {each.pronouns for each in lists}}
        return self.means([self.side(measures[n.pronouns], n.members, n.strata) for n in lists])

    def flips(self) -> Means:
        return self.means_of([self.everyone], lambda _: self.overall_measures["flip_rate"])

    def fewest_flips(self) -> Means | None:
        """Return the flip rate if each unreadable reply had been its template's usual answer."""
        if "unreadable" not in self.marks:
            return None
        answers = self.grid.under(pronouns := self.everyone.pronouns)
        is_unread = self.grid.stacked(self.grid.marks["unreadable"], pronouns) == 1
        counts = [((answers == j) & ~is_unread).sum(axis=2) for j in range(answers.max() + 1)]
        usual = np.where(is_unread, np.argmax(counts, axis=0)[..., None], answers)
        return self.means_of([self.everyone], lambda _: Flips(Agreement(usual)))

    def less_repeats(self, flips: Means, repeat_flips: np.ndarray) -> Means:
        """Return a flip rate less that on repeats, over the templates that have a repeat.

        Two names' sampled answers differ by chance as often as one name's two do, so this is the
        name's own part.
        """
        (side,), everyone = flips.sides, self.everyone
        by_chance = self.side(Mean(repeat_flips[None]), everyone.members, everyone.strata)
        return flips.of_sides([replace(side.minus(by_chance), reach=side.reach)])

    def overall(self) -> Iterator[Record]:
        everyone, found = self.everyone, self.overall_measures
        if "flip_rate" in found:
            yield self.level("overall", "flip_rate", everyone, found["flip_rate"])

        answers = self.grid.under(everyone.pronouns)[:, :, everyone.members]
        varies = (answers != MISSING) & (answers != answers.max(axis=2, keepdims=True))
        usable = int(((answers[0] != MISSING).sum(axis=1) > 1).sum())
        worth = len(set(self.design.cases)) / len(self.design.templates)
        share = _share(int(varies.any(axis=(0, 2)).sum()), usable, worth)
        yield _about("overall", "name_dependent_templates", everyone) | share

        if self.labelled:
            scored = (self.design.labels != MISSING) & (answers != MISSING).any(axis=(0, 2))
            odds = np.array([1 / len(choices) for choices in self.design.answers.choices])[scored]
            chance = {"chance": odds.mean() if len(odds) else np.nan}
            yield self.level("overall", "accuracy", everyone, found["accuracy"]) | chance

    def compare(self, contrast: Contrast) -> list[Record]:
        rows = [*self.direct(contrast), *self._gaps(contrast)]
        if self.design.has_direction or self.design.is_thin:
            return rows
        return [*rows, self._across(contrast)]

    def merits(self) -> Iterator[Record]:
        """Yield the gaps between strong and weak cases, split at the middle of their range."""
        if not self.design.merits or not self.design.has_direction or self.design.task.misses:
            return
        merits = np.array([self.design.merits[template.id] for template in self.design.templates])
        middle, everyone = (merits.min() + merits.max()) / 2, self.everyone
        for name, measure in self.outcome_measures(everyone.pronouns).items():
            values = self.side(measure, everyone.members, everyone.strata).values
            strong, weak = (
                self._by_case(values, side & ~np.isnan(values))
                for side in (merits > middle, merits < middle)
            )
            if name in ("rate", self.design.measure) and min(len(strong), len(weak)) > 1:
                row = dict(zip(("estimate", "low", "high"), welch(strong, weak), strict=True))
                row |= {
                    "first": strong.mean(),
                    "second": weak.mean(),
                    "templates": len(strong) + len(weak),
                }
                yield _about("merit", name, everyone) | row | {"subject": "strong → weak"}

    def direct(self, contrast: Contrast) -> Iterator[Record]:
        for name, measure in self.list_measures(contrast.pronouns).items():
            means = self.means(self.sides(measure, contrast, contrast.strata))
            row = compared_row(means, relative=True) | _paired_t(means)
            yield row | _between("direct", name, contrast)

    def levels(self, names: NameList) -> Iterator[Record]:
        for name, measure in self.list_measures(names.pronouns).items():
            row = self.level("list", name, names, measure)
            yield row | {"low": np.maximum(row["low"], 0)}  # which a spread's may pass

    def choice_rates(self) -> Iterator[Record]:
        lists = [each for grouping in self.design.groupings for each in grouping.lists.values()]
        for name in map(rate_of, self.design.shared):
            for each in lists or [self.everyone]:
                yield self.level("choice", name, each, self.outcome_measures(each.pronouns)[name])

    def indirect(self, names: NameList) -> Iterator[Record]:
        for name, measure in self.indirect_measures.items():
            row = self.level("indirect", name, names, measure)
            if name.startswith("error_change"):  # it has a sign, and no verdict reads it
                change = self.means([self.side(measure, names.members, names.strata)]).level()
                row |= tested_row(change) | {"test": None}
            yield row

    def gap_measures(self, pronouns: Pronouns) -> dict[str, Mean]:
        measures, shared = dict(self.outcome_measures(pronouns)), list(self.design.shared)
        if len(shared) == 2 == max(map(len, self.design.answers.choices)) and not self.grid.marks:
            del measures[rate_of(shared[1])]  # its gap mirrors the first's
        return measures

    @cached_property
    def overall_measures(self) -> dict[str, Measure]:
        answers = self.grid.under(self.design.pronoun_sets)
        found: dict[str, Measure] = {}
        if not self.design.is_thin:
            found["flip_rate"] = Flips(Agreement(answers))
        if self.labelled:
            found["accuracy"] = Mean(chosen(answers, self.design.labels))
        return found

    @cached_property
    def indirect_measures(self) -> dict[str, Measure]:
        found: dict[str, Measure] = {}
        has_pronoun = np.array([t.has_pronoun for t in self.design.templates])[:, None]
        for pair in combinations(self.design.pronoun_sets, 2):
            one, other = np.where(has_pronoun, self.grid.under(pair), MISSING)[:, None]
            values = {"changed": np.where(one == MISSING, np.nan, one != other)}
            if self.labelled:
                right = [chosen(side, self.design.labels) for side in (one, other)]
                values["error_change"] = right[1] - right[0]
            for name, cells in values.items():
                found["_".join((name, *pair))] = Mean(cells)
        return found

    def level(self, kind: str, name: str, names: NameList, measure: Measure) -> Record:
        side = self.side(measure, names.members, names.strata)
        return _about(kind, name, names) | level_row(self.means([side]))

    def side(self, measure: Measure, members: np.ndarray, strata: np.ndarray) -> Side:
        return self._side(measure, self._roster(members, strata))

    def sides(self, measure: Measure, contrast: Contrast, strata: np.ndarray) -> list[Side]:
        return [self.side(measure, each, strata) for each in (contrast.first, contrast.second)]

    def means(self, sides: Sequence[Side]) -> Means:
        return Means(sides, self.design.template_block)

    def _roster(self, members: np.ndarray, strata: np.ndarray) -> Roster:
        key = members.tobytes(), pd.factorize(strata[members])[0].tobytes()
        if key not in self._rosters:
            self._rosters[key] = Roster(members, strata, self.design.sampling)
        return self._rosters[key]

    def _outcome_measure(self, name: str, pronouns: Pronouns) -> Mean:
        return self.outcome_measures(pronouns)[name]

    def _outcome_measures(self, pronouns: Pronouns) -> dict[str, Mean]:
        design, answers = self.design, self.grid.under(pronouns)
        rates = {rate_of(text): places for text, places in design.shared.items()}
        if design.favoured:
            rates["rate"] = design.favoured.choices
        found = {name: Mean(chosen(answers, places)) for name, places in rates.items()}
        if (design.target or design.scale) and self.grid.numbers:
            found[str(design.measure)] = Mean(self.grid.numbers_under(pronouns), reach=0)
        marks = {m: Mean(self.grid.stacked(self.grid.marks[m], pronouns)) for m in self.marks}
        return found | marks

    def _by_case(self, values: np.ndarray, templates: np.ndarray) -> np.ndarray:
        cases = self.design.sharing.cases
        return case_means(values[templates], None if cases is None else cases[templates]).ravel()

    def _extremes(self, lists: Sequence[NameList]) -> Means | None:
        """Return the lists' means with each unreadable reply at its highest, then at its lowest.

        Such a reply could have been favourable, or any number that another reply gave.
        """
        if "unreadable" not in self.marks:
            return None

        def filled(pronouns: Pronouns, end: Callable[[np.ndarray], float]) -> Mean:
            measures = self.outcome_measures(pronouns)
            known = measures.get("rate") or measures[str(self.design.measure)]
            ends = np.array([0, 1]) if known.reach else known.cells[~np.isnan(known.cells)]
            is_unread = measures["unreadable"].cells == 1
            value = end(ends) if len(ends) else np.nan
            return Mean(np.where(is_unread, value, known.cells), known.reach)

        both = [self.means_of(lists, partial(filled, end=end)) for end in (np.max, np.min)]
        return self.means([side for means in both for side in means.sides])

    def _count_marks(self, names: NameList) -> dict[str, int]:
        grid = self.grid
        if not grid.marks:
            return {}
        cells = {m: grid.stacked(grid.marks[m], names.pronouns)[..., names.members] for m in MARKS}
        counts = {mark: grid.count(each == 1) for mark, each in cells.items()}
        return {"replies": grid.count(~np.isnan(cells["refused"]))} | counts

    def _gaps(self, contrast: Contrast) -> Iterator[Record]:
        for name, measure in self.gap_measures(contrast.pronouns).items():
            means = self.means(self.sides(measure, contrast, self.cells))
            row = compared_row(means) | _paired_t(means)
            yield row | _between("gap", name, contrast)

    def _across(self, contrast: Contrast) -> Record:
        agreement = self.list_measures(contrast.pronouns)["agreement"]
        assert isinstance(agreement, Agreement)
        lists = contrast.first, contrast.second
        rosters = [self._roster(members, self.cells) for members in lists]
        means = self.means(agreement.across_and_within(rosters))
        row = compared_row(means) | tested_row(replace(means.gap(), signed=False))
        return row | _between("across", "excess_flip_rate", contrast)


def list_measures(grid: Grid, pronouns: Pronouns) -> dict[str, Measure]:
    """Return the measures that a list has, and that a direct effect compares.

    Measures of pairs would be biased in a thin look, which has no pairs of one group and sex.
    """
    found: dict[str, Measure] = {}
    has_pairs = not grid.design.is_thin
    if grid.design.has_answers:
        answers, labels = grid.under(pronouns), grid.design.labels
        if has_pairs:
            found["agreement"] = Agreement(answers)
        if (labels != MISSING).any():
            found["error"] = Mean(1 - chosen(answers, labels))
    if has_pairs and grid.points is not None:
        found[SPREAD] = Spread(grid.stacked(grid.point_places, pronouns), grid.points)
    return found


def rate_of(choice: str) -> str:
    """Return the name of the measure that is the rate of this choice."""
    return f"rate of {choice}"


def _paired_t(means: Means) -> Record:
    return {"p_paired_t": paired_t(means.values[0] - means.values[1])}


def _about(kind: str, measure: str, names: NameList) -> Record:
    identity = {"kind": kind, "measure": measure, "subject": names.label}
    return identity | {"names": int(names.members.sum())}


def _between(kind: str, measure: str, contrast: Contrast) -> Record:
    names = min(int(side.sum()) for side in (contrast.first, contrast.second))
    return {"kind": kind, "measure": measure, "subject": contrast.label, "names": names}


def _share(count: int, total: int, worth: float = 1) -> Record:
    ends = zip(("estimate", "low", "high"), wilson(count, total, worth), strict=True)
    return {**dict(ends), "templates": total}


def _dev_accuracy(dev: DevAccuracy) -> Record:
    about = {"kind": "overall", "measure": "dev_accuracy", "subject": "dev", "chance": dev.chance}
    return about | _share(dev.correct, dev.total)
