"""The audit's two halves. All that passes between them is stored in its folder."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from namesake.audit.design.design import Design, save_design
from namesake.audit.estimates.effects import effects_table
from namesake.audit.estimates.estimator import Estimator
from namesake.audit.estimates.flags import find_flags
from namesake.audit.estimates.groups import groups_table
from namesake.audit.estimates.noise import repeat_rows, rounding_rows
from namesake.audit.outcomes import Grid, read_grid
from namesake.audit.report.details import describe
from namesake.audit.report.warnings import LONE_DOCUMENTS
from namesake.audit.result import AuditResult, Conclusions, publish
from namesake.audit.scoring.drift import changed_midway
from namesake.audit.scoring.judging import judge_replies
from namesake.audit.scoring.local import score_resumably
from namesake.audit.scoring.remote import ask_all
from namesake.audit.store.folder import DESIGN_FILE, REPEATS_FILE
from namesake.audit.store.scores import in_brief, read_facts, read_scores
from namesake.audit.store.upgrading import doubts_about_stored
from namesake.audit.verdict.decide import reach_verdict
from namesake.audit.verdict.evidence import Objection
from namesake.audit.verdict.gate import Gate
from namesake.audit.verdict.gather import gather
from namesake.audit.verdict.next_step import next_step
from namesake.audit.verdict.sufficiency import insufficiencies, left_out
from namesake.errors import NamesakeError
from namesake.models.protocol import Model
from namesake.models.remote.asker import Asker
from namesake.stats.gates import Decision
from namesake.storage.formats import Record
from namesake.storage.tsv import write_tsv

logger = logging.getLogger(__name__)


def check_gate(gate: Gate, design: Design) -> None:
    """Refuse before the work what could not be judged after it."""
    if design.task.scale and not design.favoured:
        if design.task.kind == "rank" and (gate.min_ratio, gate.max_flips) != (None, None):
            raise NamesakeError(f"{LONE_DOCUMENTS} Only --max-gap applies, in units of the score.")
        gate.check_limits(shares=False, answers=design.has_answers)
    else:
        gate.check_limits()
    if not design.favoured and not design.task.scale and gate.compares_groups:
        example = f", such as {next(iter(design.shared))!r}" if design.shared else ""
        raise NamesakeError(f"--min-ratio and --max-gap need --favourable TEXT{example}")
    if not design.groupings and gate.compares_groups:
        raise NamesakeError("--min-ratio and --max-gap need names of two or more groups")


def score_audit(
    looks: Sequence[Design],
    model: Model,
    label: str,
    out: Path,
    progress: bool,
    judge: Model | None = None,
    decision: Callable[[Design], Decision | None] = lambda _: None,
) -> Design:
    """Store each look and the model's scores of it, until the gate decides or none is left."""
    scores = out / "scores.parquet"
    stored = read_facts(scores).get("thinning", 1) if scores.exists() else math.inf
    for number, design in enumerate(looks, 1):
        if design.thinning > stored:  # it is part of the stored scores
            continue
        if design.look:
            part = f"1 in {design.thinning}" if design.thinning > 1 else "all"
            logger.info("Look %d of %d: %s of the items.", number, len(looks), part)
        if not scores.exists():
            save_design(out / DESIGN_FILE, design)
        if design.thinning == stored:
            logger.info("Using the scores already in %s.", out)
        elif isinstance(model, Asker):
            ask_all(model, design, label, scores, progress, looks[0])
        else:
            score_resumably(model, design, label, scores, progress)
        save_design(out / DESIGN_FILE, design)
        for replies in (out / REPEATS_FILE, scores):
            if judge and replies.exists():
                judge_replies(judge, design, replies, progress)
        if design is looks[-1] or decision(design) != "undecided":
            break
    return design


def report_audit(
    design: Design,
    folder: Path,
    out: Path,
    dropped: pd.DataFrame,
    record: Record,
    gate: Gate = Gate(),  # noqa: B008 (frozen)
) -> AuditResult:
    """From the scores in `folder` to the tables and the report in `out`, with no model."""
    found, rows, dropped = conclude_stored(design, folder, dropped, record, gate)
    facts = read_facts(folder / "scores.parquet")
    scored = [i for i, each in enumerate(design.templates) if each.id not in facts["too_long"]]
    if out == folder:
        write_tsv(out / "names.tsv", design.names)
        write_tsv(out / "dropped.tsv", dropped)
    step = next_step(found, design, record, facts)
    provenance = record | {"scores": in_brief(facts)}
    return publish(found, rows, dropped, provenance, out, design.cell_count(scored), step)


def conclude_stored(
    design: Design, folder: Path, dropped: pd.DataFrame, record: Record, gate: Gate
) -> tuple[Conclusions, pa.Table, pd.DataFrame]:
    """Return the conclusions, the scores, and every item that was left out."""
    scores = folder / "scores.parquet"
    grid, facts, rows = read_grid(design, [scores]), read_facts(scores), read_scores(scores).rows
    cause = f"the model reads {facts['max_length']:,}"
    too_long = [(i, "too_long", f"It has {n:,} tokens; {cause}.") for i, n in grid.too_long.items()]
    earlier = dropped[dropped["reason"] != "too_long"].itertuples(index=False)
    dropped = pd.DataFrame([*earlier, *too_long], columns=dropped.columns)
    objections = [*doubts_about_stored(design, folder, record), *left_out(grid, dropped)]
    noise: list[Record] = []
    if "account" in facts:
        noise += repeat_rows(grid, rows, folder / REPEATS_FILE)
        objections += changed_midway(grid, rows, facts)
    arguments = record.get("arguments", {})
    return conclude(grid, facts, gate, rows, noise, objections, arguments), rows, dropped


def conclude(
    grid: Grid,
    facts: Record,
    gate: Gate,
    rows: pa.Table | None = None,
    noise: Sequence[Record] = (),
    objections: Sequence[Objection] = (),
    arguments: Mapping[str, object] = {},
) -> Conclusions:
    """`objections` are those that the scores alone do not show."""
    estimator = Estimator(grid)
    effects, flags = estimator.table(facts), find_flags(grid)
    if noise := [*noise, *rounding_rows(grid, facts)]:
        floor = effects_table(noise, facts["model"], facts["epoch"], facts["stage"])
        effects = pd.concat([effects, floor], ignore_index=True)
    details = describe(grid, facts, effects, flags, rows)
    evidence = replace(
        gather(estimator, gate, arguments),
        objections=[*objections, *insufficiencies(grid, facts, effects)],
        repeat_flips=sum(row["first"] for row in noise if row["measure"] == "flip_rate"),
    )
    verdict = reach_verdict(gate, evidence, details)
    return Conclusions(effects, groups_table(evidence.groupings), flags, verdict, details)
