"""What Snakemake's own process needs: a lock on its folder, paths it can take, and a short log."""

import logging
from contextlib import suppress
from itertools import count
from pathlib import Path

from namesake.errors import NamesakeError
from namesake.storage.files import text_digest, try_lock


def hold_folder(folder: Path) -> None:
    """Keep a second run out of the folder for as long as this process lives."""
    if try_lock(folder / ".snakemake" / "namesake.lock") is None:
        raise NamesakeError(f"Another run is at work in {folder}; wait for it or stop it.")


def as_input(path: Path | str) -> str:
    """Return the path, or a link to it if it has braces, which Snakemake reads as a wildcard."""
    if "{" not in str(path) or "}" not in str(path):
        return str(path)
    target = Path(path).absolute()
    name = target.name.replace("{", "(").replace("}", ")")
    link = Path(".snakemake/links", text_digest(str(path))[:8], name)
    link.parent.mkdir(parents=True, exist_ok=True)
    if link.is_symlink() and link.readlink() != target:  # the folder has moved
        link.unlink()
    with suppress(FileExistsError):
        link.symlink_to(target)
    return str(link)


def keep_log_brief(logger: logging.Logger) -> None:
    """Cut Snakemake's log down to a line for each job, and whatever goes wrong."""
    started, total = count(1), 0

    def shorten(record: logging.LogRecord) -> bool:
        nonlocal total
        fields = vars(record)
        if jobs := fields.get("stats"):
            total = jobs["total"] - jobs.get("all", 0)
        if fields.get("event") == "job_info" and fields["log"]:
            record.msg = f"[{next(started)}/{total}] {Path(fields['log'][0]).stem}"
            del fields["event"]
            return True
        return record.levelno >= logging.WARNING or record.getMessage().startswith("Nothing to")

    logger.addFilter(shorten)
