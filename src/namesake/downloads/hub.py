"""Find a model: in a local folder, else in the mirror, else on the Hugging Face hub."""

import json
import logging
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, snapshot_download
from huggingface_hub.errors import GatedRepoError, HFValidationError
from safetensors import SafetensorError, safe_open

from namesake.downloads import layout
from namesake.downloads.download import TransientError, http_failure, with_retries
from namesake.errors import InputError, NamesakeError
from namesake.storage.files import atomic_path, sha256_of
from namesake.storage.manifest import seal

logger = logging.getLogger(__name__)

_LOG_IN = "log in with `hf auth login`, or set HF_TOKEN"


@dataclass(frozen=True)
class FoundModel:
    folder: Path
    origin: str
    revision: str | None  # the hub's commit; a folder is known by its files' digests alone

    def files(self, with_modules: bool = True) -> list[Path]:
        modules = layout.module_files(self.folder) if with_modules else []
        return [*layout.model_files(self.folder), *modules]

    def digests(self, with_modules: bool = False) -> dict[str, str]:
        files = self.files(with_modules)
        return {path.relative_to(self.folder).as_posix(): sha256_of(path) for path in files}


def find_model(
    source: str, revision: str | None = None, mirror: Path | None = None, adapter: str | None = None
) -> FoundModel:
    """Return the model's checked folder. `source` may also be an adapter that names its base."""
    found = _find(source, revision, mirror)
    name = "+".join(Path(each).resolve().name for each in (source, adapter) if each)
    if adapter:
        if _is_adapter(found) or (found.folder / layout.ADAPTER).exists():
            raise InputError(source, "has an adapter already; give its base model with --adapter")
        _check_adapter(own := _find(adapter, None, mirror))
        found = _with_adapter(found, own, name)
    elif _is_adapter(found):
        _check_adapter(found)
        if has_base := layout.weights_pattern(found.folder):
            logger.info("%s holds an adapter, which is put on the weights beside it.", source)
        found = _with_adapter(found if has_base else _find_base(found, mirror), found, name)
    for folder in layout.network_folders(found.folder):
        is_top = folder == found.folder
        if not (folder / "config.json").is_file() or not layout.weights_pattern(folder):
            cause = "is not a model: it needs config.json and a weights file"
            raise InputError(found.origin if is_top else folder, cause)
        if not is_top and (folder / layout.ADAPTER_CONFIG).exists():
            raise InputError(folder, "holds an adapter inside a module; merge it first")
    for file in found.files():
        _check_file(file)
    return found


def _is_adapter(found: FoundModel) -> bool:
    return any(any(found.folder.glob(name)) for name in (layout.ADAPTER_CONFIG, "adapter_model.*"))


def _check_adapter(adapter: FoundModel) -> None:
    file = adapter.folder / layout.ADAPTER_CONFIG
    if not file.is_file() or not layout.weights_pattern(adapter.folder, layout.ADAPTER_WEIGHTS):
        cause = f"is not a whole adapter: it needs {file.name} and {layout.ADAPTER_WEIGHTS[0]}"
        raise InputError(adapter.origin, cause)
    _check_file(file)


def _find_base(adapter: FoundModel, mirror: Path | None) -> FoundModel:
    settings = json.loads((adapter.folder / layout.ADAPTER_CONFIG).read_bytes())
    advice = f"Give the base as the model, with --adapter {adapter.origin.removeprefix('hub:')}"
    if not (name := settings.get("base_model_name_or_path")):
        raise InputError(adapter.origin, f"is an adapter that names no base model. {advice}")
    try:
        base = _find(name, settings.get("revision"), mirror)
    except NamesakeError as error:
        raise InputError(adapter.origin, f"is an adapter for {error}\n{advice}") from error
    if _is_adapter(base):
        raise InputError(adapter.origin, f"is an adapter for another adapter. {advice}")
    return base


