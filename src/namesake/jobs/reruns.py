"""Tell Snakemake when a step's result would change, and when it would not.

Snakemake keeps a record of each output's inputs and params, and reruns a job when they differ. It
does not look inside modules, and it takes a file that has moved for a new one.
"""

import ast
import hashlib
import json
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from namesake.errors import NamesakeError
from namesake.storage.files import atomic_path, sha256_of, text_digest, write_text
from namesake.storage.versions import RESULT_VERSIONS

PACKAGE = Path(__file__).parent.parent
_RECORDS = Path(".snakemake/metadata")
_DIGESTS = Path(".snakemake/code_digests")


def recorded_versions(run: str) -> dict[str, str]:
    """Return each step's result version, in the spelling that the run's latest record has."""
    versions = {step: spellings[0] for step, spellings in RESULT_VERSIONS.items()}
    steps = {each: step for step, spellings in RESULT_VERSIONS.items() for each in spellings}
    for _, _, text in sorted(_records(run)):
        digests = re.findall("'([0-9a-f]{16})'", text)
        versions |= {steps[digest]: digest for digest in digests if digest in steps}
    return versions


def track_by_content(run: str, packaged: Iterable[str | Path]) -> None:
    """Make the run's jobs depend on what the packaged files hold, and not on where or how old.

    A record names such a file where an earlier install had it, with its checksum. If the checksum
    still fits, the record gets today's path, and Snakemake sees no change. If not, it gets a path
    that no install has, and the job reruns even if the new file has an old time stamp.
    """
    files = {Path(file).parts[-3:]: Path(file) for file in packaged}

    def current_path(recorded: str, checksum: str) -> str:
        tail = Path(recorded).parts[-3:]
        if tail not in files:
            return recorded
        if checksum.endswith(sha256_of(files[tail])):
            return str(files[tail])
        return str(Path("/earlier-release", *tail))

    for _, path, text in _records(run):
        with suppress(json.JSONDecodeError):  # Snakemake is writing it, or was killed as it did
            record = json.loads(text)
            checksums = record.get("input_checksums") or {}
            paths = {old: current_path(old, checksum) for old, checksum in checksums.items()}
            if any(old != new for old, new in paths.items()):
                record["input"] = sorted(paths.get(old, old) for old in record["input"])
                record["input_checksums"] = {paths[old]: checksums[old] for old in checksums}
                with atomic_path(path) as partial:
                    partial.write_text(json.dumps(record))
                    shutil.copystat(path, partial)  # `recorded_versions` goes by its time


def _records(run: str) -> Iterator[tuple[float, Path, str]]:
    """Yield the time, path and text of each record of a job in the run's folder."""
    for path in _RECORDS.rglob("[!.]*"):
        with suppress(FileNotFoundError, IsADirectoryError):  # a running job replaces its record
            if f'"{run}/' in (text := path.read_text(errors="replace")):
                yield path.stat().st_mtime, path, text


@cache
def code_digest(module: str) -> str:
    """Return a digest of a module, all that it imports from namesake, and their data files."""
    # Parsing takes a second, which every start would pay, and so would every job on a cluster.
    stored = _DIGESTS / _package_digest() / module
    if stored.exists():
        return stored.read_text()
    contents: dict[Path, bytes] = {}
    pending = _source_files(module)
    while pending:
        if (path := pending.pop()) not in contents:
            contents[path], needs = _read(path)
            pending += needs
    digest = hashlib.sha256(b"\0".join(contents[p] for p in sorted(contents))).hexdigest()[:16]
    with suppress(NamesakeError, OSError):  # another process may be storing it too
        write_text(stored, digest)
    return digest


@cache
def _package_digest() -> str:
    files = sorted(p for p in PACKAGE.rglob("*") if "__pycache__" not in p.parts and p.is_file())
    return text_digest(*(f"{path.relative_to(PACKAGE)} {sha256_of(path)}" for path in files))[:16]


@cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    """Return a file's text without comments, docstrings or layout, and the files that it needs."""
    if path.suffix != ".py":
        return path.read_bytes(), []
    tree = ast.parse(path.read_bytes())
    needs: list[Path] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and f"{node.module}".startswith("namesake."):
            module = f"{node.module}".removeprefix("namesake.")
            needs += _source_files(module, *(f"{module}.{alias.name}" for alias in node.names))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            needs += _data_files(path.parent).get(node.value, [])
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[1:] if ast.get_docstring(node) else node.body
    return ast.unparse(tree).encode(), needs


def _source_files(*modules: str) -> list[Path]:
    paths = (PACKAGE.joinpath(*module.split(".")) for module in modules)
    return [f for p in paths for f in (p.with_suffix(".py"), p / "__init__.py") if f.is_file()]


@cache
def _data_files(folder: Path) -> dict[str, list[Path]]:
    """Return the files under a folder that are not code, by the name of their entry in it."""
    data: dict[str, list[Path]] = {}
    for file in folder.rglob("*"):
        if not {".py", ".pyc"} & set(file.suffixes) and file.is_file():
            data.setdefault(file.relative_to(folder).parts[0], []).append(file)
    return data
