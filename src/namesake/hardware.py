"""Describe the machine and the packages that a job ran on, for the record of its output."""

import os
import platform
import shutil
import subprocess
import sys
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from namesake import __version__

_PACKAGES = (
    "accelerate fastcoref huggingface_hub matplotlib numpy pandas pyarrow pydantic scipy snakemake "
    "spacy statsmodels tokenizers torch transformers"
)


def describe_environment() -> dict[str, Any]:
    packages = {}
    for package in _PACKAGES.split():
        with suppress(metadata.PackageNotFoundError):
            packages[package] = metadata.version(package)
    facts: dict[str, Any] = {
        "python": platform.python_version(),
        "system": platform.platform(),
        "processor": processor(),
        "cores": os.cpu_count(),
        "packages": packages,
    }
    # A job that has not imported torch has used no GPU, and may not have torch at all.
    if torch := sys.modules.get("torch"):
        facts["threads"] = torch.get_num_threads()
        facts["gpus"] = [torch.cuda.get_device_name(i) for i in range(torch.cuda.device_count())]
        facts["tf32"] = getattr(torch.backends.cuda.matmul, "fp32_precision", None) == "tf32"
    return facts


def describe_driver(root: Path) -> dict[str, Any]:
    """Return the environment, namesake's version, and its commit if `root` is a checkout."""
    commit = None
    if (root / ".git").exists() and shutil.which("git"):
        command = ["git", "-C", str(root), "describe", "--always", "--dirty", "--abbrev=40"]
        commit = subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    return {"namesake": __version__, "commit": commit or None, **describe_environment()}


def processor() -> str:
    info = Path("/proc/cpuinfo")
    for line in info.read_text().splitlines() if info.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
