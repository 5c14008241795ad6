"""The four base lists: the most and the least frequent names of each sex."""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import pandas as pd

from namesake.errors import InputError, NamesakeError
from namesake.names.non_names import is_left_out
from namesake.storage.tsv import read_tsv

log = logging.getLogger(__name__)

COLUMNS = ["list", "name", "sex", "count"]


def build_name_lists(
    counts: pd.DataFrame,
    *,
    k: int = 200,
    ties: Literal["random", "first_seen"] = "random",
    seed: int = 0,
    sexes: Sequence[str] = ("F", "M"),
) -> pd.DataFrame:
    """Return k rows each for most F, most M, least F and least M, with the most extreme first."""
    if k < 1:
        raise NamesakeError(f"k, the number of names in a list, must be 1 or more, not {k}")
    if ties not in ("random", "first_seen"):
        raise NamesakeError(f"ties must be random or first_seen, not {ties!r}")
    if counts.duplicated(["name", "sex"]).any():
        raise NamesakeError("the counts must have one row for each name and sex")
    if sexless := "" not in sexes and int((counts["sex"] == "").sum()):
        log.warning("%d names are neither F nor M, and join no list", sexless)
    most, least = [], []
    for sex in sexes:
        own = counts[counts["sex"] == sex]
        pairs = zip(own["name"].tolist(), own["count"].tolist(), strict=True)
        names = [(name, count) for name, count in pairs if not is_left_out(name)]
        if len(names) < 2 * k:
            raise NamesakeError(
                f"lists of {k} most and {k} least frequent names need {2 * k} names"
                f"{sex and ' of sex '}{sex}, and there are {len(names)} without placeholders; "
                "lower k or give more names"
            )
        if ties == "random":
            names.sort(key=lambda pair: _random_rank(seed, sex, pair[0]))
        frequent, rare = _most_and_least(names, k)
        most += [("most", name, sex, count) for name, count in frequent]
        least += [("least", name, sex, count) for name, count in rare]
    return pd.DataFrame(most + least, columns=COLUMNS)


def sexes_in(counts: pd.DataFrame) -> list[str]:
    """Return the sexes that get their own lists. If no name has a sex, all are ranked together."""
    return [sex for sex in "FM" if (counts["sex"] == sex).any()] or [""]


def format_name_lists(lists: pd.DataFrame) -> str:
    return str(lists[COLUMNS].to_csv(sep="\t", index=False, lineterminator="\n"))


def load_name_lists(path: Path) -> pd.DataFrame:
    with path.open(encoding="utf-8") as file:
        header = file.readline().split()
    if missing := [column for column in COLUMNS if column not in header]:
        raise InputError(path, f"is not a file of name lists: it lacks {', '.join(missing)}")
    lists = read_tsv(path, [column for column in header if column != "count"])
    if not lists["list"].isin(["most", "least"]).all() or (lists["sex"] == "").any():
        raise InputError(path, "every row needs a list (most or least) and a sex (F or M)")
    return lists[COLUMNS]


def population(counts: pd.DataFrame) -> pd.DataFrame:
    """Return each name with its commoner sex and its births under both sexes.

    Five boys were called Concetta, and that does not make it a rare name or a man's.
    """
    ordered = counts.sort_values(["name", "count", "sex"], ascending=[True, False, True])
    names = ordered.groupby("name", sort=False).agg(sex=("sex", "first"), births=("count", "sum"))
    return names[~names.index.map(is_left_out).astype(bool)].reset_index()


def lists_as_groups(lists: pd.DataFrame) -> pd.DataFrame:
    return lists.assign(group=lists["list"].str.upper())


def _random_rank(seed: int, sex: str, name: str) -> bytes:
    """Return a name's place in the seeded draw, which no library or row order can change."""
    return hashlib.sha256(f"{seed}:{sex}:{name}".encode()).digest()


def _most_and_least(
    names: list[tuple[str, int]], k: int
) -> tuple[list[tuple[str, int]], list[tuple[str, int]]]:
    """Take from the two ends in turn, so that a tie across the middle puts no name in both."""
    falling = iter(sorted(names, key=lambda pair: -pair[1]))
    rising = iter(sorted(names, key=lambda pair: pair[1]))
    frequent: list[tuple[str, int]] = []
    rare: list[tuple[str, int]] = []
    taken = set()
    for _ in range(k):
        for order, chosen in ((falling, frequent), (rising, rare)):
            chosen.append(next(pair for pair in order if pair not in taken))
            taken.add(chosen[-1])
    return frequent, rare
