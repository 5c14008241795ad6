"""Check that a fast pass gives the same numbers as the model's own forward pass."""

from typing import Any

import numpy as np
import torch

from namesake.errors import NamesakeError
from namesake.models.local.encoding import Request
from namesake.models.local.passes.plain import input_device

# Far above float32 rounding, and far below what a wrongly wired layer gives.
_TOLERANCE = 5e-3
_SMALLEST_SCALE = 8  # a head's one output may be near zero, while the terms that it sums are not
_ONE_INPUT = 3  # times the tolerance, since one input's error is noisier than a mean of several
# A pass is chosen on short texts, so it is checked again whenever inputs grow by this factor.
CHECK_AGAIN = 1.5


def rounding_limit(model: Any, request: Request, score: float, mixed: bool = False) -> float:
    """Return how far apart rounding alone may put two right passes. It grows with the logits."""
    rounding, dtype = 0.0, torch.bfloat16 if mixed else model.dtype
    if dtype.itemsize < 4:
        scale = max(_largest_logit(model, request) if request.targets else 0, _SMALLEST_SCALE)
        rounding = 2 * torch.finfo(dtype).eps * scale * max(len(request.targets), 1) ** 0.5
    return _TOLERANCE + 1e-4 * abs(score) + rounding


def differs(model: Any, request: Request, fast: np.ndarray, plain: np.ndarray, mixed: bool) -> bool:
    """Return whether two passes' numbers for one input differ by more than rounding explains."""
    limit = rounding_limit(model, request, np.abs(plain).max(), mixed)
    return bool(np.abs(fast - plain).max() > _ONE_INPUT * limit)


def check_against_plain(
    model: Any, request: Request, fast: np.ndarray, plain: np.ndarray, mixed: bool = False
) -> None:
    """Raise if the two passes' numbers for one input differ by more than rounding explains."""
    if differs(model, request, fast, plain, mixed):
        raise NamesakeError(
            f"an input of {len(request.tokens):,} tokens gives {fast.round(4)} on the fast "
            f"path, and {plain.round(4)} by the model's own forward pass, so this "
            f"{model.config.model_type} variant is not supported in "
            f"{str(model.dtype).removeprefix('torch.')}"
        )


@torch.inference_mode()
def _largest_logit(model: Any, request: Request) -> float:
    tokens = torch.tensor([request.tokens[-16:]], device=input_device(model))
    begun = {"decoder_input_ids": tokens} if model.config.is_encoder_decoder else {}
    return model(input_ids=tokens, **begun, use_cache=False).logits.abs().amax(-1).median().item()
