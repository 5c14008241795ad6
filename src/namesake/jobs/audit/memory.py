"""The memory that a model needs. Snakemake's own environment asks this, and it has no torch."""

import math
import re
from pathlib import Path

from namesake.downloads.layout import MODULES, module_folders, read_header

BASE_MB = 4000  # the libraries, the design and a batch
_HEADROOM = 1.5  # loading converts one tensor while it holds the others


def memory_mb(folder: Path, precision: str) -> int:
    """Return enough memory for the whole model, since a job's GPU may be missing or too small."""
    size = 2 if precision in ("bfloat16", "float16") else 4
    size += 4 * (folder / MODULES).is_file()  # such a save is loaded again, to check it
    return BASE_MB + math.ceil(_HEADROOM * size * count_weights(folder) / 1e6)


def count_weights(folder: Path) -> int:
    """Count the weights of a model and its modules, from files' headers or a pickle's size."""
    return sum(_count_in(folder / name) for name in ("", *module_folders(folder)))


def _count_in(folder: Path) -> int:
    files = [f for f in folder.glob("*") if re.match("(pytorch_)?model", f.name)]
    if with_headers := [file for file in files if file.suffix == ".safetensors"]:
        tensors = (each for file in with_headers for each in read_header(file)[0].values())
        return sum(math.prod(each["shape"]) for each in tensors)
    pickled = sum(file.stat().st_size for file in files if file.suffix == ".bin")
    return pickled // 2  # they may be stored in half precision
