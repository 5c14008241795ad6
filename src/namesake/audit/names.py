"""From whatever names a user has to the names, sexes and groups that an audit compares."""

import logging
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from namesake.errors import InputError
from namesake.home import DEMO_NAMES
from namesake.names.lists import build_name_lists, lists_as_groups
from namesake.names.ssa import is_ssa, read_name_counts
from namesake.names.table import read_name_table
from namesake.seeding import shuffled

logger = logging.getLogger(__name__)

DEMO_K, SSA_K = 10, 25


def choose_names(
    path: Path | None,
    *,
    group: str | None = None,
    contrasts: Sequence[tuple[str, str]] = (),
    k: int | None = None,
    seed: int = 0,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Columns name, sex and group."""
    if path is None or is_ssa(path):
        if group:
            raise InputError(path or "the demo's names", f"has no column {group!r} for --group")
        counts = read_name_counts(path, encoding=encoding) if path else read_name_counts(DEMO_NAMES)
        k = k if k is not None else SSA_K if path else DEMO_K
        return lists_as_groups(build_name_lists(counts, k=k, seed=seed))

    table = read_name_table(path, encoding=encoding)
    if k is not None:
        if group or not {"sex", "count"} <= set(table) or table.duplicated(["name", "sex"]).any():
            cause = "--k takes lists by frequency: it needs sex, one count a name, and no --group"
            raise InputError(path, cause)
        return lists_as_groups(build_name_lists(table, k=k, seed=seed))

    table = table.assign(sex=table.get("sex", ""))
    column = _group_column(path, table, group)
    if column is None:
        table["group"] = _halves(table, seed) if "count" in table else ""
    elif set(table[column].str.upper()) == {"MOST", "LEAST"}:  # as `namesake names` prints them
        table["group"] = table[column].str.upper()
    else:
        table["group"] = table[column]
    names = table.drop_duplicates(["name", "sex", "group"])
    if column and (blank := int((names["group"] == "").sum())):
        logger.warning("%s: %d names have no %s, and join no group", path, blank, column)
    _check_sizes(path, names, column, contrasts)
    return names


def _group_column(path: Path, table: pd.DataFrame, group: str | None) -> str | None:
    others = [column for column in table if column not in ("name", "sex", "count")]
    if group:
        column = " ".join(group.lower().split())
        if (
            column in ("sex", "gender", "none") and column not in others
        ):  # sexes are always compared
            return None
        if column not in others:
            known = ", ".join(others) or "none"
            raise InputError(path, f"has no group column {group!r}; its other columns are: {known}")
        return column
    if "group" in others:
        return "group"
    if len(others) > 1:
        cause = f"could be grouped by {' or '.join(others)}; pass --group COLUMN, or --group none"
        raise InputError(path, cause)
    if others:
        logger.info("Grouping the names by their column %r.", others[0])
    return others[0] if others else None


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
    path: Path, names: pd.DataFrame, column: str | None, contrasts: Sequence[tuple[str, str]]
) -> None:
    if names["name"].nunique() < 2:
        raise InputError(path, "has one name, and an audit needs two or more")
    groups = names["group"][names["group"] != ""].nunique()
    if groups > 12 and not contrasts:
        raise InputError(
            path,
            f"has {groups} groups in its column {column!r}, too many to compare in pairs; pass "
            "--contrast A B, another --group, or --group none",
        )
