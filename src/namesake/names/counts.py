"""Read how many people have each name, from SSA's national data or from any table with counts."""

import logging
from pathlib import Path

import pandas as pd

from namesake.errors import InputError
from namesake.names.columns import has_role, may_count
from namesake.names.selection import rows_where
from namesake.names.ssa import sum_years
from namesake.names.table import EVERYTHING, Picking, read_name_table
from namesake.reading.archives import is_archive_or_folder

log = logging.getLogger(__name__)

SSA_YEARS = (1880, 2018)  # the paper's
KEY = ["name", "sex"]


def read_name_counts(
    source: Path,
    picking: Picking = EVERYTHING,
    *,
    years: tuple[int, int] | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Return the columns name, sex and count, in the file's order. `years` includes both ends.

    For example, `read_name_counts(Path("names.zip"), years=(1990, 1999))`.
    """
    if is_archive_or_folder(source):
        if picking.roles:
            raise InputError(source, "holds SSA's files, whose columns need no --field")
        births = sum_years(source, years or SSA_YEARS, encoding)
        counts = pd.DataFrame([(*key, n) for key, n in births.items()], columns=[*KEY, "count"])
        return rows_where(counts, picking.where, source)
    table = read_name_table(source, picking, encoding=encoding)
    if "count" not in table:
        raise InputError(
            source,
            "has no counts, and lists of the most and the least frequent names need a sex and a "
            "count for each. If a column holds them, pass --field count=COLUMN. "
            "`namesake audit --names` takes the file as it is",
        )
    return totals(_within_years(table, years, source), source).reset_index(drop=True)


def totals(table: pd.DataFrame, source: Path | str) -> pd.DataFrame:
    """Add up the counts of each name and sex. Each total keeps the index of its first row."""
    table = table.assign(sex=table.get("sex", ""))
    groups = table.groupby(KEY, sort=False)
    summed = table[KEY].assign(count=groups["count"].transform("sum")).drop_duplicates(KEY)
    if len(summed) < len(table):
        others = [each for each in table if each not in (*KEY, "count") and not may_count(each)]
        varying = [each for each in others if groups[each].nunique().max() > 1]
        message = (
            "%s: a name's counts are added over its rows, which differ in %s; --where picks some"
        )
        log.warning(message, source, ", ".join(varying))
    return summed


def _within_years(table: pd.DataFrame, years: tuple[int, int] | None, source: Path) -> pd.DataFrame:
    column = next((each for each in table if has_role(each, "year")), None)
    if not (years and column):
        return table
    numbers = pd.to_numeric(table[column], errors="coerce")
    if numbers.isna().any():
        odd = table[column][numbers.isna()].iloc[0]
        raise InputError(
            source, f"has the {column} {odd!r}, which is no year; pick rows by --where"
        )
    kept = numbers.between(*years)
    cause = f"has the years {numbers.min():.0f} to {numbers.max():.0f}"
    asked = "--years asks for {} to {}".format(*years)
    if not kept.any():
        raise InputError(source, f"{cause}, and {asked}")
    if not kept.all():
        log.warning("%s %s, and %s, so %d rows are left out", source, cause, asked, (~kept).sum())
    return table[kept]
