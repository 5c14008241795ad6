"""Merge a model's shards into an audit's folder, and sum it up for the report of all models."""

from pathlib import Path

from namesake.audit.report.findings import collect_findings, quantity
from namesake.audit.report.leading import widest_gap
from namesake.audit.result import Conclusions, publish_audit
from namesake.audit.run import conclude
from namesake.audit.store.design import DESIGN_FILE, save_design
from namesake.audit.store.finished import StoredAudit
from namesake.audit.store.folder import claim_folder
from namesake.audit.store.scores import SCORES_FILE, read_run
from namesake.audit.store.version_1 import with_attributes
from namesake.jobs.audit.plans import Judging, join_scores, load_plan
from namesake.jobs.audit.summary import GAP_VALUES, Summary
from namesake.storage.formats import Record, read_document, write_document
from namesake.templates.dropped import read_dropped


def merge_audit(
    *, plan: Path, parts: list[Path], files: list[Path], summary: Path, judging: Judging
) -> None:
    """Write a model's audit folder, and its summary.

    The summary is kept apart, since `namesake analyse` may put another gate in the folder.
    """
    stored, design = load_plan(plan)
    out, gate, run = files[0].parent, judging.gate, read_run(parts[0])
    record = stored.audit_record(design, run)
    design = with_attributes(design.favouring(judging.favourable), record, out)
    gate.check_applies_to(design)
    record["arguments"] |= gate.model_dump() | {"favourable": judging.favourable}
    with claim_folder(out, record, "overwrite") as folder:
        save_design(folder / DESIGN_FILE, design)
        join_scores(parts, stored, design, folder / SCORES_FILE)
        audit = StoredAudit(folder, design, record, read_dropped(plan / "dropped.tsv"))
        conclusions = conclude(audit, gate)
        publish_audit(audit, conclusions, folder)
    content = Summary(
        model=run.model,
        task=design.task.name,
        asked=stored.asked,
        judging=judging.model_dump(),
        **read_document(out / "verdict.json", "verdict"),
        **_findings(conclusions, "rate" if design.favoured else design.measure or "log_odds"),
    )
    write_document(summary, "summary", content.model_dump())


def _findings(conclusions: Conclusions, measure: str) -> Record:
    effects, details = conclusions.effects, conclusions.details
    outcome, form = quantity(measure, details)
    gaps = effects[(effects["kind"] == "gap") & (effects["measure"] == measure)]
    main = gaps[gaps["subject"].isin(details.main)]
    widest = widest_gap(effects, measure, details.main)
    flips = effects[effects["measure"] == "flip_rate"]
    return {
        "measure": measure,
        "outcome": outcome,
        "form": form,
        "groups": conclusions.groups.to_dict("records"),
        "gaps": main[["measure", "subject", *GAP_VALUES]].to_dict("records"),
        "widest": None if widest is None else widest["subject"],
        "flips": next(iter(flips[["estimate", "low", "high"]].to_dict("records")), None),
        "warnings": collect_findings(effects, details).warnings,
    }
