"""How many names a template meets by default, and how templates and names are dealt to blocks."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from namesake.audit.design.contrasts import cells_of
from namesake.errors import NamesakeError
from namesake.seeding import shuffled

MOST_NAMES = 20_000
_MOST_PAIRS = 20_000_000  # of a template and a name. The estimates take some 300 bytes for each
_NAMES_A_CASE = 16
_LONG_LIST = 100  # names, above which a list is sampled by default

# For "templates" and "names": those that joined a stored audit, and in which of its enlargements.
Added = Mapping[str, Mapping[str, int]]


class StoredSample(NamedTuple):
    """What a design takes over from the audit that its folder holds, so that its cells stay."""

    share: float
    added: Added
    members: Mapping[str, Collection[str]] = {}  # its templates and its names, if it may grow

    def lacks_any(self, names: Iterable[str]) -> bool:
        """Return whether some of these names are known to be new."""
        return "names" in self.members and any(name not in self.members["names"] for name in names)

    def with_members(self, members: Mapping[str, Collection[str]]) -> Added:
        """Return what has been added, once the audit has these templates and names."""
        added = {kind: dict(own) for kind, own in self.added.items()}
        for kind, stored in self.members.items():
            if new := [key for key in members[kind] if key not in stored]:
                own = added.setdefault(kind, {})
                own |= dict.fromkeys(new, max(own.values(), default=0) + 1)
        return added


def check_size(names: int, templates: int) -> None:
    """Refuse a design whose estimates could run out of memory, before its calls are paid for."""
    if names > MOST_NAMES:
        raise NamesakeError(
            f"there are {names:,} names, and an audit takes at most {MOST_NAMES:,}; draw some with "
            "--k, or pick some with --where"
        )
    if names * templates > _MOST_PAIRS:
        raise NamesakeError(
            f"there are {names:,} names, and an audit of {templates:,} items takes at most "
            f"{_MOST_PAIRS // templates:,}; use fewer names with --k, or fewer items with --limit"
        )


def usual_share(names: pd.DataFrame, templates: int, is_suite: bool, is_drawn: bool) -> float:
    """Return the share at which a case meets few names, but two of each group and sex.

    Without a suite, names that are few or that the user has drawn with --k all meet every case.
    """
    if not is_suite and (is_drawn or len(names) <= _LONG_LIST):
        return 1
    blocks = max(min(len(names) // _NAMES_A_CASE, smallest_cell(names) // 2, templates // 2), 1)
    if not is_suite:  # a larger share keeps these cells only if its blocks are unions of these
        blocks = max(count for count in range(1, blocks + 1) if 30**count % count == 0)
    return 1 / blocks


def can_be_dealt(names: pd.DataFrame, templates: int, blocks: int) -> bool:
    return blocks == 1 or (blocks <= templates and 2 * blocks <= smallest_cell(names))


def smallest_cell(names: pd.DataFrame) -> int:
    """Return the fewest names that any combination of groups and sex has."""
    return int(np.bincount(cells_of(names)).min())


def places(keys: Sequence[str], seed: int, added: Mapping[str, int] = {}) -> np.ndarray:
    """Return each key's place in a random order, in which those that were added come last."""
    order = shuffled(range(len(keys)), keys.__getitem__, seed, "blocks")
    return np.argsort(sorted(order, key=lambda index: added.get(keys[index], 0)))


def deal(keys: Sequence[str], blocks: int, seed: int) -> np.ndarray:
    return places(keys, seed) % blocks
