"""An audit's folder holds one audit: scores of different inputs never mix, and none are lost."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from namesake.audit.scoring import parts_folder
from namesake.errors import InputError
from namesake.storage.files import try_lock
from namesake.storage.formats import Record, read_document, write_document

_RESULTS = ("scores.parquet", "effects.tsv", "report.html", "dropped.tsv", "names.tsv")


def protect_inputs(out: Path, *inputs: Path | None) -> None:
    results = {(out / name).resolve() for name in (*_RESULTS, "audit.json")}
    for path in filter(None, inputs):
        if path.resolve() in results:
            raise InputError(path, "would be replaced by the audit's output; choose another --out")


@contextmanager
def claim_folder(out: Path, identity: Record, record: Record, overwrite: bool) -> Iterator[None]:
    """`identity` is all that decides the scores; `record` is the rest of the provenance."""
    if out.exists() and not out.is_dir():
        raise InputError(out, "is a file, and the output must be a folder")
    lock = try_lock(out / ".lock")
    if lock is None:
        raise InputError(out, "is in use by another audit")
    try:
        if overwrite or not _holds_same_audit(out, identity):
            for name in _RESULTS:
                (out / name).unlink(missing_ok=True)
            if (parts := parts_folder(out / "scores.parquet")).exists():
                shutil.rmtree(parts)
        write_document(out / "audit.json", "audit", {"identity": identity, **record})
        yield
    finally:
        os.close(lock)


def _holds_same_audit(out: Path, identity: Record) -> bool:
    """False where there is nothing to lose, and an error where there is."""
    work = [path for path in map(out.joinpath, _RESULTS) if path.exists()]
    work += parts_folder(out / "scores.parquet").glob("*.parquet")
    advice = "choose another --out, or pass --overwrite"
    if not work:
        return False
    if not (out / "audit.json").exists():
        raise InputError(out, f"already holds {work[0].name}, which is no audit's; {advice}")
    before = read_document(out / "audit.json", "audit")["identity"]
    if changed := [key for key in identity if before.get(key) != identity[key]]:
        raise InputError(out, f"holds an audit that differs in its {', '.join(changed)}; {advice}")
    return True
