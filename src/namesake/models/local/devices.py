"""Choose where a model's weights go. They load straight there, never all into main memory."""

from typing import Any

import torch

from namesake.errors import NamesakeError


def choose_device(name: str | None = None) -> torch.device:
    """Return the named device. With no name, or `auto`, it is a GPU if there is one."""
    try:
        usual = "cuda" if torch.cuda.is_available() else "cpu"
        device = torch.device(usual if name in (None, "auto") else name)
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError) as error:
        raise NamesakeError(f"the device {name!r} cannot be used: {error}") from error
    avoid_cudnn_attention()
    return device


def avoid_cudnn_attention() -> None:
    """Turn off cuDNN's attention, which builds a plan for every new shape of batch."""
    torch.backends.cuda.enable_cudnn_sdp(False)


def placement(name: str | None = None) -> dict[str, Any]:
    """Return options for `from_pretrained`. `auto` fills every GPU, and then main memory."""
    device = choose_device(name)
    if device.type == "cpu":
        return {}
    return {"device_map": "auto" if name == "auto" else {"": str(device)}}


def device_kind(model: Any) -> str:
    kinds = {parameter.device.type for parameter in model.parameters()} - {"cpu", "meta"}
    return min(kinds, default="cpu")
