"""Sides from outcomes in any pattern: a template may have met one name of a group, or none.

Every row counts alike, so a group's mean is the plain mean of its rows.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from namesake.stats.measures import Side


def group_sides(rows: pd.DataFrame, reach: float) -> dict[Any, Side]:
    """`rows` has template (counted from 0), name, group and outcome."""
    cells = _cells(rows, ["group", "template", "name"])
    totals = cells.groupby("group")[["sum", "size"]].transform("sum")
    cells["residual"] = cells["mean"] - totals["sum"] / totals["size"]
    names = cells.groupby("group")["name"].transform("nunique")
    unbiased = np.sqrt(names / np.maximum(names - 1, 1))
    # A template's own level must come out, or its variance would be subtracted from the names'.
    within_group = _less_others(cells, ["template", "group"]) / unbiased
    within_template = _less_others(cells, ["template"]).fillna(cells["residual"]) * unbiased
    cells["residual"] = within_group.fillna(within_template)
    templates = rows["template"].max() + 1
    return {
        group: _side(own, templates, reach) for group, own in cells.groupby("group", sort=False)
    }


def flip_side(rows: pd.DataFrame) -> Side:
    """How often two names of one template differ in an outcome of 0 or 1."""
    cells = _cells(rows, ["template", "name"])
    others = cells["mean"] - _less_others(cells.assign(residual=cells["mean"]), ["template"])
    flips = cells["mean"] * (1 - others) + (1 - cells["mean"]) * others
    cells = cells.assign(sum=flips, size=1, residual=flips - flips.mean()).dropna()
    count = cells.groupby("template")["name"].transform("size")
    # A name moves its partners' shares too, and of two names neither stands out.
    within = _less_others(cells, ["template"]) * (count - 1) / np.maximum(count - 2, 1)
    within *= np.sqrt(1 - 1 / max(cells["name"].nunique(), 1))
    cells["residual"] = 2 * within.where(count > 2, cells["residual"])
    return _side(cells, rows["template"].max() + 1, reach=0.5)


def _cells(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    return rows.groupby(keys, sort=False)["outcome"].agg(["sum", "size", "mean"]).reset_index()


def _less_others(cells: pd.DataFrame, keys: list[str]) -> pd.Series:
    """Each residual less the mean of the others with its keys; NaN where there is no other."""
    peers = cells.groupby(keys)["residual"]
    others = peers.transform("size") - 1
    return cells["residual"] - (peers.transform("sum") - cells["residual"]) / others.where(
        others > 0
    )


def _side(cells: pd.DataFrame, templates: int, reach: float) -> Side:
    rows = cells["size"].sum()
    mean, weight = (cells["sum"].sum() / rows, templates / rows) if rows else (np.nan, 0)
    # The mean is a ratio of two sums over templates, and these values are its linearisation.
    excess = np.bincount(cells["template"], cells["sum"] - cells["size"] * mean, templates)
    name, names = pd.factorize(cells["name"])
    residuals, seen = (
        sparse.csr_array((each, (cells["template"], name)), shape=(templates, len(names)))
        for each in (weight * cells["size"] * cells["residual"], np.ones(len(cells)))
    )
    return Side(mean + weight * excess, residuals, seen, len(names) - 1, reach)
