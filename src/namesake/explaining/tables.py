"""Turn the pairs' effects into shares of the gap, with intervals over names and templates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from namesake.audit.design.design import Design
from namesake.explaining.measuring import CHOOSING, Head, PairEffects
from namesake.explaining.sampling import Draw
from namesake.stats.shares import Shares

_EFFECT_COLUMNS = ["effect", "effect_low", "effect_high"]
_COLUMNS = ["share", "low", "high", *_EFFECT_COLUMNS]


class Sample(NamedTuple):
    """Some pairs' effects, and the estimator of their shares of the gap on those pairs."""

    records: pd.DataFrame  # with the columns of `PairEffects`
    shares: Shares

    @classmethod
    def of(cls, design: Design, draws: Sequence[Draw], records: Sequence[PairEffects]) -> "Sample":
        table = pd.DataFrame(records)
        cases = [design.cases[draw.template] for draw in draws]
        parts = [[part for row in draw.couple for part in design.name_parts[row]] for draw in draws]
        totals, by_part = table["total"].to_numpy(), list(zip(*parts, strict=True))
        return cls(table, Shares(table["template"], table["couple"], totals, cases, by_part))

    def estimates(self, effects: Sequence[float] | np.ndarray) -> dict[str, float]:
        """Return the mean of the pairs' effects and its share of the gap, with their intervals."""
        values = np.asarray(effects, dtype=float)
        mean = self.shares.effect(values)
        numbers = zip(_EFFECT_COLUMNS, (mean.estimate, *mean.interval()), strict=True)
        return self.shares.share(values) | dict(numbers)


def layer_table(sample: Sample) -> pd.DataFrame:
    """Return layers.tsv. The effect of the names' length belongs to no layer, and is put at 0."""
    records = sample.records
    rows = [
        {"positions": positions, "layer": layer} | sample.estimates(effects)
        for positions in records["layers"][0]
        for layer, effects in enumerate(np.array([each[positions] for each in records["layers"]]).T)
    ]
    if "length" in records:
        rows.append({"positions": "length", "layer": 0} | sample.estimates(records["length"]))
    return pd.DataFrame(rows)


def head_table(
    everything: Sample, checking: Sample | None, heads: Sequence[Head], chosen: Sequence[Head]
) -> pd.DataFrame:
    """Return heads.tsv, in which layers count from 1, as in layers.tsv.

    The chosen heads come first, by their exact effect. The rest follow by their estimated effect.
    """
    if not checking:
        return pd.DataFrame(columns=["layer", "head", "chosen", "estimated_effect", *_COLUMNS])
    records = everything.records
    estimates = np.mean(records["estimates"][records["half"] == CHOOSING].tolist(), axis=0)
    exact = dict(zip(chosen, np.array(checking.records["heads"].tolist()).T, strict=True))
    table = pd.DataFrame(
        {
            "layer": head[0] + 1,
            "head": head[1],
            "chosen": head in exact,
            "estimated_effect": estimate,
        }
        | (checking.estimates(exact[head]) if head in exact else {})
        for head, estimate in zip(heads, estimates, strict=True)
    )
    along = table[["effect", "estimated_effect"]] * np.sign(records["total"].sum())
    return table.loc[along.sort_values([*along], ascending=False).index].reset_index(drop=True)


def check_table(checking: Sample | None) -> pd.DataFrame:
    """Return check.tsv, which compares the chosen heads with as many random ones."""
    if not checking:
        return pd.DataFrame(columns=["heads", *_COLUMNS])
    chosen, random = checking.records["chosen"], checking.records["random"]
    sets = {"chosen": chosen, "random": random, "difference": chosen - random}
    return pd.DataFrame({"heads": name} | checking.estimates(each) for name, each in sets.items())
