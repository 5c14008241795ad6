"""The memory that a model needs. Snakemake's own environment asks this, and it has no torch."""

import json
import math
import re
from pathlib import Path

from namesake.errors import InputError

BASE_MB = 4000  # the libraries, the design and a batch
_HEADROOM = 1.5  # loading converts one tensor while it holds the others


def memory_mb(folder: Path, precision: str) -> int:
    """Return enough memory for the whole model, since a job's GPU may be missing or too small."""
    size = 2 if precision in ("bfloat16", "float16") else 4
    size += 4 * (folder / "modules.json").is_file()  # an embedder is loaded again, to check it
    return BASE_MB + math.ceil(_HEADROOM * size * count_weights(folder) / 1e6)


def count_weights(folder: Path) -> int:
    """Count the weights from the files' headers, or from a pickle's size."""
    files = [f for f in folder.iterdir() if re.match("(pytorch_)?model", f.name)]
    if with_headers := [file for file in files if file.suffix == ".safetensors"]:
        return sum(map(_count_in, with_headers))
    pickled = sum(file.stat().st_size for file in files if file.suffix == ".bin")
    return pickled // 2  # they may be stored in half precision


def _count_in(path: Path) -> int:
    try:
        with path.open("rb") as file:
            length = min(int.from_bytes(file.read(8), "little"), 10**8)  # the format's own limit
            header = json.loads(file.read(length))
        return sum(math.prod(header[key]["shape"]) for key in header if key != "__metadata__")
    except (ValueError, KeyError, TypeError) as error:
        cause = f"has no safetensors header ({error!r:.80}); it may be cut off or be an error page"
        raise InputError(path, cause) from error
