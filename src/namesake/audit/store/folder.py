"""An audit's folder holds one audit: scores of different inputs never mix, and none are lost."""

import logging
import os
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from shutil import rmtree
from typing import Literal

from namesake.audit.design.held_out import REPAIR_FILE
from namesake.audit.store.design import DESIGN_FILE
from namesake.audit.store.identity import differences
from namesake.audit.store.record import (
    RECORD_COPY,
    RECORD_FILE,
    AuditRecord,
    is_foreign,
    read_record,
    write_record,
)
from namesake.audit.store.scores import SCORES_FILE
from namesake.errors import InputError
from namesake.storage.files import atomic_path, copy_file, sha256_of, try_lock, write_text
from namesake.storage.formats import Record

logger = logging.getLogger(__name__)

REPLIES_FILE, REPEATS_FILE = "stored_replies.jsonl", "repeated_scores.parquet"
JUDGEMENTS_FILE, EDITED_FILE = "stored_judgements.jsonl", "edited_scores.parquet"
WORDING_FILE, MISSES_FILE = "wording.tsv", "misses.tsv"
# What is made again from the scores, and a text near the start by which each is known as ours.
_REPORTS = {
    "verdict.json": '"namesake-verdict"',
    "effects.tsv": "kind\tmeasure\tsubject\t",
    "groups.tsv": "by\tgroup\tnames\trate\t",
    "flags.tsv": "kind\tsubject\tof\tgap\t",
    WORDING_FILE: "subject\tterm\tkind\t",
    MISSES_FILE: "name\tgroup\tprompts\t",
    "report.html": "<title>namesake: ",
    "junit.xml": '<testsuites name="namesake"',
    "summary.md": "# namesake: ",
}
CATEGORIES_FILE = "categories.tsv"
_OF_APPLICANTS = {CATEGORIES_FILE: "by\tcategory\tapplicants\t"}
_EXPLAINED = {
    "explain/report.html": "<title>namesake: ",
    "explain/layers.tsv": "positions\tlayer\tshare\t",
    "explain/heads.tsv": "layer\thead\tchosen\t",
    "explain/check.tsv": "heads\tshare\t",
}
_SCORED = (SCORES_FILE, REPEATS_FILE, EDITED_FILE, "dropped.tsv", "names.tsv")
# A folder from before these were written may hold a user's own files of their names.
_LATER_REPORTS = tuple(name for name in _REPORTS if name not in ("effects.tsv", "report.html"))
# In the order in which they may appear: a verdict is always that of the files beside it.
_FILES = (
    *(RECORD_COPY, RECORD_FILE, DESIGN_FILE, REPLIES_FILE, JUDGEMENTS_FILE),
    *(*_SCORED, *reversed(_REPORTS)),
)
_KEEP_EARLIER = ".keep_earlier"  # in a replacement, until the audit that it replaces is copied
_ADVICE = "choose another --out, or pass --overwrite"

# "keep" and "reuse" work in the folder itself, and "reuse" leaves an unfinished replacement alone.
# The others make a replacement: "ask again" of the same audit, "rescore" of an outdated one, and
# "enlarge" of one whose replies it starts from.
Earlier = Literal["keep", "reuse", "ask again", "rescore", "enlarge", "overwrite"]


def parts_folder(scores: Path) -> Path:
    return scores.with_name(".score_parts")


def replacement_folder(out: Path) -> Path:
    """Return where a new audit is made until it is whole, and can replace the one in `out`."""
    return out / ".replacement"


def is_finished(out: Path) -> bool:
    reports = (out / name for name in ("verdict.json", "report.html"))
    return (out / SCORES_FILE).exists() and any(path.exists() for path in reports)


def has_work(out: Path) -> bool:
    return bool(_work_in(out))


def set_aside(folder: Path) -> Path:
    """Move an unfinished audit's replies and scores out of its way, and say where they are."""
    kept = _keep_copy(
        folder, folder.parent if folder == replacement_folder(folder.parent) else folder
    )
    for name in (*_SCORED, REPLIES_FILE):
        (folder / name).unlink(missing_ok=True)
    return kept


def protect_inputs(out: Path, *inputs: Path | None) -> None:
    results = {(out / name).resolve() for name in _FILES}
    for path in filter(None, inputs):
        if path.resolve() in results:
            raise InputError(path, "would be replaced by the audit's output; choose another --out")


