"""Atomic writes, so that a reader finds the whole output or none of it, and locks."""

import errno
import fcntl
import glob
import hashlib
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from namesake.errors import NamesakeError

logger = logging.getLogger(__name__)


@contextmanager
def atomic_path(target: Path, is_private: bool = False) -> Iterator[Path]:
    """Yield a path at which to write a file or folder, and move it to `target` on success.

    A file that `is_private` can be read by its owner alone, from its first byte on.
    """
    # A killed process cannot tidy up, so the next writer of the same target does.
    for leftover in target.parent.glob(f".{glob.escape(target.name)}.*.partial"):
        _remove(leftover)
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if is_private:
            partial.touch(0o600)
        yield partial
        _flush(partial)
        if partial.is_dir():
            _remove(target)
        partial.replace(target)
    except OSError as error:
        raise write_failure(target, error) from error
    finally:
        _remove(partial)


def write_failure(path: Path, error: OSError) -> NamesakeError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        cause = "there is no room on its disk. Free some, and run the same command again"
        return NamesakeError(f"{path}: could not be written, since {cause}")
    return NamesakeError(f"{path}: could not be written: {error}")


def copy_file(source: Path, target: Path) -> None:
    """Copy a file, and keep it private if it is."""
    with atomic_path(target, is_private=not source.stat().st_mode & 0o077) as partial:
        shutil.copyfile(source, partial)


def write_text(target: Path, text: str, is_private: bool = False) -> None:
    with atomic_path(target, is_private) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def text_digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def try_lock(path: Path) -> int | None:
    """Return a descriptor that holds the lock until closed, or None if another process has it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o666)
    except OSError as error:
        raise write_failure(path, error) from error
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    except OSError as error:  # some network file systems are mounted without locks
        logger.warning("%s cannot be locked (%s), so nothing guards its use", path, error)
    return descriptor


def _flush(path: Path) -> None:
    """Force the data to disk: a network file system may report a full disk no sooner."""
    for file in path.rglob("*") if path.is_dir() else [path]:
        if file.is_file():
            with file.open("rb+") as handle:
                os.fsync(handle.fileno())


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink(missing_ok=True)
