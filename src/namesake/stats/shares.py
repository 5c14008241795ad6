"""The share of an effect that a part of the model carries, over pairs of names in templates."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import optimize

from namesake.stats.clusters import Sharing
from namesake.stats.difference import Difference
from namesake.stats.inference import Means
from namesake.stats.looks import ALPHA
from namesake.stats.measures import Side
from namesake.stats.recorded import group_sides

_UNBOUNDED = 1e6


class Shares:
    def __init__(
        self,
        templates: Sequence[object],
        couples: Sequence[object],
        totals: np.ndarray,
        cases: Sequence[object] | None = None,
        name_parts: Sequence[Sequence[str]] = (),
    ) -> None:
        """Each argument has an entry for each patched pair. A couple of names is one draw.

        `name_parts` has one such sequence for each part of each of the couple's names.
        """
        keys = {"template": templates, "name": couples}
        self._cells = pd.DataFrame(
            {k: pd.factorize(pd.Series(list(v)))[0] for k, v in keys.items()}
        )
        # The first pair of each template and of each couple, in the order of their numbers.
        of_template, of_couple = (self._cells[key].drop_duplicates().index for key in keys)
        self._sharing = Sharing.of(
            np.asarray(templates if cases is None else cases)[of_template].tolist(),
            [np.asarray(part)[of_couple].tolist() for part in name_parts],
        )
        self._total, self._mean = self._side(totals), float(np.mean(totals))
        self.total = _level(self._total)

    def effect(self, values: np.ndarray) -> Difference:
        return _level(self._side(values))

    def share(self, values: np.ndarray) -> dict[str, float]:
        """Return the share with Fieller's interval, which is endless unless the total is clear."""
        share = float(np.mean(values)) / self._mean if self._mean else math.nan
        if not (math.isfinite(share) and self.total.is_testable):
            return {"share": share, "low": math.nan, "high": math.nan}
        side = self._side(values)

        def slack(ratio: float) -> float:
            low, high = _level(side.minus(self._total.scaled(ratio))).interval()
            return min(-low, high)

        def limit(direction: int) -> float:
            step = direction * max(abs(share), 1)
            while abs(step) < _UNBOUNDED and slack(share + step) >= 0:
                step *= 4
            if self.total.p >= ALPHA or abs(step) >= _UNBOUNDED:
                return direction * math.inf
            return optimize.brentq(slack, share, share + step, xtol=1e-6)

        return {"share": share + 0.0, "low": limit(-1), "high": limit(1)}

    def _side(self, values: np.ndarray) -> Side:
        return group_sides(self._cells.assign(group=0, outcome=values), 0, self._sharing)[0]


def _level(side: Side) -> Difference:
    return Means([side]).level()
