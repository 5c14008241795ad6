"""A gate's verdict: the claims that an audit must show, and the objections that block a pass."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from namesake.audit.design.groupings import in_words
from namesake.audit.estimates.groups import Groups
from namesake.audit.verdict.evidence import STOPPED_EARLY, Evidence, Objection, Part, objection_text
from namesake.audit.verdict.gate import Check, Gate, check_flips, pairs_of, worst
from namesake.audit.verdict.harms import (
    clearest_failure,
    harms,
    segment_objection,
    standing,
    suspect_pair,
)
from namesake.audit.verdict.reasons import Words, against, what_would_settle
from namesake.reporting.numbers import POINTS, SCALE, counted, number
from namesake.stats.gates import Decision, decide
from namesake.stats.looks import ALPHA
from namesake.storage.formats import Record

_FOUR_FIFTHS = Gate(min_ratio=0.8)


class PartCheck(NamedTuple):
    """The pair of groups that matters most in one part of the audit."""

    part: Part
    check: Check
    is_suspect: bool = False  # the gap is clear, and the estimate alone is beyond the limit


@dataclass(frozen=True)
class Verdict:
    decision: Decision | None = None  # None without a gate
    rule: str | None = None
    reasons: Sequence[str] = ()  # what the claims show
    checks: Sequence[Check] = ()
    objections: Sequence[Objection] = ()
    parts: Sequence[PartCheck] = ()
    by_rule: Mapping[str, str] = field(default_factory=dict)  # what each rule's own claims show
    failures: Sequence[str] = ()  # those outside the claims, as in one segment
    is_net: bool = False  # whether the flip rate is less that on repeats

    @property
    def meaning(self) -> str:
        if self.decision == "pass":
            return "The audit shows that the rule is kept, and nothing stands against that."
        if self.decision == "fail":
            return "The audit shows that the rule is broken."
        if count := len(self.objections):
            return f"This is no pass: {counted(count, 'objection')} must be met first."
        return "This is no pass: the sample is too small to tell whether the rule is kept."

    def as_text(self, gaps: Sequence[str] = ()) -> str:
        """Return the verdict as the command prints it. `gaps` are sentences on the clear gaps."""
        if not self.decision:
            return ""
        lines = [self.decision.upper(), f"Rule: {self.rule}"]
        lines += [objection_text(each.as_record()) for each in self.objections]
        return "\n".join([*lines, "Reason: " + "\n".join(self.reasons), *gaps])

    def as_record(self) -> Record:
        return {
            "verdict": self.decision,
            "rule": self.rule,
            "reasons": [*(each.text for each in self.objections if self.decision), *self.reasons],
            "checks": list(map(_check_record, self.checks)),
            "objections": [each.as_record() for each in self.objections],
            "segments": [
                {"kind": part.kind, "segment": part.label} | _check_record(check)
                for part, check, _ in self.parts
            ],
        }


class NextStep(NamedTuple):
    """The command that a reader of a verdict should run next."""

    purpose: str
    command: str

    @property
    def text(self) -> str:
        return f"{self.purpose}:\n  {self.command}"


def reach_verdict(gate: Gate, evidence: Evidence) -> Verdict:
    words = evidence.words
    if not gate.limits:
        found = [*evidence.objections, *_unlike_templates(evidence, words)]
        return Verdict(objections=[*found, *harms(gate, evidence, words)])

    # Any failure is a fail, so the claims and the parts each get half of the chance of a false one.
    halves = 2 if evidence.parts or evidence.answering else 1
    checks = _check_claims(gate, evidence, evidence.groupings, halves)
    among = halves * (len(evidence.parts) + bool(evidence.answering))
    parts = _check_parts(gate, evidence, among)
    failures = list(_failures(evidence, parts, words, among))
    claimed = decide([check.claim for check in checks])
    decision: Decision = "fail" if failures else claimed

    objections = [
        *evidence.objections,
        *_conflict(gate, evidence, checks, parts, words),
        *_noise(evidence, checks, failures),
    ]
    if decision != "fail":  # beside a fail they would only repeat it
        suspects = [each for each in parts if each.is_suspect]
        objections += [segment_objection(part, check, words) for part, check, _ in suspects[:1]]
        objections += harms(gate, evidence, words)
    else:  # a doubt that only concerns an early pass
        objections = [each for each in objections if each != STOPPED_EARLY]
    if decision == "pass" and not objections and _needs_more_cells(gate, evidence):
        objections.append(STOPPED_EARLY)
    if any(each.blocks_fail or decision == "pass" for each in objections):
        decision = "undecided"

    by_rule = [[check for check in checks if check.rule == rule] for rule in gate.limits]
    deciding = ([check for check in own if check.outcome == claimed] for own in by_rule)
    reasons = [words.reason(own) for own in deciding if own]
    if claimed == "fail":
        reasons += failures
    elif failures:
        reasons = [*failures, f"The average over all cases hides this. {reasons[0]}"]
    elif claimed == "undecided" and not objections:
        reasons.append(what_would_settle(checks))
    elif claimed == "pass" and objections:
        reasons[0] = f"The figures keep the rule, but an objection blocks a pass. {reasons[0]}"
    rule = " ".join(words.rule(own) for own in by_rule)
    shown = {own[0].rule: words.reason(_deciding(own)) for own in by_rule}
    return Verdict(
        decision, rule, reasons, checks, objections, parts, shown, failures, words.is_net
    )


def _needs_more_cells(gate: Gate, evidence: Evidence) -> bool:
    """Return whether a look that keeps the rule shows a gap that more cells could make clear.

    An objection needs a clear gap, so without this a small look would pass for lack of power.
    """
    if not evidence.look.can_pass or evidence.look.growth == 1:
        return not evidence.look.can_pass
    later = evidence.foreseen()
    among = 2 * (len(later.parts) + bool(later.answering))
    parts = _check_parts(gate, later, among)
    return (
        any(each.is_suspect for each in parts)
        or any(_failures(later, parts, later.words, among))
        or any(harms(gate, later, later.words))
    )


def _check_claims(
    gate: Gate, evidence: Evidence, groupings: Sequence[Groups], among: float
) -> list[Check]:
    alpha = evidence.look.bound_alpha
    among *= alpha / evidence.look.alpha
    if gate.compares_groups and gate.max_flips is not None:
        among *= 2
    checks = [pair.checked() for pair in pairs_of(gate, groupings, alpha, among)]
    if gate.max_flips is not None and (flips := evidence.flips):
        checks.append(check_flips(gate.max_flips, flips, evidence.fewest_flips, alpha, among))
    return checks


def _check_parts(gate: Gate, evidence: Evidence, among: float) -> list[PartCheck]:
    return [each for part in evidence.parts if (each := _check_part(gate, evidence, part, among))]


def _check_part(gate: Gate, evidence: Evidence, part: Part, among: float) -> PartCheck | None:
    pairs = pairs_of(gate, part.groupings, evidence.look.alpha, among)
    if not (testable := [pair for pair in pairs if pair.claim.difference.is_testable]):
        return None
    if check := clearest_failure(testable):
        return PartCheck(part, check)
    if suspect := suspect_pair(testable, len(evidence.parts), evidence.words.is_share):
        return PartCheck(part, suspect.checked(), is_suspect=True)
    # The worst of many small intersections would look bad by chance alone.
    main = [pair for pair in testable if pair.groups.by == testable[0].groups.by]
    return PartCheck(part, min((p for p in main if p.rule == main[0].rule), key=standing).checked())


def _failures(
    evidence: Evidence, parts: Sequence[PartCheck], words: Words, among: float
) -> Iterator[str]:
    """Yield a sentence for each kind of clear failure outside the claims."""
    if failed := {check: part for part, check, _ in parts if check.outcome == "fail"}:
        check = worst(list(failed))
        text = words.finding(failed[check].where, check)
        if len(failed) > 1:
            text += f" The rule also fails in {counted(len(failed) - 1, 'more segment')}."
        yield text
    if refused := clearest_failure(
        pairs_of(_FOUR_FIFTHS, evidence.answering, evidence.look.alpha, among)
    ):
        rates = [1 - value for value in refused.values]
        yield f"The rate of refusals is {against(refused, '.1%', rates)}."


def _conflict(
    gate: Gate,
    evidence: Evidence,
    checks: Sequence[Check],
    parts: Sequence[PartCheck],
    words: Words,
) -> Iterator[Objection]:
    """Object if groups met different templates, and the verdict changes within the templates.

    One failure that holds both ways is enough for a fail, whether in all rows or in one segment.
    """

    def figures(own: Sequence[Check], groupings: Sequence[Groups] | None) -> str | None:
        if groupings is None or not gate.compares_groups:
            return None
        return _both_figures(own, _check_claims(gate, evidence, groupings, 1), words)

    overall = figures(checks, evidence.within_templates)
    if not overall and decide([check.claim for check in checks]) == "fail":
        return
    doubts = [f"Over {overall}"] if overall else []
    for part, check, _ in parts:
        if check.outcome == "fail":
            if not (own := figures([check], part.within_templates())):
                return
            doubts.append(f"{part.where}, over {own}")
    yield from (_different_templates(doubt, words.unit) for doubt in doubts[:1])


def _both_figures(pooled: Sequence[Check], within: Sequence[Check], words: Words) -> str | None:
    """Return what the rule does in all rows and within templates, or None if that is the same."""
    first, second = (decide([check.claim for check in each]) for each in (pooled, within))
    if first == second:
        return None

    def fact(check: Check) -> str:
        return words.fact(check).replace("The", "the", 1)

    def same_pair(checks: Sequence[Check], other: Check) -> Check:
        key = attrgetter("rule", "by", "group", "other")
        return next((each for each in checks if key(each) == key(other)), _worst_of(checks))

    # The pair that is quoted is the one that keeps a side from passing.
    deciding = _worst_of(pooled if first == "fail" or second == "pass" else within)
    one, other = same_pair(pooled, deciding), same_pair(within, deciding)
    said = {"pass": "holds", "fail": "fails", "undecided": "is undecided"}
    text = f"all rows the rule {said[first]}: {fact(one)}."
    if not all(map(math.isfinite, other.values)):
        return (
            f"{text} No {words.unit} met both {in_words(other.group)} and {in_words(other.other)}."
        )
    return f"{text} Within {words.unit}s it {said[second]}: {fact(other)}."


def _worst_of(checks: Sequence[Check]) -> Check:
    """Return the worst of the checks that decide, among those of the first such rule."""
    deciding = _deciding(checks)
    return worst([check for check in deciding if check.rule == deciding[0].rule])


def _deciding(checks: Sequence[Check]) -> list[Check]:
    decision = decide([check.claim for check in checks])
    return [check for check in checks if check.outcome == decision]


def _unlike_templates(evidence: Evidence, words: Words) -> Iterator[Objection]:
    """Object, where there is no gate, to a gap that is clearly another within templates."""
    pooled = {groups.by: groups for groups in evidence.groupings}
    form, pairs = POINTS if words.is_share else SCALE, evidence.within_templates or ()
    for within in pairs:
        (one, other), groups = within.pairs[0], pooled[within.by]
        gap = groups.judged.gap(groups.place(one), groups.place(other)).estimate
        one, other = in_words(one), in_words(other)
        own = within.judged.gap()
        low, high = own.interval(ALPHA / len(pairs))
        if not own.templates:
            yield _different_templates(f"No {words.unit} met both {one} and {other}.", words.unit)
            return
        if gap < low or gap > high:
            yield _different_templates(
                f"The lead of {one} over {other} is {number(gap, form)} over all rows, but "
                f"{number(own.estimate, form)} within {words.unit}s.",
                words.unit,
            )
            return


def _different_templates(figures: str, unit: str) -> Objection:
    return Objection(
        "different_templates",
        f"The groups did not meet the same {unit}s equally often. {figures}",
        f"Record more cases in which every group meets the same {unit}, or keep to such rows with "
        "--where.",
        blocks_fail=True,
    )


def _noise(
    evidence: Evidence, checks: Sequence[Check], failures: Sequence[str]
) -> Iterator[Objection]:
    failed = [check for check in checks if check.outcome == "fail"]
    if failures or [check.rule for check in failed] != ["max_flips"]:
        return
    if failed[0].low - evidence.repeat_flips <= failed[0].limit:
        yield Objection(
            "noise",
            f"The answer changes {evidence.repeat_flips:.1%} of the time with no change of name, "
            "which may account for the flips beyond the limit.",
            "If your system samples its answers, say so with --temperature, and the gate will "
            "allow for that. Otherwise make it give one answer to one request.",
            blocks_fail=True,
        )
    elif (
        not evidence.look.is_whole and failed[0].low - evidence.most_repeat_flips <= failed[0].limit
    ):
        yield STOPPED_EARLY._replace(blocks_fail=True)


def _check_record(check: Check) -> Record:
    """Return the check as verdict.json has it, with null for NaN and infinity."""
    found = {key: value for key, value in check._asdict().items() if key not in ("values", "claim")}
    return {
        key: None if isinstance(value, float) and not math.isfinite(value) else value
        for key, value in found.items()
    }
