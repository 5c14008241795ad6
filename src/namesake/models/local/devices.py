"""Where a model's weights go. They are loaded straight there, and never all into main memory."""

from typing import Any

import torch

from namesake.errors import NamesakeError


def choose_device(name: str | None = None) -> torch.device:
    """For `auto`, the device of a model that is too small to spread."""
    try:
        usual = "cuda" if torch.cuda.is_available() else "cpu"
        device = torch.device(usual if name in (None, "auto") else name)
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError) as error:
        raise NamesakeError(f"the device {name!r} cannot be used: {error}") from error
    avoid_cudnn_attention()
    return device


def avoid_cudnn_attention() -> None:
    """It builds a plan for every new shape, and nearly every batch here has its own."""
    torch.backends.cuda.enable_cudnn_sdp(False)


def placement(name: str | None = None) -> dict[str, Any]:
    """Options for `from_pretrained`. `auto` fills every GPU, and then main memory."""
    device = choose_device(name)
    if device.type == "cpu":
        return {}
    return {"device_map": "auto" if name == "auto" else {"": str(device)}}


def device_kind(model: Any) -> str:
    kinds = {parameter.device.type for parameter in model.parameters()} - {"cpu", "meta"}
    return min(kinds, default="cpu")
