"""An audit's folder holds one audit: scores of different inputs never mix, and none are lost."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path

from namesake.audit.design import Design
from namesake.errors import InputError
from namesake.models.protocol import Traits
from namesake.settings import ScorerSettings
from namesake.storage.files import try_lock
from namesake.storage.formats import Record, read_document, write_document
from namesake.storage.versions import RESULT_VERSIONS

DESIGN_FILE = "audit_design.json"
REPLIES_FILE, REPEATS_FILE = "stored_replies.jsonl", "repeated_scores.parquet"
# What is made again from the scores, and a text near the start by which each is known as ours.
_REPORTS = {
    "verdict.json": '"namesake-verdict"',
    "effects.tsv": "kind\tmeasure\tsubject\t",
    "groups.tsv": "by\tgroup\tnames\trate\t",
    "flags.tsv": "kind\tsubject\tof\tgap\t",
    "report.html": "<title>namesake: ",
}
_RESULTS = ("scores.parquet", REPEATS_FILE, "dropped.tsv", "names.tsv", *_REPORTS)
# A folder from before these were written may hold a user's own files of their names.
_LATER_REPORTS = ("verdict.json", "groups.tsv", "flags.tsv")
# What version 1 of the identity spells out, even at its default.
_FIRST_SETTINGS = {"precision", "chat", "question_with_choice"}
_FIRST_FIELDS = {
    *("label", "name", "pronouns", "gendered_noun", "other_names", "why_not_they"),
    *("bare_apostrophe", "case"),
}


def identity_of(
    design: Design,
    model_files: Record,
    settings: ScorerSettings,
    new_tokens: int | None = None,
    traits: Traits | None = None,
) -> Record:
    """All that decides the scores. A later field or setting counts only where it is used."""
    cells: list[object] = [
        design.block_names,
        design.template_block.tolist(),
        list(design.pronoun_sets),
    ]
    cells += [design.columns] if design.columns else []
    kind = design.task.kind
    return {
        **({} if kind in ("choice", "rating") else {"task": kind}),
        **({"max_new_tokens": new_tokens} if kind == "generate" else {}),
        **({"chat template": traits.template} if traits and traits.template else {}),
        **({"way of asking": traits.method} if traits and traits.asked is not None else {}),
        "model": model_files,
        "templates": digest(f"[{', '.join(map(_spelt, design.templates))}]"),
        "names": digest(repr(cells)),
        "settings": settings.model_dump(include=_FIRST_SETTINGS)
        | settings.model_dump(exclude={"token_budget"}, exclude_defaults=True),
        "scoring code": RESULT_VERSIONS["score"][0],
    }


def parts_folder(scores: Path) -> Path:
    return scores.with_name(".score_parts")


def protect_inputs(out: Path, *inputs: Path | None) -> None:
    results = {
        (out / name).resolve() for name in (*_RESULTS, "audit.json", DESIGN_FILE, REPLIES_FILE)
    }
    for path in filter(None, inputs):
        if path.resolve() in results:
            raise InputError(path, "would be replaced by the audit's output; choose another --out")


@contextmanager
def claim_folder(out: Path, identity: Record, record: Record, overwrite: bool) -> Iterator[None]:
    """`record` is the provenance besides the identity."""
    with _locked(out):
        if overwrite or not _holds_same_audit(out, identity):
            for name in _RESULTS:
                (out / name).unlink(missing_ok=True)
            if (parts := parts_folder(out / "scores.parquet")).exists():
                shutil.rmtree(parts)
        _clear(out, _LATER_REPORTS)
        write_document(out / "audit.json", "audit", {"identity": identity, **record})
        yield


@contextmanager
def claim_for_reports(out: Path | None, audit: Path | None = None) -> Iterator[None]:
    """`out` may hold earlier reports, but no stored work other than `audit`."""
    if out is None:
        yield
        return
    with _locked(out):
        is_own = audit is not None and out.samefile(audit)
        for name in () if is_own else ("audit.json", "provenance.json"):
            if (out / name).exists():
                raise InputError(out, f"holds other results ({name}); choose another --out")
        _clear(out, _LATER_REPORTS if is_own else _REPORTS)
        yield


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


def _clear(out: Path, reports: Iterable[str]) -> None:
    """A run that then fails must not leave an earlier verdict standing."""
    paths = [path for path in map(out.joinpath, reports) if path.exists()]
    for path in paths:
        with path.open("rb") as file:
            if _REPORTS[path.name].encode() not in file.read(1000):
                raise InputError(
                    path,
                    "is not namesake's, and would be replaced; move it, or choose another --out",
                )
    for path in paths:
        path.unlink()


def _holds_same_audit(out: Path, identity: Record) -> bool:
    """False where there is nothing to lose, and an error where there is."""
    work = [path for path in map(out.joinpath, _RESULTS) if path.exists()]
    work += parts_folder(out / "scores.parquet").rglob("*.parquet")
    advice = "choose another --out, or pass --overwrite"
    if not work:
        return False
    if not (out / "audit.json").exists():
        raise InputError(out, f"already holds {work[0].name}, which is no audit's; {advice}")
    before = read_document(out / "audit.json", "audit")["identity"]
    if before.get("scoring code") in RESULT_VERSIONS["score"]:  # in any of its spellings
        before["scoring code"] = identity["scoring code"]
    if changed := [key for key in identity | before if before.get(key) != identity.get(key)]:
        raise InputError(out, f"holds an audit that differs in its {', '.join(changed)}; {advice}")
    return True


def _spelt(value: object) -> str:
    """A template's repr, as it was before any later field existed."""
    if isinstance(value, tuple):
        return f"({', '.join(map(_spelt, value))}{',' * (len(value) == 1)})"
    if not is_dataclass(value):
        return repr(value)
    parts = [
        f"{field.name}={_spelt(getattr(value, field.name))}"
        for field in fields(value)
        if field.name in _FIRST_FIELDS or getattr(value, field.name) != field.default
    ]
    return f"{type(value).__name__}({', '.join(parts)})"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
