"""List the files that make a model, and join a model and an adapter in one folder."""

import atexit
import json
import shutil
import tempfile
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from namesake.errors import InputError
from namesake.storage.formats import Record

SUPPORT = ["*.json", "*.txt", "*.model", "*.jinja"]
# Repositories often hold the weights several times over; the first form found is enough.
WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
ADAPTER_WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin")
ADAPTER_CONFIG = "adapter_config.json"
ADAPTER = "namesake_adapter"  # a subfolder, where transformers will not load it unchecked
MODULES = "modules.json"
_TOKENISER = ("tokenizer*", "vocab.*", "merges.txt", "*.model", "*_tokens*.json", "chat_template.*")


class Module(NamedTuple):
    """A part of a save of sentence-transformers, such as its network or its pooling."""

    path: str  # of its folder in the save, and empty for the save's own
    type: str

    @property
    def is_router(self) -> bool:
        return self.type.endswith((".Router", ".Asym"))

    @property
    def is_network(self) -> bool:
        is_own = self.type.startswith("sentence_transformers.")
        return is_own and self.type.endswith(("Transformer", ".CLIPModel"))


def model_files(folder: Path) -> list[Path]:
    patterns = [*SUPPORT, weights_pattern(folder) or ""]
    own = [path for path in _matching(folder, patterns) if path.name != "snapshot.json"]
    return [*own, *sorted((folder / ADAPTER).glob("*"))]


def module_files(folder: Path) -> list[Path]:
    """Return the files of the modules that have subfolders."""
    paths = (path for name in module_folders(folder) for path in (folder / name).glob("*"))
    return sorted(filter(Path.is_file, paths))


def module_folders(folder: Path) -> list[str]:
    return [module.path for module in modules(folder) if module.path]


def network_folders(folder: Path) -> list[Path]:
    """Return the folders in transformers' format. A save may have several, or none at its top."""
    return [folder / each.path for each in modules(folder) if each.is_network] or [folder]


def modules(folder: Path) -> list[Module]:
    """Return a save's modules in order, each router followed by those that it holds."""
    if not (listed := folder / MODULES).is_file():
        return []
    try:
        top = [Module(each["path"], each["type"]) for each in json.loads(listed.read_bytes())]
        return [each for module in top for each in _with_routes(folder, module)]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(listed, f"does not list a save's modules ({error!r})") from error


def _with_routes(folder: Path, module: Module) -> Iterator[Module]:
    place = PurePosixPath(module.path)
    if place.is_absolute() or ".." in place.parts:
        raise ValueError(f"{place} is outside the model's folder")
    yield module
    if module.is_router:
        names = ("router_config.json", "config.json")
        config = next(filter(None, (read_settings(folder / place / name) for name in names)), {})
        routes = config.get("structure", {}).values()
        for name in dict.fromkeys(name for route in routes for name in route):
            if place / name == place:
                raise ValueError(f"the router in {place} holds itself")
            yield from _with_routes(folder, Module(str(place / name), config["types"][name]))


def read_settings(file: Path) -> Record:
    """Return the settings in one of a model's JSON files, and none if there is no such file."""
    try:
        settings = json.loads(file.read_bytes()) if file.is_file() else {}
    except ValueError as error:
        cause = f"is cut off or is an error page ({error}); delete it and download it again"
        raise InputError(file, cause) from error
    if not isinstance(settings, dict):
        raise InputError(file, "is not a mapping of settings")
    return settings


def read_header(weights: Path) -> tuple[Record, int]:
    """Return what a safetensors file says of each tensor, and where their data starts."""
    try:
        with weights.open("rb") as file:
            length = min(int.from_bytes(file.read(8), "little"), 10**8)  # the format's own limit
            header = json.loads(file.read(length))
        tensors = {key: dict(header[key]) for key in header if key != "__metadata__"}
    except (ValueError, TypeError) as error:
        cause = f"has no safetensors header ({error!r:.80}); it may be cut off or be an error page"
        raise InputError(weights, cause) from error
    return tensors, 8 + length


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
