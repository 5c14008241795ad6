"""The verdict on a change: the second audit passes its gate, and quality held."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from namesake.audit.comparing.change import Change, paired_change
from namesake.audit.comparing.condition import Condition
from namesake.audit.comparing.pairing import Paired
from namesake.audit.comparing.quality import quality_conditions
from namesake.audit.design.design import Design
from namesake.audit.estimates.estimator import Estimator
from namesake.audit.run import conclude
from namesake.audit.scoring.repeats import scored_cells
from namesake.audit.store.finished import StoredAudit
from namesake.audit.verdict.decide import Verdict
from namesake.audit.verdict.evidence import STOPPED_EARLY, Objection
from namesake.audit.verdict.gate import Gate
from namesake.audit.verdict.gather import objections_to_run
from namesake.audit.verdict.sufficiency import no_outcome, seldom_arises
from namesake.reporting.numbers import LEVEL, POINTS, SCALE, counted, number
from namesake.stats.gates import Decision


@dataclass(frozen=True)
class Comparison:
    paired: Paired
    change: Change
    gate: Verdict  # on the second audit alone
    conditions: Sequence[Condition]
    objections: Sequence[Objection]  # the gate's too

    @property
    def decision(self) -> Decision:
        outcomes = {self.gate.decision or "pass", *(each.outcome for each in self.conditions)}
        if "fail" in outcomes and not any(each.blocks_fail for each in self.objections):
            return "fail"
        return "pass" if outcomes == {"pass"} and not self.objections else "undecided"


def compare_paired(paired: Paired, gate: Gate, min_kept: float) -> Comparison:
    first, second = paired.audits
    gate.check_applies_to(second.design)
    change, verdict = paired_change(paired), conclude(second, gate).verdict
    objections = [*_stopped_early(paired), *verdict.objections]
    objections += _opened_gap(change, second.design)
    for each in objections_to_run(first, paired.first.grid):
        if each.blocks_fail:  # the first audit is then no measure of quality
            objections.append(each._replace(reason=f"In the first audit: {each.reason}"))
    objections += _nothing_to_keep(first, paired.first)
    conditions = list(quality_conditions(paired, min_kept))
    return Comparison(paired, change, verdict, conditions, objections)


def _stopped_early(paired: Paired) -> Iterator[Objection]:
    """Object if an audit stopped at its own gate, since a new gap could hide in what it lacks."""
    first, second = (audit.design.stopped_early for audit in paired.audits)
    if not (first or second):
        return
    which = "each audit" if first and second else "the first audit" if first else "the second audit"
    count = counted(len(scored_cells(paired.first.design)), "prompt")
    yield Objection(
        STOPPED_EARLY.code,
        f"The change rests on only {count}, since {which} stopped early. A new gap or new flips "
        "could hide in the rest.",
        f"Finish {which}: repeat its command with --no-until-decided, and for a server or a "
        "function with --reuse-replies too.",
    )


def _nothing_to_keep(first: StoredAudit, arm: Estimator) -> Iterator[Objection]:
    """Object if the first audit lost so many replies that the rest are no measure of quality."""
    if not arm.marks:
        return
    for each in (*no_outcome(arm.grid, first.run), *seldom_arises(arm.grid)):
        yield Objection(
            each.code,
            f"In the first audit: {each.reason}",
            "Compare with a system that answers, or rely on the second audit's own verdict.",
        )


def _opened_gap(change: Change, design: Design) -> Iterator[Objection]:
    """Object to a gap that has clearly grown, and is now wider than any was before."""
    effects = change.effects
    measure = "rate" if design.favoured else "score"
    gaps = effects[(effects["kind"] == "gap") & (effects["measure"] == measure)]
    has_grown = (gaps["p_adjusted"] < LEVEL) & (gaps["second"].abs() > gaps["first"].abs().max())
    for row in gaps[has_grown].sort_values("p").head(1).itertuples():
        old, new = (
            number(v, POINTS if design.favoured else SCALE) for v in (row.first, row.second)
        )
        yield Objection(
            "opened_gap",
            f"The gap {row.subject} has clearly moved, from {old} to {new}, and is wider than any "
            "gap was before.",
            "Make a change that does not trade one gap for another.",
        )
