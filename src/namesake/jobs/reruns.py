"""What tells Snakemake, which does not look inside modules, that a step's result would change."""

import ast
import hashlib
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from namesake.storage.versions import RESULT_VERSIONS

PACKAGE = Path(__file__).parent.parent


def recorded_versions(records: Path, run: str) -> dict[str, str]:
    """Each result version, spelt as in Snakemake's latest record of it for the run's folder."""
    versions = {step: spellings[0] for step, spellings in RESULT_VERSIONS.items()}
    steps = {each: step for step, spellings in RESULT_VERSIONS.items() for each in spellings}
    found = []
    for path in records.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):  # a running job replaces its record
            if f'"{run}/' in (text := path.read_text(errors="replace")):
                found += [(path.stat().st_mtime, d) for d in re.findall("'([0-9a-f]{16})'", text)]
    return versions | {steps[digest]: digest for _, digest in sorted(found) if digest in steps}


@cache
def code_digest(module: str) -> str:
    """Covers a module, all that it imports from this package, and the data files that they name."""
    contents: dict[Path, bytes] = {}
    pending = _sources(module)
    while pending:
        if (path := pending.pop()) not in contents:
            contents[path], needs = _read(path)
            pending += needs
    return hashlib.sha256(b"\0".join(contents[path] for path in sorted(contents))).hexdigest()[:16]


@cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    """A file's content without comments, docstrings or layout, and the files that it needs."""
    if path.suffix != ".py":
        return path.read_bytes(), []
    tree = ast.parse(path.read_bytes())
    needs: list[Path] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and f"{node.module}".startswith("namesake."):
            module = f"{node.module}".removeprefix("namesake.")
            needs += _sources(module, *(f"{module}.{alias.name}" for alias in node.names))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            needs += _data_files(path.parent).get(node.value, [])
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[1:] if ast.get_docstring(node) else node.body
    return ast.unparse(tree).encode(), needs


def _sources(*modules: str) -> list[Path]:
    paths = (PACKAGE.joinpath(*module.split(".")) for module in modules)
    return [f for p in paths for f in (p.with_suffix(".py"), p / "__init__.py") if f.is_file()]


@cache
def _data_files(folder: Path) -> dict[str, list[Path]]:
    """The files under a folder that are not code, by the name of their entry in it."""
    data: dict[str, list[Path]] = {}
    for file in folder.rglob("*"):
        if not {".py", ".pyc"} & set(file.suffixes) and file.is_file():
            data.setdefault(file.relative_to(folder).parts[0], []).append(file)
    return data
