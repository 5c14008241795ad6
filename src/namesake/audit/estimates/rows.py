"""Groups' outcomes from rows in any pattern: a template may have met one person or several."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from namesake.audit.estimates.groups import Groups
from namesake.stats.clusters import Sharing
from namesake.stats.inference import Means
from namesake.stats.measures import Side
from namesake.stats.recorded import flip_side, group_sides, template_sides


@dataclass(frozen=True, eq=False)
class RowEstimator:
    """It reads a recorded table's rows, and an audit's `Outcomes.rows` as they are.

    A method's `labels` give each row's group, in which empty text stands for none.
    """

    rows: pd.DataFrame  # outcome, and template and name as places in `sharing`
    sharing: Sharing
    is_share: bool  # whether each outcome is 0 or 1

    def pooled(self, labels: Mapping[str, pd.Series]) -> list[Groups]:
        """Return the groups of each way of grouping, with every row counting alike."""
        found = []
        for by, groups in labels.items():
            sides = group_sides(self.rows.assign(group=groups), self.is_share, self.sharing)
            sides.pop("", None)
            if len(sides) > 1:
                found.append(self._groups(by, sides))
        return found

    def in_pairs(self, by: str, labels: pd.Series) -> list[Groups]:
        """Return each pair of groups, over the templates that both of them met."""
        sides = template_sides(self.rows.assign(group=labels), self.is_share, self.sharing)
        return [self._groups(by, {g: sides[g] for g in pair}) for pair in combinations(sides, 2)]

    def flips(self) -> Means:
        return Means([flip_side(self.rows, self.sharing)])

    def is_even(self, labels: pd.Series) -> bool:
        """Return whether each group's rows are spread over the templates as everyone's are."""
        groups = labels[self.rows.index]
        counts = groups.groupby([self.rows["template"], groups]).size().unstack(fill_value=0)
        overall = (counts.sum(axis=1) / len(groups)).to_numpy()
        return np.allclose(counts / counts.sum(), overall[:, None])

    def within(self, templates: np.ndarray) -> "RowEstimator":
        """Return the estimator of the templates of this mask alone."""
        rows = self.rows[templates[self.rows["template"]]]
        rows = rows.assign(template=pd.factorize(rows["template"], sort=True)[0])
        cases = np.arange(len(templates)) if self.sharing.cases is None else self.sharing.cases
        sharing = self.sharing._replace(cases=Sharing.of(cases[templates].tolist(), ()).cases)
        return RowEstimator(rows, sharing, self.is_share)

    def _groups(self, by: str, sides: Mapping[Any, Side]) -> Groups:
        means = Means(list(sides.values()))
        sizes = {group: side.seen.shape[1] for group, side in sides.items()}
        rates = means if self.is_share else None
        return Groups(by, sizes, list(combinations(sides, 2)), rates, means)
