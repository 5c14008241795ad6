"""The record of a pair's two unpatched runs, and the response y that a run gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from namesake.errors import NamesakeError
from namesake.models.local.families import Family
from namesake.models.local.passes.packed import log_probabilities
from namesake.patching.mediators import Mediator
from namesake.patching.pairs.runs import Pair, Response

Reading = tuple[Response, Tensor]  # with the last states of its rows, [runs, rows, width]
Place = tuple[str, int]  # a site and a layer


def log_response(response: Response, scores: Tensor) -> Tensor:
    if response.measure:
        return response.measure(scores)
    above, below = scores[:, list(response.numerator)], scores[:, list(response.denominator)]
    return above.logsumexp(dim=1) - below.logsumexp(dim=1)


def option_scores(family: Family, readings: Sequence[Reading], absolute: bool) -> list[Tensor]:
    """Return [runs, options] for each reading. Unless `absolute`, a run's may share an offset."""
    if all(response.kind == "tokens" for response, _ in readings):
        if absolute or any(len(response.rows) > 1 for response, _ in readings):
            return _token_scores(family, readings)
        return [_token_logits(family, *reading) for reading in readings]
    return [_head_scores(family, *reading) for reading in readings]


@dataclass(frozen=True)
class Trace:
    """Both runs of a pair. Tensors are [run, row, unit, ...]; patches edit a place's first."""

    pair: Pair
    scores: Tensor  # [run, option]
    states: Mapping[Place, tuple[Tensor, ...]]
    gradients: Mapping[Place, Tensor]  # of log y

    @cached_property
    def log_y(self) -> np.ndarray:
        return log_response(self.pair.response, self.scores).cpu().numpy()

    def estimate(self, mediator: Mediator, into: int) -> np.ndarray:
        """Estimate log y to first order, with each unit of the mediator's site patched alone."""
        place = (mediator.site, mediator.layer)
        if place not in self.gradients:
            raise NamesakeError(f"this model's {mediator.site} site cannot be patched")
        value = self.states[place][0]
        rows = torch.from_numpy(self.pair.patched_rows(mediator)).to(value.device)
        terms = (self.gradients[place][into] * (value[1 - into] - value[into]))[rows]
        change = terms.transpose(0, 1).flatten(1).double().sum(dim=1)
        return self.log_y[into] + change.cpu().numpy()


def _head_scores(family: Family, response: Response, hidden: Tensor) -> Tensor:
    if response.kind == "labels":
        return family.label_logits(hidden[:, 0]).double()
    scores = family.choice_scores(family.final(hidden.flatten(0, 1))).view(hidden.shape[:2])
    return scores[:, [response.rows.index(row) for (row,) in response.reads]].double()


def _token_logits(family: Family, response: Response, hidden: Tensor) -> Tensor:
    """Return only the options' logits, since the softmax cancels in a ratio at one position."""
    head, tokens = family.model.get_output_embeddings(), [token for (token,) in response.targets]
    logits = family.before_vocabulary(hidden[:, 0]).double() @ head.weight[tokens].double().T
    return logits if head.bias is None else logits + head.bias[tokens]


def _token_scores(family: Family, readings: Sequence[Reading]) -> list[Tensor]:
    """Return log-probabilities for all readings at once, so the vocabulary is read only once."""
    rows, targets, start = [], [], 0
    for response, hidden in readings:
        runs, count = hidden.shape[:2]
        places = [response.rows.index(row) for option in response.reads for row in option]
        rows.append(start + count * torch.arange(runs)[:, None] + torch.tensor(places))
        targets += [token for option in response.targets for token in option] * runs
        start += runs * count
    final = family.before_vocabulary(torch.cat([hidden.flatten(0, 1) for _, hidden in readings]))
    flat_rows = torch.cat([each.flatten() for each in rows]).to(final.device)
    values = log_probabilities(family, final, flat_rows, flat_rows.new_tensor(targets)).double()
    scores = []
    for (response, _), own, part in zip(
        readings, rows, values.split([each.numel() for each in rows]), strict=True
    ):
        options = part.view(own.shape).split([len(option) for option in response.targets], dim=1)
        reduce = torch.mean if response.per_token else torch.sum
        scores.append(torch.stack([reduce(option, dim=1) for option in options], dim=1))
    return scores
