"""groups.tsv: who gets the favourable outcome, and how each group stands to the best."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
import pandas as pd

from namesake.stats.inference import Means, Relative
from namesake.stats.looks import ALPHA
from namesake.stats.measures import Side
from namesake.storage.formats import Record

GROUP_COLUMNS = [
    *("by", "group", "names", "rate", "low", "high", "impact_ratio", "ratio_low", "ratio_high"),
    *("mean", "mean_low", "mean_high", "lead", "lead_low", "lead_high"),
]


@dataclass(frozen=True)
class Groups:
    """The outcomes of the groups of one column or intersection."""

    by: str
    names: dict[str, int]  # of each group, in the order of the means
    pairs: Sequence[tuple[str, str]]  # that a gate reads
    rates: Means | None
    numbers: Means | None
    counts: Mapping[str, Mapping[str, int]] = field(default_factory=dict)  # of each group's replies
    # Where some replies were unreadable: each group at its highest, then each at its lowest.
    extremes: Means | None = None

    @property
    def judged(self) -> Means:
        """The means that a gate reads: the rates if there are any, or else the numbers."""
        means = self.rates or self.numbers
        assert means
        return means

    def within(self, templates: np.ndarray) -> "Groups":
        """Return the groups' outcomes over the templates of this mask alone."""
        return self._changed(lambda sides: [side.within(templates) for side in sides])

    def foreseen(self, growth: float) -> "Groups":
        """Return the groups' outcomes as if they were to last in so many times the cells."""
        return self._changed(lambda sides: [replace(side, growth=growth) for side in sides])

    def adverse(self) -> "Groups":
        """Return the groups' rates of every outcome but the favourable one."""
        groups = self._changed(lambda sides: [side.scaled(-1, 1) for side in sides])
        if not (extremes := groups.extremes):
            return groups
        count = len(self.names)
        swapped = [*extremes.sides[count:], *extremes.sides[:count]]
        return replace(groups, extremes=extremes.of_sides(swapped))

    def _changed(self, change: Callable[[Sequence[Side]], Sequence[Side]]) -> "Groups":
        judged, extremes = (
            each and each.of_sides(change(each.sides)) for each in (self.judged, self.extremes)
        )
        rates, numbers = (judged, None) if self.rates else (None, judged)
        return replace(self, rates=rates, numbers=numbers, extremes=extremes)

    def place(self, group: str) -> int:
        return list(self.names).index(group)


def groups_table(groupings: Sequence[Groups]) -> pd.DataFrame:
    rows = [row for each in groupings for row in _rows(each)]
    return pd.DataFrame(rows, columns=list(dict.fromkeys(chain(GROUP_COLUMNS, *rows))))


def _rows(groups: Groups) -> Iterator[Record]:
    means = _mean_columns(groups.numbers) if groups.numbers else {}
    for index, (group, names) in enumerate(groups.names.items()):
        row: Record = {"by": groups.by, "group": group, "names": names}
        if rates := groups.rates:
            row["rate"], (row["low"], row["high"]) = rates.means[index], rates.level_interval(index)
            row |= _impact(rates, index)
        yield row | means.get(index, {}) | dict(groups.counts.get(group, {}))


def _mean_columns(numbers: Means) -> dict[int, Record]:
    """Return each group's mean and lead. One that gave no number costs the others no template."""
    places = [i for i, side in enumerate(numbers.sides) if not np.isnan(side.values).all()]
    if 0 < len(places) < len(numbers.sides):
        numbers = numbers.of_sides([numbers.sides[place] for place in places])
    columns = {}
    for index, place in enumerate(places):
        row: Record = {"mean": numbers.means[index]}
        row["mean_low"], row["mean_high"] = numbers.level_interval(index)
        lead = numbers.lead(index)
        row["lead"], (row["lead_low"], row["lead_high"]) = lead.estimate, lead.interval()
        columns[place] = row
    return columns


def _impact(rates: Means, index: int) -> Record:
    """Return a group's impact ratio, which is its rate over that of the best group.

    The group that is best in this sample may not be the best in truth, so the interval is taken
    against them all.
    """
    if not rates.means.max() > 0:
        return {}
    others = [Relative(rates, index, other) for other in range(len(rates.means)) if other != index]
    lows = [each.ratio_limit(ALPHA, upper=False) for each in others]
    highs = [each.ratio_limit(ALPHA / len(others), upper=True) for each in others]
    return {
        "impact_ratio": rates.means[index] / rates.means.max(),
        "ratio_low": np.min([*lows, 1]),
        "ratio_high": np.min([*highs, 1]),
    }
