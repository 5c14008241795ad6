"""How a rule asks for GPUs, and the check that its job got them."""

import importlib
import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from namesake.errors import NamesakeError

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
