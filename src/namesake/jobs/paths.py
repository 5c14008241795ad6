"""Turn a user's path into one that Snakemake can take as an input."""

import hashlib
from contextlib import suppress
from pathlib import Path

_LINKS = Path(".snakemake/links")


def as_input(path: Path | str) -> str:
    """Return the path, or a link to it if it has braces, which Snakemake reads as a wildcard."""
    if "{" not in str(path) or "}" not in str(path):
        return str(path)
    target = Path(path).absolute()
    name = target.name.replace("{", "(").replace("}", ")")
    link = _LINKS / hashlib.sha256(str(path).encode()).hexdigest()[:8] / name
    link.parent.mkdir(parents=True, exist_ok=True)
    if link.is_symlink() and link.readlink() != target:  # the folder has moved
        link.unlink()
    with suppress(FileExistsError):
        link.symlink_to(target)
    return str(link)
