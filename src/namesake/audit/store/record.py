"""audit.json, without which scores cannot be told from another audit's. So it has a copy."""

import json
import logging
from contextlib import suppress
from pathlib import Path

from namesake.storage.formats import Record, read_document, stamp, write_document

logger = logging.getLogger(__name__)

RECORD_FILE, RECORD_COPY = "audit.json", ".audit.json"


def write_record(folder: Path, record: Record) -> None:
    for name in (RECORD_COPY, RECORD_FILE):
        write_document(folder / name, "audit", record)


def read_record(folder: Path) -> Record | None:
    """None if the folder has no whole one."""
    if _is_whole(path := folder / RECORD_FILE):
        return read_document(path, "audit")
    if not _is_whole(folder / RECORD_COPY):
        return None
    logger.warning("%s is missing or damaged, so its copy is used.", path)
    return read_document(folder / RECORD_COPY, "audit")


def is_foreign(path: Path, kind: str) -> bool:
    """Whether this is someone's own file. An empty or cut-off one of ours is not."""
    start, ours = path.read_bytes()[:100].strip(b"\0"), json.dumps(stamp(kind), indent=2).encode()
    return stamp(kind)["format"].encode() not in start and not ours.startswith(start)


def _is_whole(path: Path) -> bool:
    with suppress(OSError, ValueError):
        match json.loads(path.read_bytes()):
            case {"format": "namesake-audit", "identity": dict(), "arguments": dict()}:
                return True
            case {"format": "namesake-audit", "version": int(version)}:
                return version > stamp("audit")["version"]  # for reading to refuse by name
    return False
