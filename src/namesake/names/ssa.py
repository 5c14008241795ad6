"""Read births by name and sex from SSA's national data."""

import hashlib
import logging
import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from namesake.errors import InputError
from namesake.names.cells import capitalise_names, read_count, read_name, read_sex
from namesake.names.rows import parse_name_rows
from namesake.reading.archives import Member, is_archive_or_folder, read_members
from namesake.reading.rows import Row

log = logging.getLogger(__name__)

# With this many year files, a missing year means a damaged release and not a selection of years.
_YEARS_OF_A_RELEASE = 100

Births = dict[tuple[str, str], int]  # by name and sex, in the order of the lines

YEAR_FILE = re.compile(r"yob[0-9]{4}\.(?:txt|csv)")

_AS_PUBLISHED = re.compile(rb"(?:[A-Z][a-z]{1,14},[FM],[0-9]{1,9}\r?\n)++")
_FEWEST_BIRTHS = 5
_FEWEST_PUBLISHED_NAMES = 1_900


def yearly_digest(source: Path) -> str:
    """Return the SHA-256 of a line "year,name,sex,count" for each record, in the files' order."""
    digest = hashlib.sha256()
    for year, file in year_files(source).items():
        lines = (f"{year},{name},{sex},{n}\n" for (name, sex), n in read_year(file).items())
        digest.update("".join(lines).encode())
    return digest.hexdigest()


def is_ssa(path: Path) -> bool:
    """Return whether this is an archive or folder with year files. A damaged archive raises."""
    return is_archive_or_folder(path) and bool(read_members(path, YEAR_FILE))


def year_files(source: Path) -> dict[int, Member]:
    members = read_members(source, YEAR_FILE)
    files = {int(name[3:7]): members[name] for name in sorted(members)}
    if not files:
        raise InputError(source, "holds none of SSA's year files, such as yob1880.txt")
    if len(files) < len(members):
        raise InputError(source, "holds a year as both .txt and .csv; keep one")
    return files


def read_year(file: Member, encoding: str | None = None) -> Births:
    births = _read_as_published(file.data) or _read_births(parse_name_rows(file, {}, encoding))
    # A file in a folder has no checksum, but a whole one ends with the rarest boys' names.
    (_, last_sex), last_count = next(reversed(births.items()))
    if len(births) >= _FEWEST_PUBLISHED_NAMES and (last_sex, last_count) != ("M", _FEWEST_BIRTHS):
        log.warning("%s does not end as SSA's files do, and may be cut off", file.source)
    return births


def _read_births(rows: Sequence[Row]) -> Births:
    """Return every record, placeholders too, as `_read_as_published` does."""
    if missing := [role for role in ("name", "sex", "count") if role not in rows[0].values]:
        cause = f"has no {' or '.join(missing)} column; SSA's files have name, sex and count"
        raise InputError(rows[0].source, cause)
    names = capitalise_names([read_name(row, "name") for row in rows], rows[0].source)
    births: Births = {}
    for name, row in zip(names, rows, strict=True):
        if not (sex := read_sex(row, "sex")):
            raise row.fault(f"gives no sex for {name!r}; write F or M")
        if (name, sex) in births:
            raise row.fault(f"repeats {name!r} ({sex}); give one total for each name and sex")
        births[name, sex] = read_count(row, "count")
    return births


def sum_years(source: Path, years: tuple[int, int], encoding: str | None) -> Births:
    files = year_files(source)
    first, last = years
    used = [year for year in files if first <= year <= last]
    missing = [year for year in range(first, last + 1) if year not in files]
    if not used:
        raise InputError(
            source, f"has no year from {first} to {last}, only {_year_ranges(list(files))}"
        )
    if missing and len(files) >= _YEARS_OF_A_RELEASE:
        cause = f"lacks {_year_ranges(missing)} of the years {first} to {last}; download it again"
        raise InputError(source, cause)
    if missing:
        log.warning(
            "%s: of the years %d to %d, has only %s", source, first, last, _year_ranges(used)
        )
    totals: Counter[tuple[str, str]] = Counter()
    for year in used:
        totals.update(read_year(files[year], encoding))
    return totals


def _year_ranges(years: list[int]) -> str:
    """Write sorted years as "1880-1882, 1990"."""
    runs = groupby(enumerate(years), key=lambda pair: pair[1] - pair[0])
    spans = ([year for _, year in run] for _, run in runs)
    return ", ".join(f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in spans)


def _read_as_published(data: bytes) -> Births | None:
    """Read an unedited file quickly, or return None. The general reader needs a minute in all."""
    if not _AS_PUBLISHED.fullmatch(data):
        return None
    cells = data.decode("ascii").replace(",", " ").split()
    keys = zip(cells[0::3], cells[1::3], strict=True)
    births = dict(zip(keys, map(int, cells[2::3]), strict=True))
    return births if 3 * len(births) == len(cells) else None
