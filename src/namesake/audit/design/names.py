"""From whatever names a user has to the names, sexes and groups that an audit compares."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from namesake.audit.design.groupings import (
    SEX,
    partitions,
    split_columns,
    stored_columns,
    too_many_groups,
)
from namesake.audit.design.sampling import smallest_cell
from namesake.errors import InputError, NamesakeError
from namesake.home import DEMO_NAMES
from namesake.names.built_in import find_built_in
from namesake.names.columns import has_role, is_personal, may_count, why_no_groups
from namesake.names.counts import KEY, read_name_counts, totals
from namesake.names.lists import build_name_lists, lists_as_groups, sexes_in
from namesake.names.selection import Where, draw, find_column
from namesake.names.slots import slots_of
from namesake.names.ssa import is_ssa
from namesake.names.table import EVERYTHING, Picking, read_name_table
from namesake.reading.categories import in_one_spelling, may_be_missing
from namesake.seeding import shuffled

logger = logging.getLogger(__name__)

DEMO_K, SSA_K = 10, 25
_BY_COUNT = ("frequency",)


class People(NamedTuple):
    names: pd.DataFrame  # name, sex, group, and group_2 and so on for further columns
    by: tuple[str, ...]  # the columns that make the groups, as the user knows them
    # Text for an item's slots, a row for each row of the table that was kept. A row of `names` has
    # the index of its first row here, and rows that differ only in other columns share that one.
    slots: pd.DataFrame
    credit: str | None = None  # of a built-in list
    most_k: int = 0  # how many of each group and sex there were, if some were drawn


def choose_names(
    path: Path | None,
    *,
    group: str | None = None,
    contrasts: Sequence[tuple[str, str]] = (),
    k: int | None = None,
    seed: int = 0,
    encoding: str | None = None,
    picking: Picking = EVERYTHING,
) -> People:
    if k is not None and k < 1:
        raise NamesakeError(f"k, the number of names in a list, must be 1 or more, not {k}")
    built_in = find_built_in(path) if path else None
    if path is None or (not built_in and is_ssa(path)):
        source = path or "the demo's names"
        if group:
            raise InputError(source, f"has no column {group!r} for --group")
        counts = read_name_counts(path or DEMO_NAMES, picking, encoding=encoding if path else None)
        return _ends(source, counts, k or (SSA_K if path else DEMO_K), seed)

    file, encoding = (built_in.file, None) if built_in else (path, encoding)
    table = read_name_table(file, picking, encoding=encoding, needs_counts=not group)
    if k is not None and "count" in table and not group:
        return _ends(path, table, k, seed)

    slots = slots_of(table, str(path))
    by = _group_columns(path, table, group or (built_in.group if built_in else None))
    groups = {
        column: _read_groups(path, table, column, picking.where, contrasts)
        for column in by
        if column != SEX
    }
    rows = _grouped(table.assign(**groups), by, seed, path)
    names, most_k = rows.drop_duplicates(), 0
    if k is not None:
        most_k = smallest_cell(names)
        # A list draws the same people in either script.
        keys = read_name_table(built_in.romanised) if built_in and built_in.romanised else table
        headers = {place: column for column, place in stored_columns(by).items()}
        cells = names.drop(columns="name").rename(columns=headers)
        names = names.loc[draw(cells, keys["name"], k, seed, path)]
        rows = rows[pd.MultiIndex.from_frame(rows).isin(pd.MultiIndex.from_frame(names))]
    for column, place in stored_columns(by).items():
        if column != SEX and (blank := int((names[place] == "").sum())):
            logger.warning("%s: %d names have no %s, and join no group", path, blank, column)
    _check_sizes(path, names, by, contrasts)
    if not by and (names["group"] != "").any():
        by = _BY_COUNT
    return People(names, by, slots.loc[rows.index], built_in.credit if built_in else None, most_k)


def _ends(source: Path | str, table: pd.DataFrame, k: int, seed: int) -> People:
    """Return the k commonest and the k rarest names of each sex."""
    counts = totals(table, source)
    names = lists_as_groups(build_name_lists(counts, k=k, seed=seed, sexes=sexes_in(counts)))
    places = names[KEY].merge(counts[KEY].reset_index(), how="left")
    slots = slots_of(table.loc[counts.index].assign(count=counts["count"]), str(source))
    return People(names, _BY_COUNT, slots.loc[places["index"]].set_axis(names.index))


def _read_groups(
    path: Path, table: pd.DataFrame, column: str, where: Where, contrasts: Sequence[tuple[str, str]]
) -> list[str]:
    """Return a column's groups in one spelling each, which is that of a contrast that names one."""
    compared = [
        part for pair in contrasts for group in pair for part in (group, *group.split(", "))
    ]
    picked = [v for key, own in where.items() if find_column(key, table) == column for v in own]
    for index, value in table[column].drop_duplicates().items():
        if may_be_missing(value, [*compared, *picked]):
            cause = (
                f"the {column} of {table['name'][index]!r} is {value!r}, which may mean that it "
                "is missing. If so, empty such cells, and those names join no group. If it is a "
                "real group, rename it, or name it in --where or --contrast"
            )
            raise InputError(path, cause)
    return in_one_spelling(table[column].tolist(), column, str(path), compared)


def _grouped(table: pd.DataFrame, by: tuple[str, ...], seed: int, source: Path) -> pd.DataFrame:
    table = table.assign(sex=table.get("sex", ""))
    rows = table[KEY].assign(group="")
    if _by_count(table, by):
        counts = totals(table, source)
        halves = counts[KEY].assign(group=_halves(counts, seed))
        rows["group"] = rows[KEY].merge(halves, how="left")["group"].to_numpy()
    for column, place in stored_columns(by).items():
        is_frequency = set(table[column].str.upper()) == {"MOST", "LEAST"}  # `namesake names`
        rows[place] = table[column].str.upper() if is_frequency else table[column]
    return rows


def _group_columns(path: Path, table: pd.DataFrame, group: str | None) -> tuple[str, ...]:
    others = [column for column in table if column not in ("name", "sex", "count")]
    if not group:
        if "group" in others:
            return ("group",)
        reasons = {column: why_no_groups(column, table[column].tolist()) for column in others}
        if "count" in table and table.duplicated([each for each in KEY if each in table]).any():
            reasons |= {each: "dates the counts" for each in others if has_role(each, "year")}
        others = [column for column in others if not reasons[column]]
        for column in () if others else reasons:
            if not (is_personal(column) or ("count" in table and may_count(column))):
                logger.info("%r %s; only --group makes groups of it.", column, reasons[column])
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
    # A lone --group sex asks for nothing that is not done anyway.
    allowed = [*others, SEX] if SEX in table or len(wanted) == 1 else others
    for column in wanted:
        if column not in allowed:
            known = ", ".join(column for column in table if column not in ("name", "count"))
            cause = f"has no group column {column!r}; its other columns are: {known or 'none'}"
            raise InputError(path, cause)
    return tuple(dict.fromkeys(wanted))


def _by_count(table: pd.DataFrame, by: tuple[str, ...]) -> bool:
    return "count" in table and set(by) <= {SEX}


def _halves(table: pd.DataFrame, seed: int) -> pd.Series:
    """Label the commoner half of each sex's names MOST, and the rest LEAST."""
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
