"""Allow one run in a folder and one job on a GPU. A lock ends with the process that holds it."""

import os
import shutil
import subprocess
import time
from pathlib import Path

from namesake.errors import NamesakeError
from namesake.storage.files import try_lock


def hold_folder(folder: Path) -> None:
    """Keep a second run out of the folder for as long as this process lives."""
    if try_lock(folder / ".snakemake" / "namesake.lock") is None:
        raise NamesakeError(f"Another run is at work in {folder}; wait for it or stop it.")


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
