"""Whether a run compares lists by frequency or a table's groups, which decides its jobs.

Snakemake's own environment asks this, and it has no pandas.
"""

import logging
from pathlib import Path

from namesake.errors import InputError, NamesakeError
from namesake.names.built_in import find_built_in
from namesake.names.cells import NAME_TABLE, is_count_header
from namesake.reading.tables import read_rows
from namesake.studies.first_names.settings import Names

logger = logging.getLogger(__name__)

NEEDS_COUNTS = "the most and the least frequent names, and this run compares groups of names"


def has_groups(names: Names) -> bool:
    path = Path(names.source).expanduser()
    is_table = names.source not in ("demo", "ssa")
    if is_table and (names.group or find_built_in(path) or _lacks_counts(path)):
        return True
    asked = {"group": names.group, "where": names.where, "k: null": names.k is None}
    if key := next(filter(asked.get, asked), None):
        remedy = "; set names.group to compare its groups" * is_table
        raise NamesakeError(
            f"names.{key} is for a table of groups, and {names.source} is read as counts of "
            f"births{remedy}"
        )
    return False


def _lacks_counts(path: Path) -> bool:
    try:
        rows = read_rows(path, NAME_TABLE)
    except InputError:  # SSA's forms are no such table, and the names job tells of a real fault
        return False
    except ImportError:
        logger.warning("Without pyarrow, %s is read as totals unless names.group is set.", path)
        return False
    return not any(map(is_count_header, {field for row in rows for field in row.values}))
