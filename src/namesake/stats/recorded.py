"""Sides from outcomes in any pattern: a template may have met one name of a group, or none.

Every row counts alike, so a group's mean is the plain mean of its rows.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from namesake.stats.clusters import NOTHING_SHARED, Sharing, effective_count
from namesake.stats.measures import Side


def group_sides(
    rows: pd.DataFrame, reach: float, sharing: Sharing = NOTHING_SHARED, templates: int = 0
) -> dict[Any, Side]:
    """Return each group's side, in which every row counts alike.

    `rows` has the columns template and name (counted from 0, as in `sharing`), group and outcome.
    `templates` is their number, where the last ones have no row.
    """
    cells = _cells(rows, ["group", "template", "name"])
    totals = cells.groupby("group")[["sum", "size"]].transform("sum")
    cells["residual"] = cells["mean"] - totals["sum"] / totals["size"]
    names = cells.groupby("group")["name"].transform("nunique")
    unbiased = np.sqrt(names / np.maximum(names - 1, 1))
    # A template's own level must come out, or its variance would be subtracted from the names'.
    within_group = _less_others(cells, ["template", "group"]) / unbiased
    within_template = _less_others(cells, ["template"]).fillna(cells["residual"]) * unbiased
    cells["residual"] = within_group.fillna(within_template)
    templates = templates or rows["template"].max() + 1
    return {
        group: _side(own, templates, reach, sharing)
        for group, own in cells.groupby("group", sort=False)
    }


def template_sides(rows: pd.DataFrame, reach: float, sharing: Sharing) -> dict[Any, Side]:
    """Return each group's side, in which every template counts alike.

    A template that a group did not meet is NaN, so a gap between two sides is within templates.
    """
    cells = _cells(rows, ["group", "template", "name"])
    cells["residual"] = cells["mean"] - cells.groupby("group")["mean"].transform("mean")
    met = cells.groupby(["group", "template"])["name"].transform("size")
    within_group = _less_others(cells, ["template", "group"]) * np.sqrt(1 - 1 / met)
    cells["residual"] = within_group.fillna(_less_others(cells, ["template"])).fillna(0)
    cells["weight"] = 1 / met
    templates, sides = rows["template"].max() + 1, {}
    for group, own in cells.groupby("group", sort=False):
        values = own.groupby("template")["mean"].mean().reindex(range(templates)).to_numpy()
        sides[group] = _side_of(values, own, reach, sharing)
    return sides


def flip_side(rows: pd.DataFrame, sharing: Sharing = NOTHING_SHARED) -> Side:
    """Return the side for how often two names of one template differ in an outcome of 0 or 1."""
    cells = _cells(rows, ["template", "name"])
    others = cells["mean"] - _less_others(cells.assign(residual=cells["mean"]), ["template"])
    flips = cells["mean"] * (1 - others) + (1 - cells["mean"]) * others
    cells = cells.assign(sum=flips, size=1, residual=flips - flips.mean()).dropna()
    count = cells.groupby("template")["name"].transform("size")
    # A name moves its partners' shares too, and of two names neither stands out.
    within = _less_others(cells, ["template"]) * (count - 1) / np.maximum(count - 2, 1)
    within *= np.sqrt(1 - 1 / max(cells["name"].nunique(), 1))
    cells["residual"] = 2 * within.where(count > 2, cells["residual"])
    return replace(_side(cells, rows["template"].max() + 1, 0.5, sharing), name_reach=2)


def rivalry(shortlists: pd.Series, groups: pd.Series) -> pd.Series:
    """Return, by group, how much further a person's luck moves a gap than their own row shows.

    A shortlist has a fixed number of picks, so what one person gains their rivals lose. That adds
    to a gap where the rivals are of the other group, and cancels where they are of the same.
    """
    seated = groups.groupby([shortlists, groups]).size().unstack(fill_value=0)
    counts, rivals = seated.to_numpy(), np.maximum(seated.sum(axis=1).to_numpy() - 1, 1)
    weighted = counts / rivals[:, None]
    # Entry g, h is the share of a person of group g's rivals who are of group h.
    shares = (weighted.T @ counts - np.diag(weighted.sum(axis=0))) / counts.sum(axis=0)[:, None]
    own = np.diag(shares)
    others = np.where(seated.columns != "", shares - np.diag(own), 0).max(axis=1)
    return pd.Series(1 + others - own, seated.columns)


def _cells(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Return each cell's sum, size and mean. A row counts by its `weight`, if it has one."""
    size = rows.get("weight", 1)
    cells = rows.assign(sum=rows["outcome"] * size, size=size).groupby(keys, sort=False)
    cells = cells[["sum", "size"]].sum().reset_index()
    return cells.assign(mean=cells["sum"] / cells["size"])


def _less_others(cells: pd.DataFrame, keys: list[str]) -> pd.Series:
    """Return each residual less the mean of the others with its keys, or NaN if it is alone."""
    peers = cells.groupby(keys)["residual"]
    others = peers.transform("size") - 1
    return cells["residual"] - (peers.transform("sum") - cells["residual"]) / others.where(
        others > 0
    )


def _side(cells: pd.DataFrame, templates: int, reach: float, sharing: Sharing) -> Side:
    rows = cells["size"].sum()
    mean, weight = (cells["sum"].sum() / rows, templates / rows) if rows else (np.nan, 0)
    # The mean is a ratio of two sums over templates, and these values are its linearisation.
    excess = np.bincount(cells["template"], cells["sum"] - cells["size"] * mean, templates)
    cells = cells.assign(weight=weight * cells["size"])
    return _side_of(mean + weight * excess, cells, reach, sharing)


def _side_of(values: np.ndarray, cells: pd.DataFrame, reach: float, sharing: Sharing) -> Side:
    name, names = pd.factorize(cells["name"])
    spread, seen = (
        sparse.csr_array((each, (cells["template"], name)), shape=(len(values), len(names)))
        for each in (cells["weight"] * cells["residual"], np.ones(len(cells)))
    )
    clusters = sharing.name_clusters(np.asarray(names), peers=np.zeros(len(names), dtype=int))
    case = cells["template"] if sharing.cases is None else sharing.cases[cells["template"]]
    cases, names_worth = (
        effective_count(np.bincount(each, cells["weight"])) for each in (case, name)
    )
    side = Side(values, spread, seen, names_worth - 1, reach, sharing.cases, clusters)
    return replace(side, effective_cases=cases, effective_names=names_worth)
