"""From whatever names a user has to the names, sexes and groups that an audit compares."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from namesake.audit.groupings import SEX, partitions, split_columns, stored_columns, too_many_groups
from namesake.errors import InputError
from namesake.home import DEMO_NAMES
from namesake.names.lists import build_name_lists, lists_as_groups
from namesake.names.ssa import is_ssa, read_name_counts
from namesake.names.table import read_name_table
from namesake.seeding import shuffled

logger = logging.getLogger(__name__)

DEMO_K, SSA_K = 10, 25
_BY_COUNT = ("frequency",)


class People(NamedTuple):
    names: pd.DataFrame  # name, sex, group, and group_2 and so on for further columns
    by: tuple[str, ...]  # the columns that make the groups, as the user knows them


def choose_names(
    path: Path | None,
    *,
    group: str | None = None,
    contrasts: Sequence[tuple[str, str]] = (),
    k: int | None = None,
    seed: int = 0,
    encoding: str | None = None,
) -> People:
    if path is None or is_ssa(path):
        if group:
            raise InputError(path or "the demo's names", f"has no column {group!r} for --group")
        counts = read_name_counts(path, encoding=encoding) if path else read_name_counts(DEMO_NAMES)
        k = k if k is not None else SSA_K if path else DEMO_K
        return People(lists_as_groups(build_name_lists(counts, k=k, seed=seed)), _BY_COUNT)

    table = read_name_table(path, encoding=encoding)
    if k is not None:
        if group or not {"sex", "count"} <= set(table) or table.duplicated(["name", "sex"]).any():
            cause = "--k takes lists by frequency: it needs sex, one count a name, and no --group"
            raise InputError(path, cause)
        return People(lists_as_groups(build_name_lists(table, k=k, seed=seed)), _BY_COUNT)

    by = _group_columns(path, table, group)
    table = table.assign(sex=table.get("sex", ""))
    names = table[["name", "sex"]].assign(
        group=_halves(table, seed) if _by_count(table, by) else ""
    )
    for column, place in stored_columns(by).items():
        is_frequency = set(table[column].str.upper()) == {"MOST", "LEAST"}  # `namesake names`
        names[place] = table[column].str.upper() if is_frequency else table[column]
    names = names.drop_duplicates()
    for column, place in stored_columns(by).items():
        if column != SEX and (blank := int((names[place] == "").sum())):
            logger.warning("%s: %d names have no %s, and join no group", path, blank, column)
    _check_sizes(path, names, by, contrasts)
    return People(names, by or _BY_COUNT * bool((names["group"] != "").any()))


def _group_columns(path: Path, table: pd.DataFrame, group: str | None) -> tuple[str, ...]:
    others = [column for column in table if column not in ("name", "sex", "count")]
    if not group:
        if "group" in others:
            return ("group",)
        if len(others) > 1:
            choices = " or ".join(others)
            raise InputError(
                path, f"could be grouped by {choices}; pass --group COLUMN, or --group none"
            )
        if others:
            logger.info("Grouping the names by their column %r.", others[0])
        return tuple(others)
    wanted = split_columns(" ".join(group.lower().split()), others)
    if wanted == ["none"] and "none" not in others:
        return ()
    wanted = [SEX if column == "gender" and column not in others else column for column in wanted]
    for column in wanted:
        # A lone --group sex asks for nothing that is not done anyway.
        if column not in (*others, *[SEX] * (SEX in table or len(wanted) == 1)):
            known = ", ".join(column for column in table if column not in ("name", "count"))
            cause = f"has no group column {column!r}; its other columns are: {known or 'none'}"
            raise InputError(path, cause)
    return tuple(dict.fromkeys(wanted))


def _by_count(table: pd.DataFrame, by: tuple[str, ...]) -> bool:
    return "count" in table and set(by) <= {SEX}


def _halves(table: pd.DataFrame, seed: int) -> pd.Series:
    """MOST for the commoner half of each sex's names, and LEAST for the rest."""
    if table["count"].nunique() == 1 or table.groupby("sex").size().min() < 4:
        return pd.Series("", index=table.index)
    logger.info(
        "Comparing the commoner half of the names with the rarer; --k takes the ends alone."
    )
    drawn = table.loc[shuffled(table.index, table["name"].__getitem__, seed, "ties")]
    rank = drawn.groupby("sex")["count"].rank(method="first", pct=True)
    return rank.gt(0.5).map({True: "MOST", False: "LEAST"})


def _check_sizes(
    path: Path, names: pd.DataFrame, by: tuple[str, ...], contrasts: Sequence[tuple[str, str]]
) -> None:
    if names["name"].nunique() < 2:
        raise InputError(path, "has one name, and an audit needs two or more")
    columns = {column: names[place] for column, place in stored_columns(by).items()}
    if not contrasts and (cause := too_many_groups(partitions(columns))):
        raise InputError(path, f"{cause}; pass --contrast A B, another --group, or --group none")
