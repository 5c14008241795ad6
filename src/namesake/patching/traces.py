"""Both unpatched runs of a pair, and what their gradients say of every single patch."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from namesake.errors import NamesakeError
from namesake.patching.mediators import Mediator
from namesake.patching.responses import log_response
from namesake.patching.runs import Pair

Place = tuple[str, int]  # a site and a layer


@dataclass(frozen=True)
class Trace:
    """Tensors are [run, row, unit, ...]. A place's first state is the one that patches replace."""

    pair: Pair
    scores: Tensor  # [run, option]
    states: Mapping[Place, tuple[Tensor, ...]]
    gradients: Mapping[Place, Tensor]  # of log y

    @cached_property
    def log_y(self) -> np.ndarray:
        return log_response(self.pair.response, self.scores).cpu().numpy()

    def estimate(self, mediator: Mediator, into: int) -> np.ndarray:
        """To first order, log y with each unit of the mediator's site patched on its own."""
        place = (mediator.site, mediator.layer)
        if place not in self.gradients:
            raise NamesakeError(f"this model's {mediator.site} site cannot be patched")
        value = self.states[place][0]
        rows = torch.from_numpy(self.pair.patched_rows(mediator)).to(value.device)
        terms = (self.gradients[place][into] * (value[1 - into] - value[into]))[rows]
        change = terms.transpose(0, 1).flatten(1).double().sum(dim=1)
        return self.log_y[into] + change.cpu().numpy()
