"""Turn a batch of patches into masks over rows and units, and apply them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from namesake.patching.forward.traces import Place
from namesake.patching.mediators import Patch, Shape
from namesake.patching.pairs.runs import Pair


class Edit(NamedTuple):
    units: Tensor  # [patch, unit]
    rows: Tensor  # [row]
    whole: bool  # it replaces whole states, so a row is present if it is in the other input
    moves: bool  # it moves every token to its position in the other input


def compile_edits(
    pair: Pair, patches: Sequence[Patch], shape: Shape, device: torch.device
) -> dict[Place, list[Edit]]:
    masks: dict[tuple[Place, str, bool, bool], tuple[np.ndarray, np.ndarray]] = {}
    for index, patch in enumerate(patches):
        for mediator in patch:
            place: Place = mediator.site, mediator.layer
            key = place, mediator.span, mediator.is_whole_state, mediator.moves_tokens
            if key not in masks:
                units = np.zeros((len(patches), shape.units(mediator.site)), dtype=bool)
                masks[key] = units, pair.patched_rows(mediator)
            chosen = mediator.unit_list
            masks[key][0][index, slice(None) if chosen is None else chosen] = True
    edits = defaultdict(list)
    for (place, _, *ways), (units, rows) in masks.items():
        edits[place].append(
            Edit(torch.from_numpy(units).to(device), torch.from_numpy(rows).to(device), *ways)
        )
    return dict(edits)


def apply_edits(edits: Sequence[Edit], value: Tensor, donor: Tensor, rows: Tensor) -> Tensor:
    """Return `value`, shaped [patch, row, unit, ...], with the masked parts taken from `donor`."""
    for edit in edits:
        mask = edit.units[: len(value), None, :] & edit.rows[rows][None, :, None]
        value = torch.where(mask if value.ndim == 3 else mask[..., None], donor, value)
    return value
