"""List the files that make a model, and join a model and an adapter in one folder."""

import atexit
import json
import shutil
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from namesake.errors import InputError

SUPPORT = ["*.json", "*.txt", "*.model", "*.jinja"]
# Repositories often hold the weights several times over; the first form found is enough.
WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
ADAPTER_WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin")
ADAPTER_CONFIG = "adapter_config.json"
ADAPTER = "namesake_adapter"  # a subfolder, where transformers will not load it unchecked
_TOKENISER = ("tokenizer*", "vocab.*", "merges.txt", "*.model", "*_tokens*.json", "chat_template.*")


def model_files(folder: Path) -> list[Path]:
    patterns = [*SUPPORT, weights_pattern(folder) or ""]
    own = [path for path in _matching(folder, patterns) if path.name != "snapshot.json"]
    return [*own, *sorted((folder / ADAPTER).glob("*"))]


def module_files(folder: Path) -> list[Path]:
    """Return the files of an embedder's modules, such as its pooling, which have subfolders."""
    paths = (path for name in module_folders(folder) for path in (folder / name).glob("*"))
    return sorted(filter(Path.is_file, paths))


def module_folders(folder: Path) -> list[str]:
    if not (listed := folder / "modules.json").is_file():
        return []
    try:
        return [module["path"] for module in json.loads(listed.read_bytes()) if module["path"]]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(listed, f"is not a list of an embedder's modules ({error!r})") from error


def weights_pattern(folder: Path, patterns: tuple[str, ...] = WEIGHTS) -> str | None:
    return next((pattern for pattern in patterns if any(folder.glob(pattern))), None)


def joined(base: Path, adapter: Path, name: str) -> Path:
    """Return a folder of links to both, which lasts until the process ends.

    Where the adapter has its own tokeniser or config, that one is used.
    """
    files = {
        path.relative_to(folder): path
        for folder in (base, adapter)
        for path in (*_matching(folder, SUPPORT), *module_files(folder))
        if path.name != ADAPTER_CONFIG
    }
    # Two tokenisers' files must not mix.
    if base != adapter and _matching(adapter, ["tokenizer.json", "vocab.*", "*.model"]):
        stale = _matching(base, list(_TOKENISER))
        files = {place: path for place, path in files.items() if path not in stale}
    files |= {Path(path.name): path for path in _matching(base, [weights_pattern(base) or ""])}
    own = [ADAPTER_CONFIG, weights_pattern(adapter, ADAPTER_WEIGHTS) or ""]
    files |= {Path(ADAPTER, path.name): path for path in _matching(adapter, own)}
    root = Path(tempfile.mkdtemp(prefix="namesake-"))
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    for place, path in files.items():
        (link := root / name / place).parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path.resolve())
    return root / name


def _matching(folder: Path, patterns: list[str]) -> list[Path]:
    return [
        path
        for path in sorted(folder.iterdir())
        if path.is_file() and any(fnmatch(path.name, pattern) for pattern in patterns)
    ]