def _with_adapter(base: FoundModel, adapter: FoundModel, name: str) -> FoundModel:
    folder = layout.joined(base.folder, adapter.folder, name)
    if base is adapter:
        return replace(base, folder=folder)
    at = f"@{adapter.revision}" if adapter.revision else ""
    return FoundModel(folder, f"{base.origin} + {adapter.origin}{at}", base.revision)


def _find(source: str, revision: str | None, mirror: Path | None) -> FoundModel:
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
        except InputError:
            raise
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
    return found


def save_snapshot(found: FoundModel, source: str, folder: Path) -> None:
    """Keep the model's files with the run, where offline jobs can read them."""
    with atomic_path(folder) as staging:
        staging.mkdir()
        for file in found.files():
            (target := staging / file.relative_to(found.folder)).parent.mkdir(
                parents=True, exist_ok=True
            )
            # The hub's cache never changes a file, so a link will do. A user's folder may change.
            if found.revision and file.resolve().parent.name == "blobs":
                with suppress(OSError):  # it may be on another file system
                    os.link(file.resolve(), target)
                    continue
            shutil.copyfile(file, target)
        seal(staging, "snapshot", source=source, origin=found.origin, revision=found.revision)


def _download(source: str, revision: str | None) -> Path:
    try:
        revision = revision or _served_commit(source)
        for weights, adapter in zip(layout.WEIGHTS, layout.ADAPTER_WEIGHTS, strict=True):
            folder = Path(
                snapshot_download(
                    source,
                    revision=revision,
                    allow_patterns=[*layout.SUPPORT, weights, adapter],
                    ignore_patterns=["*/*"],
                )
            )
            wanted = adapter if (folder / layout.ADAPTER_CONFIG).exists() else weights
            if any(folder.glob(wanted)):
                break
            revision = folder.name
        _download_modules(source, folder)
    except HFValidationError as error:
        raise InputError(source, "is neither a folder nor a model name on the hub") from error
    except GatedRepoError as error:
        raise InputError(
            source, f"is gated: ask for access on its page of the hub, then {_LOG_IN}"
        ) from error
    except Exception as error:  # the hub client's network errors share no base class
        message = f"{source}: could not be fetched from the hub: {str(error).strip()[:200]}"
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403):
            message += f"\nIf the model is private, {_LOG_IN}."
        raise (http_failure(status, message) if status else TransientError(message)) from error
    # When it cannot list files, the client gives those that it has.
    has_networks = all(map(layout.weights_pattern, layout.network_folders(folder)))
    if not (any(folder.glob(wanted)) or (layout.modules(folder) and has_networks)):
        raise TransientError(
            f"{source}: has no weights in transformers' format, or the hub did not list its files"
        )
    return folder


def _download_modules(source: str, folder: Path) -> None:
    """Fetch the modules' subfolders. A router's own files name more of them."""
    fetched: set[str] = set()
    while names := set(layout.module_folders(folder)) - fetched:
        fetched |= names
        for weights in layout.WEIGHTS:
            parts = [f"{name}/{each}" for name in names for each in (*layout.SUPPORT, weights)]
            snapshot_download(source, revision=folder.name, allow_patterns=sorted(parts))
            if not (names := {n for n in names if not layout.weights_pattern(folder / n)}):
                break


def _served_commit(source: str) -> str | None:
    """Return the commit of main that files come from, since a mirror may describe another."""
    for name in ("config.json", layout.ADAPTER_CONFIG, layout.MODULES):
        with suppress(Exception):  # the download meets it again, or finds the model in the cache
            get_hf_file_metadata(hf_hub_url(source, name))  # with no network, this fails at once
            return Path(hf_hub_download(source, name)).parent.name
    return None


def _check_file(file: Path) -> None:
    try:
        if file.suffix == ".json":
            json.loads(file.read_bytes())
        elif file.suffix == ".safetensors":
            safe_open(file, "numpy")  # checks the header, and the length that it states
    except (ValueError, SafetensorError) as error:
        cause = f"is cut off or is an error page ({error}); delete it and download it again"
        raise InputError(file, cause) from error
