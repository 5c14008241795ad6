"""Find a model: in a local folder, else in the mirror, else on the Hugging Face hub."""

import json
import logging
import os
import shutil
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import HFValidationError
from safetensors import SafetensorError, safe_open

from namesake.errors import InputError, NamesakeError
from namesake.sources.download import TransientError, http_failure, with_retries
from namesake.storage.files import atomic_path, sha256_of
from namesake.storage.manifest import seal

logger = logging.getLogger(__name__)

_SUPPORT = ["*.json", "*.txt", "*.model", "*.jinja"]
# Repositories often hold the weights several times over; the first form found is enough.
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")


@dataclass(frozen=True)
class FoundModel:
    folder: Path
    origin: str
    revision: str | None  # the hub's commit; a folder is known by its files' digests alone

    @property
    def files(self) -> list[Path]:
        patterns = [*_SUPPORT, _weights_pattern(self.folder) or ""]
        return [
            path
            for path in sorted(self.folder.iterdir())
            if path.is_file()
            and any(fnmatch(path.name, pattern) for pattern in patterns)
            and path.name != "snapshot.json"
        ]

    def digests(self, with_modules: bool = False) -> dict[str, str]:
        """An embedder's modules, such as its pooling, have folders of their own."""
        folders = _module_folders(self.folder) if with_modules else []
        modules = sorted(path for name in folders for path in (self.folder / name).glob("*"))
        files = [*self.files, *filter(Path.is_file, modules)]
        return {path.relative_to(self.folder).as_posix(): sha256_of(path) for path in files}


def find_model(source: str, revision: str | None = None, mirror: Path | None = None) -> FoundModel:
    local = Path(source).expanduser()
    mirrored = mirror / "models" / source if mirror else None
    if local.is_dir():
        found = FoundModel(local, str(local), None)
    elif local.exists() or source.startswith((".", "/", "~")):
        raise InputError(source, "is not a folder; a model is a folder or a name on the hub")
    elif mirrored and mirrored.is_dir():
        found = FoundModel(mirrored, str(mirrored), None)
    else:
        try:
            folder = with_retries(partial(_download, source, revision))
        except NamesakeError as error:
            place = mirrored or f"DIR/models/{source}"
            raise NamesakeError(
                f"{error}\nCheck the name. Or run `hf download {source} --local-dir {place}` where "
                "the hub can be reached, and give that folder as the model (in the workflow, "
                f"--config mirror={mirror or 'DIR'} also finds it)."
            ) from error
        found = FoundModel(folder, f"hub:{source}", folder.name)
    if revision and not found.revision:
        logger.warning("%s is a folder, so revision %s cannot be checked", found.origin, revision)
    _check_whole(found)
    return found


def save_snapshot(found: FoundModel, source: str, folder: Path) -> None:
    """Keep the model's files with the run, where offline jobs can read them."""
    with atomic_path(folder) as staging:
        staging.mkdir()
        for file in found.files:
            # The hub's cache never changes a file, so a link will do. A user's folder may change.
            if not (found.revision and _link(file, staging / file.name)):
                shutil.copyfile(file, staging / file.name)
        seal(staging, "snapshot", source=source, origin=found.origin, revision=found.revision)


def _link(file: Path, target: Path) -> bool:
    try:
        os.link(file.resolve(), target)
    except OSError:  # another file system
        return False
    return True


def _download(source: str, revision: str | None) -> Path:
    try:
        for weights in _WEIGHTS:
            folder = Path(
                snapshot_download(
                    source,
                    revision=revision,
                    allow_patterns=[*_SUPPORT, weights],
                    ignore_patterns=["*/*"],
                )
            )
            if _weights_pattern(folder):
                break
            revision = folder.name
        if modules := _module_folders(folder):
            wanted = [f"{name}/{pattern}" for name in modules for pattern in ("*.json", weights)]
            snapshot_download(source, revision=folder.name, allow_patterns=wanted)
    except HFValidationError as error:
        raise InputError(source, "is neither a folder nor a model name on the hub") from error
    except Exception as error:  # the hub client's network errors share no base class
        message = f"{source}: could not be fetched from the hub: {str(error).strip()[:200]}"
        status = getattr(getattr(error, "response", None), "status_code", None)
        raise (http_failure(status, message) if status else TransientError(message)) from error
    return folder


def _module_folders(folder: Path) -> list[str]:
    if not (listed := folder / "modules.json").is_file():
        return []
    try:
        return [module["path"] for module in json.loads(listed.read_bytes()) if module["path"]]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(listed, f"is not a list of an embedder's modules ({error!r})") from error


def _weights_pattern(folder: Path) -> str | None:
    return next((pattern for pattern in _WEIGHTS if any(folder.glob(pattern))), None)


def _check_whole(found: FoundModel) -> None:
    if not (found.folder / "config.json").is_file() or not _weights_pattern(found.folder):
        raise InputError(found.origin, "is not a model: it needs config.json and a weights file")
    for file in found.files:
        try:
            if file.suffix == ".json":
                json.loads(file.read_bytes())
            elif file.suffix == ".safetensors":
                safe_open(file, "numpy")  # checks the header, and the length that it states
        except (ValueError, SafetensorError) as error:
            cause = f"is cut off or is an error page ({error}); delete it and download it again"
            raise InputError(file, cause) from error