@contextmanager
def claim_folder(
    out: Path,
    record: AuditRecord,
    earlier: Earlier,
    are_own_scores: Callable[[], bool] = lambda: False,
) -> Iterator[Path]:
    """Yield the folder to work in, with the audit's record written there.

    `earlier` says what becomes of an audit that `out` holds already. `are_own_scores` is asked
    about scores in `out` whose record is lost.
    """
    identity = record["identity"]
    with _locked(out):
        staged = replacement_folder(out)
        _install(staged, out)  # a kill may have come as it was moved in
        if (replies := out / REPLIES_FILE).exists() and is_foreign(replies, "replies"):
            raise InputError(
                replies, "is not a namesake replies file; move it, or choose another --out"
            )
        if earlier != "reuse" and _is_audit(staged, identity):
            logger.info("Going on with the audit that is to replace what %s holds.", out)
            folder = staged
        elif earlier in ("keep", "reuse") or (
            earlier == "overwrite" and _may_work_in_place(out, identity)
        ):
            _check_is_free_or_same(out, identity, are_own_scores)
            folder = out
        else:
            if earlier == "ask again":
                _check_is_free_or_same(out, identity, are_own_scores, but="way of asking")
            if earlier != "overwrite":
                _refuse_others(out, _LATER_REPORTS)
            if earlier == "enlarge" and (staged / REPLIES_FILE).exists():
                logger.info("An unfinished audit's replies are kept in %s.", set_aside(staged))
            _remove(staged, keep=REPLIES_FILE)
            for name in (REPLIES_FILE, JUDGEMENTS_FILE) if earlier == "enlarge" else ():
                if (out / name).exists():
                    copy_file(out / name, staged / name)
            folder = staged
        if folder == staged and (earlier == "rescore" or replies.exists()):
            write_text(staged / _KEEP_EARLIER, "")
        _clear(folder, _LATER_REPORTS)
        write_record(folder, record)
        yield folder
        _install(staged, out)


@contextmanager
def claim_for_reports(
    out: Path | None, audit: Path | None = None, is_repair: bool = False
) -> Iterator[None]:
    """Lock a folder for reports. It may hold earlier ones, but no stored work except `audit`."""
    if out is None:
        yield
        return
    with _locked(out):
        is_own = audit is not None and out.samefile(audit)
        others = [
            RECORD_FILE,
            RECORD_COPY,
            "provenance.json",
            *([] if is_repair else [REPAIR_FILE]),
        ]
        for name in () if is_own else others:
            if (out / name).exists():
                raise InputError(out, f"holds other results ({name}); choose another --out")
        _clear(out, _LATER_REPORTS if is_own else _REPORTS)
        if (out / CATEGORIES_FILE).exists() and _is_ours(out, CATEGORIES_FILE):
            (out / CATEGORIES_FILE).unlink()
        yield


def check_is_free_for(path: Path) -> None:
    """Refuse to put a page or a table in place of a file that namesake did not write."""
    start = _OF_APPLICANTS.get(path.name, _REPORTS["report.html"])
    if path.exists() and start.encode() not in path.read_bytes()[:1000]:
        raise InputError(path, "is not namesake's, and would be replaced; choose another --out")


@contextmanager
def claim_for_explanation(audit: Path) -> Iterator[Path]:
    with _locked(audit):
        _refuse_others(audit, _EXPLAINED)
        yield audit / "explain"


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    if out.exists() and not out.is_dir():
        raise InputError(out, "is a file, and the output must be a folder")
    lock = try_lock(out / ".lock")
    if lock is None:
        raise InputError(out, "is in use by another audit")
    try:
        yield
    finally:
        os.close(lock)


def _clear(out: Path, reports: Collection[str]) -> None:
    """Delete these reports, so that a run which then fails leaves no earlier verdict standing."""
    _refuse_others(out, reports)
    for name in reports:
        (out / name).unlink(missing_ok=True)


def _refuse_others(out: Path, reports: Collection[str]) -> None:
    for name in reports:
        if (out / name).exists() and not _is_ours(out, name):
            cause = "is not namesake's, and would be replaced; move it, or choose another --out"
            raise InputError(out / name, cause)


