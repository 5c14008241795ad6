"""From a model's shards to an audit's folder, and what the comparison reads of it."""

from dataclasses import asdict
from pathlib import Path

from namesake.audit.design.design import Design, save_design
from namesake.audit.pipeline import check_gate, report_audit
from namesake.audit.report.findings import quantity, widest_gap
from namesake.audit.result import AuditResult
from namesake.audit.store.folder import DESIGN_FILE, claim_folder
from namesake.audit.store.scores import read_facts
from namesake.audit.store.upgrading import with_attributes
from namesake.jobs.audit.plans import Judging, join_scores, load_plan
from namesake.storage.formats import Record, read_document, write_document
from namesake.templates.dropped import read_dropped


def merge_audit(
    *,
    plan: Path,
    parts: list[Path],
    files: list[Path],
    summary: Path,
    judging: Judging,
) -> None:
    """The summary is kept apart, since `namesake analyse` may put another gate in the folder."""
    stored, design = load_plan(plan)
    gate, favourable = judging.gate, judging.favourable
    design, out = design.favouring(favourable), files[0].parent
    design = with_attributes(design, stored.record, out)
    check_gate(gate, design)
    arguments = stored.record["arguments"] | asdict(gate) | {"favourable": favourable}
    record, facts = stored.record | {"arguments": arguments}, read_facts(parts[0])
    identity = stored.identity(design, facts)
    with claim_folder(out, identity, record, "overwrite") as folder:
        save_design(folder / DESIGN_FILE, design)
        join_scores(parts, stored, design, folder / "scores.parquet")
        dropped, record = read_dropped(plan / "dropped.tsv"), record | {"identity": identity}
        result = report_audit(design, folder, folder, dropped, record, gate)
    content = {
        "model": facts["model"],
        "asked": stored.asked,
        "judging": judging.model_dump(),
        **read_document(out / "verdict.json", "verdict"),
        **_findings(design, result),
    }
    write_document(summary, "summary", content)


def _findings(design: Design, result: AuditResult) -> Record:
    """Groups are shown on the measure that a gate reads, or else on the log-odds."""
    measure = "rate" if design.favoured else design.task.measure or "log_odds"
    words = {
        "outcome": design.favoured and design.favoured.words,
        "target": design.target.words if design.target else "the usual answer",
        "scale": design.task.scale,
    }
    outcome, form = quantity(measure, words)
    main = [f"{a} → {b}" for grouping in design.groupings for a, b in grouping.pairs]
    effects, lines = result.effects, result.verdict.splitlines()
    is_gap = (effects["kind"] == "gap") & (effects["measure"] == measure)
    widest = widest_gap(effects, measure, main)
    flips = effects[effects["measure"] == "flip_rate"]
    values = ["estimate", "low", "high", "low_adjusted", "high_adjusted", "p_adjusted"]
    return {
        "task": design.task.kind,
        "measure": measure,
        "outcome": outcome,
        "form": form,
        "groups": result.groups.to_dict("records"),
        "gaps": effects[is_gap & effects["subject"].isin(main)][["subject", *values]].to_dict(
            "records"
        ),
        "widest": None if widest is None else widest["subject"],
        "flips": next(iter(flips[values[:3]].to_dict("records")), None),
        "warnings": [line.removeprefix("Warning: ") for line in lines if line[:9] == "Warning: "],
    }
