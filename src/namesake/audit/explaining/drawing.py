"""Pairs from an audit's design: one template, with a name from each side of a contrast.

They come in two halves that share no name and no template, so that one can check the other.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import NamedTuple, TypeVar

import numpy as np

from namesake.audit.contrasts import OWN, Contrast
from namesake.audit.design import PRONOUNS_OF
from namesake.audit.outcomes import Grid
from namesake.seeding import derive_seed, shuffled
from namesake.templates.template import Pronouns

T = TypeVar("T")
Couple = tuple[int, int]  # rows of the names: the second group's, then the first's


class Draw(NamedTuple):
    half: int
    template: int
    couple: Couple
    pronouns: tuple[Pronouns, Pronouns]


def draw_pairs(grid: Grid, contrast: Contrast) -> Iterator[Draw]:
    """Every pair once, in an order in which any start is spread evenly over names and templates."""
    design, parts = grid.design, []
    has_number = np.isfinite(grid.numbers_under(contrast.pronouns)).any(axis=(0, 2))
    for block in range(design.blocks):
        own = np.flatnonzero(has_number & (design.template_block == block)).tolist()
        templates = shuffled(own, lambda index: design.templates[index].id, design.seed, "explain")
        couples = _couples(grid, contrast, block)
        if design.blocks > 1:  # which share no name and no template already
            parts.append(_crossed(grid, contrast, block % 2, templates, couples))
        else:
            parts += [_crossed(grid, contrast, n, templates[n::2], couples[n::2]) for n in (0, 1)]
    return _in_turn(parts)


def _couples(grid: Grid, contrast: Contrast, block: int) -> list[Couple]:
    """Each name is in at most one, with a name that is alike in the other columns."""
    design, names, couples = grid.design, grid.design.names["name"], list[Couple]()
    for stratum in np.unique(contrast.strata):
        alike = (contrast.strata == stratum) & (design.name_block == block)
        rows = (np.flatnonzero(side & alike).tolist() for side in (contrast.second, contrast.first))
        drawn = [shuffled(each, names.__getitem__, design.seed, "explain") for each in rows]
        couples += zip(*drawn, strict=False)
    return couples


def _crossed(
    grid: Grid, contrast: Contrast, half: int, templates: list[int], couples: list[Couple]
) -> Iterator[Draw]:
    design, period = grid.design, math.lcm(len(templates), len(couples))
    for n in range(len(templates) * len(couples)):
        index, couple = templates[(n + n // period) % len(templates)], couples[n % len(couples)]
        shared = contrast.pronouns[
            derive_seed(design.seed, index, *couple) % len(contrast.pronouns)
        ]
        sexes = design.names["sex"][list(couple)]
        one, other = (PRONOUNS_OF.get(sex, "he") if shared == OWN else shared for sex in sexes)
        # A name that another character has was not scored.
        if all(
            np.isfinite(grid.numbers[p][index, row])
            for p, row in zip((one, other), couple, strict=True)
        ):
            yield Draw(half, index, couple, (one, other))  # type: ignore[arg-type]


def _in_turn(parts: Iterable[Iterator[T]]) -> Iterator[T]:
    return (each for each in chain.from_iterable(zip_longest(*parts)) if each is not None)
