"""Ask for GPUs, give each to one job at a time, and check that the job can use them."""

import importlib
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from namesake.errors import NamesakeError
from namesake.storage.files import try_lock

_GRES = re.compile(r"(?:^|,)(?:gres[:/])?gpu(?::(?!\d+(?:,|$))[^:,]+)?(?::(\d+))?(?=,|$)")


def gpu_resources(count: int | Callable[[Any], int], gres: str | None) -> dict[str, Any]:
    """Return the resources that ask for GPUs. `count` may be a function of the wildcards."""
    if not gres:
        return {"gpu": count}
    return {"gres": lambda wildcards: f"{gres}:{count(wildcards) if callable(count) else count}"}


def gpus_asked(resources: Mapping[str, Any]) -> int:
    """Return how many GPUs a job asks for, by its rule or by a profile that sets `gres`."""
    by_gres = sum(int(count or 1) for count in _GRES.findall(resources.get("gres") or ""))
    return max(int(resources.get("gpu") or 0), by_gres)


def visible_gpus() -> list[str]:
    if (setting := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu for gpu in setting.replace(" ", "").split(",") if gpu not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    result = subprocess.run(query, capture_output=True, text=True, check=False)
    return result.stdout.split() if result.returncode == 0 else []


def lease_gpus(count: int, gpus: list[str], folder: Path) -> list[str]:
    """Wait until `count` of the GPUs are free, and hold them for as long as this process lives."""
    if count > len(gpus):
        raise NamesakeError(f"the config asks for {count} GPUs a job, and there are {len(gpus)}")
    while True:
        held: dict[str, int] = {}
        for gpu in gpus:
            if len(held) < count and (lock := try_lock(folder / gpu.replace("/", "-"))) is not None:
                held[gpu] = lock
        if len(held) == count:
            return list(held)
        for lock in held.values():  # holding a part while waiting could deadlock two jobs
            os.close(lock)
        time.sleep(0.5)


def check_gpus(count: int) -> None:
    """Raise unless torch can use `count` GPUs. On the CPU, the job would take days."""
    torch = importlib.import_module("torch")  # only a rule that asks for a GPU needs it
    if not torch.version.cuda and not torch.version.hip:
        cause, remedy = f"its torch {torch.__version__} is built for the CPU", _torch_remedy()
    elif (found := torch.cuda.device_count()) < count:
        cause = f"it sees {found}"
        remedy = "Choose a partition with GPUs, or set `gres: gpu` if the site takes only --gres"
    else:
        try:
            torch.ones(1, device="cuda").sum().item()  # a build may lack code for this card
        except RuntimeError as error:
            cause = f"its torch {torch.__version__} cannot use them ({str(error).splitlines()[0]})"
            remedy = _torch_remedy()
        else:
            return
    raise NamesakeError(
        f"this job asked for {count} {'GPUs' if count > 1 else 'GPU'}, but {cause}. {remedy}. "
        "To run on the CPU, add --config use_gpu=false"
    )


def _torch_remedy() -> str:
    if not Path(sys.prefix, "conda-meta").is_dir():
        return "Install a build of torch for this card and driver; a V100 needs CUDA 12"
    return (
        f"Delete the conda environment {sys.prefix}, and build it again with "
        "CONDA_OVERRIDE_CUDA=13.0, or 12.9 for a V100"
    )
