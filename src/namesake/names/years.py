"""The year files of SSA's national data: yob1880.txt and so on, with lines like Mary,F,7065."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from namesake.errors import InputError
from namesake.names.case import with_usual_case
from namesake.names.cells import count_in, find_columns, is_name_header, name_in, sex_in
from namesake.reading.archives import Member, is_archive_or_folder, read_members
from namesake.reading.delimited import Layout
from namesake.reading.rows import Row
from namesake.reading.tables import parse_rows

log = logging.getLogger(__name__)

Births = dict[tuple[str, str], int]  # by name and sex, in the order of the lines

YEAR_FILE = re.compile(r"yob[0-9]{4}\.(?:txt|csv)")
BIRTHS_TABLE = Layout(
    lambda cells: len(cells) > 1 and is_name_header(cells) and not any(map(str.isdigit, cells)),
    "name, sex and count",
    implied_header=("name", "sex", "count"),
)

_AS_PUBLISHED = re.compile(rb"(?:[A-Z][a-z]{1,14},[FM],[0-9]{1,9}\r?\n)++")
_FEWEST_BIRTHS = 5
_FEWEST_PUBLISHED_NAMES = 1_900


def is_ssa(path: Path) -> bool:
    """Whether this is an archive or folder with year files. A damaged archive raises."""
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
    births = _as_published(file.data) or births_in(
        parse_rows(file.data, file.source, BIRTHS_TABLE, encoding)
    )
    # A file in a folder has no checksum, but a whole one ends with the rarest boys' names.
    (_, last_sex), last_count = next(reversed(births.items()))
    if len(births) >= _FEWEST_PUBLISHED_NAMES and (last_sex, last_count) != ("M", _FEWEST_BIRTHS):
        log.warning("%s does not end as SSA's files do, and may be cut off", file.source)
    return births


def births_in(rows: Sequence[Row]) -> Births:
    columns = find_columns(rows[0], list(rows[0].values))
    if missing := [role for role in ("sex", "count") if role not in columns]:
        cause = f"has no {' or '.join(missing)} column; name lists need name, sex and count"
        raise InputError(rows[0].source, cause)
    names = with_usual_case([name_in(row, columns["name"]) for row in rows], rows[0].source)
    births: Births = {}
    for name, row in zip(names, rows, strict=True):
        if not (sex := sex_in(row, columns["sex"])):
            raise row.fault(f"gives no sex for {name!r}; write F or M")
        if (name, sex) in births:
            raise row.fault(f"repeats {name!r} ({sex}); give one total for each name and sex")
        births[name, sex] = count_in(row, columns["count"])
    return births


def _as_published(data: bytes) -> Births | None:
    """A short cut for untouched files: the general reader would take a minute over all years."""
    if not _AS_PUBLISHED.fullmatch(data):
        return None
    cells = data.decode("ascii").replace(",", " ").split()
    keys = zip(cells[0::3], cells[1::3], strict=True)
    births = dict(zip(keys, map(int, cells[2::3]), strict=True))
    return births if 3 * len(births) == len(cells) else None
