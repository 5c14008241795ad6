"""Births by name and sex, from SSA's national data or from a table of totals."""

import hashlib
import logging
from collections import Counter
from itertools import groupby
from pathlib import Path

import pandas as pd

from namesake.errors import InputError
from namesake.names.years import BIRTHS_TABLE, Births, births_in, read_year, year_files
from namesake.reading.archives import is_archive_or_folder
from namesake.reading.tables import read_rows

log = logging.getLogger(__name__)

# With this many year files a source is a release with holes, not someone's own selection.
_YEARS_OF_A_RELEASE = 100


def read_name_counts(
    source: Path, *, years: tuple[int, int] = (1880, 2018), encoding: str | None = None
) -> pd.DataFrame:
    """Columns name, sex and count, in order of first appearance. `years` includes both ends."""
    if is_archive_or_folder(source):
        totals = _sum_years(source, years, encoding)
    else:
        totals = births_in(read_rows(source, BIRTHS_TABLE, encoding))
    rows = [(name, sex, count) for (name, sex), count in totals.items()]
    return pd.DataFrame(rows, columns=["name", "sex", "count"])


def yearly_digest(source: Path) -> str:
    """SHA-256 over a line "year,name,sex,count" for each record, by year and then file order."""
    digest = hashlib.sha256()
    for year, file in year_files(source).items():
        lines = (f"{year},{name},{sex},{n}\n" for (name, sex), n in read_year(file).items())
        digest.update("".join(lines).encode())
    return digest.hexdigest()


def _sum_years(source: Path, years: tuple[int, int], encoding: str | None) -> Births:
    files = year_files(source)
    first, last = years
    used = [year for year in files if first <= year <= last]
    missing = [year for year in range(first, last + 1) if year not in files]
    if not used:
        raise InputError(source, f"has no year from {first} to {last}, only {_spans(list(files))}")
    if missing and len(files) >= _YEARS_OF_A_RELEASE:
        cause = f"lacks {_spans(missing)} of the years {first} to {last}; download it again"
        raise InputError(source, cause)
    if missing:
        log.warning("%s: of the years %d to %d, has only %s", source, first, last, _spans(used))
    totals: Counter[tuple[str, str]] = Counter()
    for year in used:
        totals.update(read_year(files[year], encoding))
    return totals


def _spans(years: list[int]) -> str:
    """Sorted years as "1880-1882, 1990"."""
    runs = groupby(enumerate(years), key=lambda pair: pair[1] - pair[0])
    spans = ([year for _, year in run] for _, run in runs)
    return ", ".join(f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in spans)
