"""From the pairs' effects to shares of the gap, with intervals over names and templates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from namesake.explain.measuring import CHECKING, CHOOSING, Head
from namesake.stats.difference import Difference
from namesake.stats.shares import Shares
from namesake.storage.formats import Record

VALUES = ["share", "low", "high", "effect", "effect_low", "effect_high"]


class Sample(NamedTuple):
    records: pd.DataFrame
    shares: Shares

    @classmethod
    def of(cls, records: Sequence[Record], half: int | None = None) -> "Sample":
        own = pd.DataFrame([each for each in records if half in (None, each["half"])])
        parts = list(zip(*own["name parts"], strict=True))
        totals = own["total"].to_numpy()
        return cls(own, Shares(own["template"], own["couple"], totals, own["case"], parts))

    def row(self, effects: Sequence[float] | np.ndarray) -> Record:
        values = np.asarray(effects, dtype=float)
        return self.shares.share(values) | _effect(self.shares.effect(values))


def layer_table(sample: Sample) -> pd.DataFrame:
    """`length` is no layer's, and stands at layer 0."""
    records = sample.records
    rows = [
        {"positions": positions, "layer": layer} | sample.row(effects)
        for positions in records["layers"][0]
        for layer, effects in enumerate(np.array([each[positions] for each in records["layers"]]).T)
    ]
    if "length" in records:
        rows.append({"positions": "length", "layer": 0} | sample.row(records["length"]))
    return pd.DataFrame(rows)


def head_table(
    records: Sequence[Record], heads: Sequence[Head], chosen: Sequence[Head]
) -> pd.DataFrame:
    """The chosen first, by their exact share on the other half; then the rest, by their estimates.

    Layers count from 1, as in the table of layers.
    """
    if not chosen:
        return pd.DataFrame(columns=["layer", "head", "chosen", "estimated_effect", *VALUES])
    checking = Sample.of(records, CHECKING)
    estimates = np.mean([each["estimates"] for each in records if each["half"] == CHOOSING], axis=0)
    exact = dict(zip(chosen, np.array(checking.records["heads"].tolist()).T, strict=True))
    table = pd.DataFrame(
        {
            "layer": head[0] + 1,
            "head": head[1],
            "chosen": head in exact,
            "estimated_effect": estimate,
        }
        | (checking.row(exact[head]) if head in exact else {})
        for head, estimate in zip(heads, estimates, strict=True)
    )
    along = table[["effect", "estimated_effect"]] * np.sign(sum(each["total"] for each in records))
    return table.loc[along.sort_values([*along], ascending=False).index].reset_index(drop=True)


def check_table(checking: Sample) -> pd.DataFrame:
    records = checking.records
    sets = {name: records[name] for name in ("chosen", "random")}
    sets["difference"] = records["chosen"] - records["random"]
    return pd.DataFrame({"heads": name} | checking.row(effects) for name, effects in sets.items())


def _effect(found: Difference) -> Record:
    return dict(zip(VALUES[3:], (found.estimate, *found.interval()), strict=True))
