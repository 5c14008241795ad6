"""audit.json, without which scores cannot be told from another audit's. So it has a copy."""

import json
import logging
from contextlib import suppress
from pathlib import Path
from typing import NotRequired, TypedDict, cast

from namesake.hardware import describe_driver
from namesake.home import WORKFLOW
from namesake.models.protocol import Source
from namesake.redaction import shown_address
from namesake.storage.files import sha256_of
from namesake.storage.formats import Record, read_document, stamp, write_document

logger = logging.getLogger(__name__)

RECORD_FILE, RECORD_COPY = "audit.json", ".audit.json"


class AuditRecord(TypedDict):
    identity: Record  # all that decides the scores
    arguments: Record  # the options, as the release that made the audit had them
    model: Record  # where it came from
    judge: NotRequired[Record]
    input_digests: dict[str, str]
    driver: Record  # the release and the machine
    analysis: NotRequired[Record]  # the options of `analyse`, which are not stored here


def describe_audit(
    identity: Record, arguments: Record, model: Source, judge: Source | None, inputs: list[Path]
) -> AuditRecord:
    digests = {str(path): sha256_of(path) for path in dict.fromkeys(inputs) if path.is_file()}
    record = AuditRecord(
        identity=identity,
        arguments=arguments,
        model=model.origin,
        input_digests=digests,
        driver=describe_driver(WORKFLOW),
    )
    if judge:
        record["judge"] = judge.origin
    return _without_tokens(record)


def write_record(folder: Path, record: AuditRecord) -> None:
    for name in (RECORD_COPY, RECORD_FILE):
        write_document(folder / name, "audit", record)


def read_record(folder: Path) -> AuditRecord | None:
    """Return None if the folder has no whole record."""
    if not _is_whole(path := folder / RECORD_FILE):
        if not _is_whole(folder / RECORD_COPY):
            return None
        logger.warning("%s is missing or damaged, so its copy is used.", path)
        path = folder / RECORD_COPY
    return _without_tokens(cast(AuditRecord, read_document(path, "audit")))


def _without_tokens(record: AuditRecord) -> AuditRecord:
    """Hide what may be a secret in a server's address. Reports quote the record."""
    for key in filter(record["arguments"].get, ("base_url", "url")):
        record["arguments"][key] = shown_address(record["arguments"][key])
        record["model"]["origin"] = shown_address(record["model"]["origin"])
        record["identity"]["model"]["address"] = record["model"]["origin"]
    if record["arguments"].get("judge_url"):
        record["arguments"]["judge_url"] = shown_address(record["arguments"]["judge_url"])
    return record


def is_foreign(path: Path, kind: str) -> bool:
    """Return whether this is someone's own file. An empty or cut-off one of ours is not."""
    with path.open("rb") as file:
        start = file.read(100).strip(b"\0")
    ours = json.dumps(stamp(kind), indent=2).encode()
    return stamp(kind)["format"].encode() not in start and not ours.startswith(start)


def _is_whole(path: Path) -> bool:
    with suppress(OSError, ValueError):
        match json.loads(path.read_bytes()):
            case {"format": "namesake-audit", "identity": dict(), "arguments": dict()}:
                return True
            case {"format": "namesake-audit", "version": int(version)}:
                return version > stamp("audit")["version"]  # for reading to refuse by name
    return False
