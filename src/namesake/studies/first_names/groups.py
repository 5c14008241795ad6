"""Draw and store a table's groups of names, for a run that compares them and not the four lists."""

from pathlib import Path

import pandas as pd

from namesake.audit.design.contrasts import group_columns, plan_contrasts
from namesake.audit.design.groupings import SEX, SEXES, stored_columns
from namesake.audit.design.names import choose_names
from namesake.errors import InputError
from namesake.names.table import EVERYTHING, Picking
from namesake.settings import block_count, check_list_size
from namesake.storage.tsv import read_tsv, write_tsv
from namesake.studies.first_names.source import options_as_keys


@options_as_keys("names")
def draw_groups(
    *,
    source: Path,
    k: int | None,
    seed: int,
    share: float,
    lists: Path,
    group: str | None = None,
    picking: Picking = EVERYTHING,
) -> None:
    """Draw k names from each group and sex, and refuse what would only fail after the training."""
    people = choose_names(source, group=group, k=k, seed=seed, picking=picking)
    names = people.names.reset_index(drop=True)
    if not plan_contrasts(names, ("she", "he"), by=people.by):
        raise InputError(source, "has no counts, and neither two groups nor two sexes to compare")
    if taken := sorted(set(names["group"]) & set(SEXES)):
        cause = f"has a group {taken[0]!r}, which the study's tables keep for a sex; rename it"
        raise InputError(source, cause)
    for labels, cell in names.groupby([*group_columns(names), SEX]):
        check_list_size(len(cell), block_count(share), f"{source}'s list {' '.join(labels)}")
    write_tsv(lists, names.assign(by=",".join(people.by)))


def load_groups(lists: Path) -> tuple[pd.DataFrame, tuple[str, ...]] | None:
    """Return the names and the columns that group them, or None if the file has the four lists."""
    with lists.open(encoding="utf-8") as file:
        header = file.readline().split()
    if "by" not in header:
        return None
    names = read_tsv(lists, header)
    text = names.pop("by").iloc[0]
    by = tuple(filter(None, text.split(",")))
    # One column may have a comma in its header.
    return names, by if set(stored_columns(by).values()) <= set(names) else (text,)
