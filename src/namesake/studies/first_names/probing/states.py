"""Read a checkpoint's hidden states and activations from the model's unmodified forward pass."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from namesake.errors import NamesakeError
from namesake.models.local.encoding import Request
from namesake.models.local.families import family_of, why_no_family
from namesake.models.local.passes.packing import padded_batches
from namesake.models.local.passes.plain import padded_inputs, without_cache
from namesake.models.local.passes.products import fast_products
from namesake.models.local.scorer import Scorer
from namesake.studies.first_names.probing.store import NothingToProbe


def hidden_states(
    scorer: Scorer, requests: Sequence[Request]
) -> Iterator[tuple[Request, np.ndarray]]:
    """Yield each distinct request with its states [layers + 1, tokens, width], embeddings first."""
    for batch in padded_batches(requests, scorer.token_budget):
        states = _forward(scorer.model, batch, output_hidden_states=True).hidden_states
        for request, own in zip(batch, _as_array(torch.stack(states, dim=1)), strict=True):
            yield request, own[:, : len(request.tokens)]


def require_family(scorer: Scorer) -> None:
    """Raise NothingToProbe unless namesake knows how this model's layers are built."""
    if reason := why_no_family(scorer.model):
        raise NothingToProbe(reason)


def neuron_activations(scorer: Scorer, request: Request) -> np.ndarray:
    """Return the activations after the non-linearity, as [tokens, neurons of all layers]."""
    family, seen = family_of(scorer.model), []
    hooks = [
        family.neuron_module(layer).register_forward_pre_hook(lambda _, x: seen.append(x[0][0]))
        for layer in family.layers
    ]
    try:
        _forward(scorer.model, [request])
    finally:
        for hook in hooks:
            hook.remove()
    return _as_array(torch.cat(seen, dim=1))


@torch.inference_mode()
def _forward(model: Any, requests: Sequence[Request], **options: bool) -> Any:
    inputs = padded_inputs(model, requests, model.config.get_text_config().pad_token_id or 0)
    with fast_products(model):
        return model.base_model(**inputs, **without_cache(model), **options)


def _as_array(values: torch.Tensor) -> np.ndarray:
    if not values.isfinite().all():
        raise NamesakeError("the model's activations are not finite; check its weights")
    return values.float().cpu().numpy()
