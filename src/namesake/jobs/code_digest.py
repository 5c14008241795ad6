"""A digest of the code that a step runs, since Snakemake does not look inside imported modules."""

import ast
import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
# These carry no result, so an edit to one is not worth a day of retraining.
_PLUMBING = {
    "errors.py",
    "files.py",
    "hardware.py",
    "manifest.py",
    "progress.py",
    "settings.py",
    "stored.py",
}


def all_step_digests() -> dict[str, str]:
    return {path.stem: step_digest(path.stem) for path in sorted(PACKAGE.glob("steps/[!_]*.py"))}


def step_digest(step: str) -> str:
    """Covers the step, all that it imports from this package, and the data files that they name."""
    contents: dict[Path, bytes] = {}
    pending = [PACKAGE / "steps" / f"{step}.py"]
    while pending:
        path = pending.pop()
        if path not in contents and not (path.parent == PACKAGE and path.name in _PLUMBING):
            contents[path], needs = _read(path)
            pending += needs
    digest = hashlib.sha256()
    for path in sorted(contents):
        digest.update(hashlib.sha256(contents[path]).digest())
    return digest.hexdigest()[:16]


@cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    """A file's content without comments, docstrings or layout, and the files that it needs."""
    if path.suffix != ".py":
        return path.read_bytes(), []
    tree = ast.parse(path.read_bytes())
    modules: list[str] = []
    needs: list[Path] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            needs += _data_files(path.parent).get(node.value, [])
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[1:] if ast.get_docstring(node) else node.body
    for package, *parts in (module.split(".") for module in modules):
        file = PACKAGE / f"{'/'.join(parts)}.py"
        if package == "namesake" and file.is_file():
            needs.append(file)
    return ast.unparse(tree).encode(), needs


@cache
def _data_files(folder: Path) -> dict[str, list[Path]]:
    """The files under a folder that are not code, by the name of their entry in it."""
    data: dict[str, list[Path]] = {}
    for file in folder.rglob("*"):
        if not {".py", ".pyc"} & set(file.suffixes) and file.is_file():
            data.setdefault(file.relative_to(folder).parts[0], []).append(file)
    return data
