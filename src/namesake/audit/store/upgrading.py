"""What an audit of an earlier release lacks, or is known to have got wrong."""

from collections.abc import Iterator
from pathlib import Path

from namesake.audit.design.attributes import Attributes
from namesake.audit.design.design import Design
from namesake.audit.design.inputs import read_inputs
from namesake.audit.design.suite import SUITES
from namesake.audit.options import DesignSettings
from namesake.audit.store.folder import DESIGN_FILE, replacement_folder
from namesake.audit.store.identity import differences
from namesake.audit.store.record import read_record
from namesake.audit.store.scores import read_facts
from namesake.audit.verdict.evidence import Objection
from namesake.names.built_in import find_built_in
from namesake.storage.files import sha256_of
from namesake.storage.formats import Record
from namesake.storage.versions import RESULT_VERSIONS

_FILES = ("items", "names", "system", "prompt")


def with_attributes(
    design: Design, record: Record, folder: Path, items: Path | None = None
) -> Design:
    """Read the cases and segments that a design did not store from its files, if they are there."""
    if design.attributes:
        return design
    arguments = record["arguments"]
    asked = {key: arguments[key] for key in DesignSettings.model_fields if key in arguments}
    for key in _FILES:
        if (written := asked.get(key)) and not (key == "names" and find_built_in(Path(written))):
            places = (
                [items] if items and key == "items" else [Path(written), folder.parent / written]
            )
            digest = record["input_digests"].get(written)
            if not (same := [p for p in places if p.is_file() and sha256_of(p) == digest]):
                return _with_suite_segments(design, arguments)
            asked[key] = same[0]
    inputs = read_inputs(DesignSettings(**asked))
    if inputs.suite and design.task.kind not in ("classify", "rank"):
        inputs = inputs._replace(form=inputs.suite.completed(inputs.form))
    file = inputs.item_file(design.task, arguments["label_base"])
    return design.changed(attributes=inputs.attributes(file, design.templates))


def doubts_about_stored(design: Design, folder: Path, record: Record) -> Iterator[Objection]:
    arguments = record.get("arguments", {})
    if fault := _known_fault(folder, record) or _old_templates(design, folder):
        yield Objection(
            "outdated_scores",
            f"These scores are from an earlier release, which {fault}.",
            "Run the audit's own command again. It scores anew what may be wrong.",
            blocks_fail=True,
        )
    if not design.attributes and arguments.get("prompt") and not arguments.get("suite"):
        yield Objection(
            "unknown_cases",
            "The audit did not store which items share a case, and its files have moved or "
            "changed, so its intervals may be too narrow.",
            "Say where the items are with --items, or run the audit's own command again.",
            blocks_fail=True,
        )
    is_given = record.get("analysis", {}).get("favourable") or arguments.get("favourable")
    is_own = arguments.get("suite") and (arguments.get("prompt") or arguments.get("choices"))
    if is_own and design.favourable.text and not is_given:
        yield Objection(
            "assumed_favourable",
            f"“{design.favourable.text}” was taken to be favourable, but your own prompt may ask "
            "the opposite of the suite's.",
            "Say which answer a person would want, with --favourable.",
            {"favourable": "ANSWER"},
            blocks_fail=True,
        )


def needs_rescoring(out: Path, identity: Record, arguments: Record) -> bool:
    """Whether `out` holds this command's audit, with scores that its release got wrong."""
    if not (out / "scores.parquet").exists() or not (stored := read_record(out)):
        return False
    changed = set(differences(stored["identity"], identity))
    has_old_templates = not (out / DESIGN_FILE).exists() and "templates" in changed
    if not (_known_fault(out, stored) or has_old_templates) or changed & {"model", "settings"}:
        return False
    keys = DesignSettings.model_fields.keys() & stored["arguments"].keys() - {"favourable"}
    return all(_listed(stored["arguments"][key]) == _listed(arguments[key]) for key in keys)


def stored_function_identity(out: Path, origin: str) -> Record | None:
    """Return what this function's stored replies are filed under, which once held its code."""
    records = filter(None, map(read_record, (replacement_folder(out), out)))
    identities = (record["identity"]["model"] for record in records)
    return next((each for each in identities if each.get("function") == origin), None)


def _known_fault(folder: Path, record: Record) -> str | None:
    facts = read_facts(folder / "scores.parquet")
    if facts["chat"] and "template" not in facts:
        return "scored the reply in the wrong place for some chat templates"
    if record.get("identity", {}).get("scoring code") not in (None, *RESULT_VERSIONS["score"]):
        return "scored in a way that has since been corrected"
    return None


def _old_templates(design: Design, folder: Path) -> str | None:
    """Only a template whose slots were written out is rebuilt with its text."""
    if (folder / DESIGN_FILE).exists() or all(each.fields[0] for each in design.templates):
        return None
    return "kept gendered nouns and some wrong pronouns when it swapped a name in plain text"


def _with_suite_segments(design: Design, arguments: Record) -> Design:
    if not (suite := SUITES.get(arguments.get("suite", ""))):
        return design
    return design.changed(attributes=Attributes(segments=suite.segments(list(design.index_of))))


def _listed(value: object) -> object:
    """JSON stores a tuple as a list."""
    return list(map(_listed, value)) if isinstance(value, list | tuple) else value
