"""Put a PEFT adapter on a model, whole or not at all."""

import json
import warnings
from pathlib import Path
from typing import Any

import torch

from namesake.errors import InputError

# These change the input, or act on only some of its tokens, outside the model's forward pass.
_NOT_LAYERS = ("num_virtual_tokens", "alora_invocation_tokens")
_PREFIX = "base_model.model."


def adapt_config(config: Any, adapter: Path) -> None:
    """Make the config a classifier's, if the adapter brings a classification head."""
    if _settings(adapter).get("task_type") != "SEQ_CLS":
        return
    heads = [
        len(tensor)
        for key, tensor in _weights(adapter).items()
        if key.endswith(("classifier.weight", "score.weight", "classifier.out_proj.weight"))
        and "pre_classifier" not in key
    ]
    config.architectures = [f"{config.model_type}ForSequenceClassification"]
    if heads and heads[0] != config.num_labels:
        config.num_labels = heads[0]


def apply_adapter(model: Any, adapter: Path) -> set[str]:
    """Apply the adapter in place, and return the names of the weights that it replaced."""
    peft, settings = _peft(adapter), _settings(adapter)
    if any(map(settings.get, _NOT_LAYERS)):
        raise InputError(
            adapter.parent,
            f"has a {settings['peft_type']} adapter that acts through the prompt, which cannot be "
            "scored here; audit it as a Python function or through a server",
        )
    with warnings.catch_warnings(action="ignore"):  # peft warns of what is an error below
        wrapped = peft.PeftModel.from_pretrained(model, adapter)
        report = wrapped.load_adapter(adapter, "default")
    for keys, fault in (
        (report.unexpected_keys, "has weights that fit no layer of the model"),
        (report.missing_keys, "lacks weights that its config calls for"),
    ):
        if keys:
            raise InputError(adapter.parent, f"has an adapter that {fault}, such as {min(keys)}")
    if _merges_exactly(model, settings):
        wrapped.merge_and_unload()
        vars(model).pop("peft_config", None)
    return {key.removeprefix(_PREFIX) for key in _weights(adapter)}


def _merges_exactly(model: Any, settings: dict[str, Any]) -> bool:
    """Return whether to merge, which is faster but rounds, and would change tied weights."""
    ends = filter(None, (model.get_input_embeddings(), model.get_output_embeddings()))
    return (
        settings["peft_type"] == "LORA"
        and model.dtype == torch.float32
        and not getattr(model, "is_quantized", False)
        and not hasattr(model, "hf_device_map")
        and not any(type(module).__module__.startswith("peft") for module in ends)
    )


def _settings(adapter: Path) -> dict[str, Any]:
    return json.loads((adapter / "adapter_config.json").read_bytes())


def _weights(adapter: Path) -> dict[str, torch.Tensor]:
    return _peft(adapter).load_peft_weights(str(adapter), device="cpu")


def _peft(adapter: Path) -> Any:
    try:
        import peft
    except ImportError as error:
        raise InputError(adapter.parent, "has an adapter, which needs the package peft") from error
    return peft
