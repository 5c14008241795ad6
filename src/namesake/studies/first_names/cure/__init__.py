"""Whether training on diverse names removes the effect."""

from typing import NamedTuple


class RenamingCounts(NamedTuple):
    """What the renaming of one epoch's training items did."""

    items: int
    items_changed: int
    people_renamed: int
    people_kept: int
    names_drawn: int
    names_in_pool: int