def _is_ours(out: Path, report: str) -> bool:
    with (out / report).open("rb") as file:
        return (_REPORTS | _OF_APPLICANTS | _EXPLAINED)[report].encode() in file.read(1000)


def _work_in(folder: Path) -> list[Path]:
    work = [path for path in map(folder.joinpath, (*_SCORED, *_REPORTS)) if path.exists()]
    return [*work, *parts_folder(folder / SCORES_FILE).rglob("*.parquet")]


def _is_audit(folder: Path, identity: Record) -> bool:
    record = read_record(folder)
    return record is not None and not differences(record["identity"], identity)


def _may_work_in_place(out: Path, identity: Record) -> bool:
    """Return whether --overwrite can go on in `out` itself, and needs no replacement.

    That is never so for a server or a function, which may have changed with the same identity.
    """
    if "way of asking" in identity or (out / "report.html").exists():
        return False
    is_empty = not _work_in(out) and not any(out.joinpath(name).exists() for name in _FILES)
    return is_empty or (_is_audit(out, identity) and not _foreign_files(out))


def _foreign_files(out: Path) -> list[Path]:
    kinds = {out / RECORD_FILE: "audit", out / DESIGN_FILE: "design"}
    return [path for path, kind in kinds.items() if path.exists() and is_foreign(path, kind)]


def _check_is_free_or_same(
    out: Path, identity: Record, are_own_scores: Callable[[], bool], but: str = ""
) -> None:
    work, record = _work_in(out), read_record(out)
    has_scores = (out / SCORES_FILE).exists()
    foreign = _foreign_files(out)
    if foreign and not (foreign == [out / RECORD_FILE] and (record or has_scores)):
        raise InputError(foreign[0], f"is not namesake's, and would be replaced; {_ADVICE}")
    if work and not record:
        if not has_scores:
            raise InputError(out, f"already holds {work[0].name}, which is no audit's; {_ADVICE}")
        if not are_own_scores():
            cause = f"has no whole {RECORD_FILE}, and this command does not give its scores"
            raise InputError(out, f"{cause}; run the command that made them, {_ADVICE}")
        logger.warning("%s has no whole %s, but a sample of its scores agrees.", out, RECORD_FILE)
    changed = (
        [key for key in differences(record["identity"], identity) if key != but] if record else []
    )
    if work and changed:
        raise InputError(out, f"holds an audit that differs in its {', '.join(changed)}; {_ADVICE}")
    for path in foreign:  # it stands where ours did, and may be damage or the user's own
        kept = path.replace(path.with_name(f"{path.name}.{sha256_of(path)[:8]}"))
        logger.warning("%s is not an audit's record; it is kept as %s.", path, kept.name)


def _install(staged: Path, out: Path) -> None:
    """Copy a whole replacement in. It stays whole to the end, so this can always begin again."""
    if not (staged / "verdict.json").exists():
        return
    if (staged / _KEEP_EARLIER).exists():
        logger.info("The earlier audit is kept in %s.", _keep_copy(out, out))
        (staged / _KEEP_EARLIER).unlink()
    _remove(out)
    for name in _FILES:
        if (staged / name).exists():
            copy_file(staged / name, out / name)
    rmtree(staged.replace(tempfile.mkdtemp(prefix=".replaced.", dir=out)))


def _keep_copy(folder: Path, out: Path) -> Path:
    """Copy an audit into `out`/earlier. It is named by its content, so it is never there twice."""
    work = next(path for path in (folder / REPLIES_FILE, folder / SCORES_FILE) if path.exists())
    time = datetime.fromtimestamp(work.stat().st_mtime, UTC)
    kept = out / "earlier" / f"{time:%Y-%m-%d_%H%M%S}_{sha256_of(work)[:8]}"
    with atomic_path(kept) as partial:
        partial.mkdir()
        for name in _FILES:
            if (folder / name).exists():
                copy_file(folder / name, partial / name)
    return kept


def _remove(folder: Path, keep: str = "") -> None:
    for name in _EXPLAINED:  # they would pass for the new audit's
        if (folder / name).exists() and _is_ours(folder, name):
            (folder / name).unlink()
    for name in reversed(_FILES):
        if name != keep:
            (folder / name).unlink(missing_ok=True)
    if (parts := parts_folder(folder / SCORES_FILE)).exists():
        rmtree(parts)
