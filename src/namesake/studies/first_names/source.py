"""Decide whether a run compares frequent with rare names, or the groups of a table.

The answer decides which jobs there are, so this runs in Snakemake's environment, without pandas.
"""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from namesake.errors import InputError, NamesakeError
from namesake.names.built_in import find_built_in
from namesake.names.rows import read_name_rows
from namesake.studies.first_names.settings import Names

logger = logging.getLogger(__name__)

NEEDS_COUNTS = "the most and the least frequent names, and this run compares groups of names"


def has_groups(names: Names) -> bool:
    path = Path(names.source).expanduser()
    is_table = names.source not in ("demo", "ssa")
    if is_table and (names.group or find_built_in(path) or _lacks_counts(path, names)):
        return True
    asked = {"group": names.group, "k: null": names.k is None}
    if key := next(filter(asked.get, asked), None):
        remedy = "; set names.group to compare its groups" if is_table else ""
        raise NamesakeError(
            f"names.{key} is for a table of groups, and {names.source} is read as counts of "
            f"births{remedy}"
        )
    return False


def _lacks_counts(path: Path, names: Names) -> bool:
    try:
        return "count" not in read_name_rows(path, names.field)[0].values
    except InputError:  # SSA's files are not such a table; the names job reports real faults
        return False
    except ImportError as error:
        logger.warning(
            "Without %s, %s is read as counts unless names.group is set.", error.name, path
        )
        return False


@contextmanager
def options_as_keys(section: str) -> Iterator[None]:
    """Add the matching config keys to an error that names command-line options."""
    try:
        yield
    except InputError as error:
        if not (options := dict.fromkeys(re.findall(r"--(field|where|group|years)\b", str(error)))):
            raise
        keys = [f"--{each} is {section}.{each}" for each in options]
        example = ", as in field: {ROLE: SOURCE}" if "field" in options else ""
        raise NamesakeError(f"{error}. In a config, {' and '.join(keys)}{example}") from error
