"""Write checkpoints, and carry the optimiser's state from one epoch's job to the next."""

import json
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from namesake.downloads.pretrained import quiet_libraries
from namesake.errors import InputError, NamesakeError
from namesake.storage.files import atomic_path
from namesake.storage.manifest import read_manifest, seal, verify


def save_checkpoint(folder: Path, module: Any, **facts: Any) -> None:
    with atomic_path(folder) as partial:
        try:
            with quiet_libraries():
                module.save_pretrained(partial)
                module.tokenizer.save_pretrained(partial)
        except Exception as error:  # the Rust writers raise a bare Exception on a full disk
            raise NamesakeError(f"{folder}: could not be written: {error}") from error
        seal(partial, "checkpoint", **facts)


def save_optimizer(
    folder: Path, optimizer: torch.optim.Optimizer, accelerator: Accelerator, checkpoint: Path
) -> None:
    tensors = {
        f"{index}.{name}": value.cpu()
        for index, state in optimizer.state_dict()["state"].items()
        for name, value in state.items()
    }
    scaler = accelerator.scaler.state_dict() if accelerator.scaler else None
    with atomic_path(folder) as partial:
        partial.mkdir()
        try:
            save_file(tensors, partial / "state.safetensors", {"scaler": json.dumps(scaler)})
        except SafetensorError as error:
            raise NamesakeError(f"{folder}: could not be written: {error}") from error
        seal(partial, "optimizer", checkpoint=read_manifest(checkpoint, "checkpoint")["files"])


def restore_optimizer(
    folder: Path, optimizer: torch.optim.Optimizer, accelerator: Accelerator, checkpoint: Path
) -> None:
    saved_for = verify(folder, "optimizer")["checkpoint"]
    if saved_for != read_manifest(checkpoint, "checkpoint")["files"]:
        raise InputError(folder, f"belongs to other weights than {checkpoint}; delete it and rerun")
    state: dict[int, dict[str, torch.Tensor]] = {}
    with safe_open(folder / "state.safetensors", "pt") as file:
        for key in file.keys():  # noqa: SIM118 (not a mapping)
            index, name = key.split(".")
            state.setdefault(int(index), {})[name] = file.get_tensor(key)
        scaler = json.loads(file.metadata()["scaler"])
    optimizer.load_state_dict({**optimizer.state_dict(), "state": state})
    if scaler and accelerator.scaler:
        accelerator.scaler.load_state_dict(scaler)
