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
    pin_arithmetic()
    return device


def pin_arithmetic() -> None:
    """Choose how torch computes, whatever its defaults and the environment say."""
    # TF32 rounds the factors of a float32 product to three digits, with no other sign.
    torch.set_float32_matmul_precision("highest")
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.enable_cudnn_sdp(False)  # it builds a plan for every new shape of batch


def placement(name: str | None = None) -> dict[str, Any]:
    """Return options for `from_pretrained`. `auto` fills every GPU, and then main memory."""
    device = choose_device(name)
    if device.type == "cpu":
        return {}
    return {"device_map": "auto" if name == "auto" else {"": str(device)}}


def device_kind(model: Any) -> str:
    kinds = {parameter.device.type for parameter in model.parameters()} - {"cpu", "meta"}
    return min(kinds, default="cpu")
