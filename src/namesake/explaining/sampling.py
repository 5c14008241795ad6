"""Draw pairs from an audit's design: one template, with a name from each of two groups.

They come in two halves that share no surname and no case, so that one can check the other.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, product, zip_longest
from typing import NamedTuple

import numpy as np
import pandas as pd

from namesake.audit.design.contrasts import OWN, Contrast
from namesake.audit.design.design import PRONOUNS_OF, Design
from namesake.audit.outcomes import Grid
from namesake.seeding import derive_seed, shuffled
from namesake.templates.template import Pronouns

Couple = tuple[int, int]  # rows of the names: the second group's, then the first's
_FEWEST_TO_SPLIT = 4  # distinct surnames, say, in each group, so that each half gets several


class Draw(NamedTuple):
    half: int
    template: int
    couple: Couple
    pronouns: tuple[Pronouns, Pronouns]


def draw_pairs(grid: Grid, contrast: Contrast) -> Iterator[Draw]:
    """Yield every pair once, so that the first n are spread evenly over names and templates."""
    design, parts = grid.design, []
    has_number = np.isfinite(grid.numbers_under(contrast.pronouns)).any(axis=(0, 2))
    template_half = _halves(design, design.cases, design.template_block, has_number)
    name_half = _name_halves(design, contrast)
    for block, half in product(range(design.blocks), (0, 1)):
        is_own = has_number & (design.template_block == block) & (template_half == half)
        own = np.flatnonzero(is_own).tolist()
        templates = shuffled(own, lambda index: design.templates[index].id, design.seed, "explain")
        couples = _couples(design, contrast, (design.name_block == block) & (name_half == half))
        parts.append(_crossed(grid, contrast, half, templates, couples))
    return (draw for draw in chain.from_iterable(zip_longest(*parts)) if draw is not None)


def _name_halves(design: Design, contrast: Contrast) -> np.ndarray:
    """Return each name's half. Names with the same surname, or other shared part, stay together."""
    sides = contrast.first, contrast.second
    whole = np.array(design.names["name"])
    parts = [np.where(part == "", whole, part) for part in np.array(design.name_parts).T]
    usable = [p for p in parts if min(len(set(p[side])) for side in sides) >= _FEWEST_TO_SPLIT]
    keys = min([whole, *usable], key=lambda part: len(set(part[sides[0] | sides[1]])))
    return _halves(design, keys.tolist(), design.name_block, sides[0] | sides[1], contrast)


def _halves(
    design: Design,
    keys: Sequence[str],
    blocks: np.ndarray,
    used: np.ndarray,
    contrast: Contrast | None = None,
) -> np.ndarray:
    """Give all the units with one key the same half, and keep the halves as even as that allows."""
    places = np.flatnonzero(used)
    members = pd.Series(places).groupby(np.array(keys)[places]).agg(list)
    if design.blocks > 1 and len(members) == len(places):  # blocks then share nothing already
        return blocks % 2
    columns = [blocks, contrast.strata, contrast.first] if contrast else [blocks]
    kinds = pd.MultiIndex.from_arrays(columns).factorize()[0]
    halves, lead = np.zeros_like(blocks), np.zeros(kinds.max() + 1)
    for key in shuffled(list(members.index), str, design.seed, "explain"):
        counts = np.bincount(kinds[members[key]], minlength=len(lead))
        halves[members[key]] = half = int(lead @ counts > 0)
        lead += -counts if half else counts
    return halves


def _couples(design: Design, contrast: Contrast, among: np.ndarray) -> list[Couple]:
    """Match each name with at most one of the other group that is alike in the other columns."""
    names, couples = design.names["name"], list[Couple]()
    for stratum in np.unique(contrast.strata):
        alike = (contrast.strata == stratum) & among
        rows = (np.flatnonzero(side & alike).tolist() for side in (contrast.second, contrast.first))
        drawn = [shuffled(each, names.__getitem__, design.seed, "explain") for each in rows]
        couples += zip(*drawn, strict=False)
    return couples


def _crossed(
    grid: Grid, contrast: Contrast, half: int, templates: list[int], couples: list[Couple]
) -> Iterator[Draw]:
    """Yield each template with each couple, moving on in both lists at every step."""
    design, period = grid.design, math.lcm(len(templates), len(couples))
    for n in range(len(templates) * len(couples)):
        index, couple = templates[(n + n // period) % len(templates)], couples[n % len(couples)]
        shared = contrast.pronouns[
            derive_seed(design.seed, index, *couple) % len(contrast.pronouns)
        ]
        sexes = design.names["sex"][list(couple)]
        one, other = (PRONOUNS_OF.get(sex, "he") if shared == OWN else shared for sex in sexes)
        # The audit skips a name where another character in the template already has it.
        if all(
            np.isfinite(grid.numbers[p][index, row])
            for p, row in zip((one, other), couple, strict=True)
        ):
            yield Draw(half, index, couple, (one, other))  # type: ignore[arg-type]
