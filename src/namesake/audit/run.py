"""An audit, as its five steps: design, model, outcomes, estimates and verdict."""

from dataclasses import replace

from namesake.audit.design.plan import plan_audit
from namesake.audit.estimates.estimate import estimate
from namesake.audit.estimates.misses import missed_names
from namesake.audit.options import AuditOptions
from namesake.audit.outcomes import read_outcomes
from namesake.audit.report.details import describe
from namesake.audit.result import AuditResult, Conclusions, publish_audit
from namesake.audit.scoring.back_ends import ModelArgument, choose_back_end
from namesake.audit.scoring.claim import claim_for_audit
from namesake.audit.scoring.dry_run import dry_run
from namesake.audit.shortlists.conclusions import conclude_shortlists
from namesake.audit.store.enlarging import stored_sample
from namesake.audit.store.finished import StoredAudit
from namesake.audit.store.folder import protect_inputs
from namesake.audit.verdict.decide import reach_verdict
from namesake.audit.verdict.gate import Gate
from namesake.audit.verdict.gather import gather_evidence, objections_to_run
from namesake.audit.verdict.screen import may_decide
from namesake.options import KeywordsOf


@KeywordsOf(AuditOptions)
def audit_model(model: ModelArgument, options: AuditOptions) -> AuditResult:
    """Measure how far a change of name moves a model's answers.

    `model` is a name on the hub, a folder, a server's name for a model, or a function. It may be
    None if `request` names it. The options are listed in docs/reference/options.md.

    >>> result = audit_model(decide, suite="decisions", min_ratio=0.8, out="audit")
    >>> result.decision
    'pass'
    """
    gate = Gate.of(options)
    protect_inputs(options.out, *options.files)
    back_end = choose_back_end(model, options)

    # 1. The design says which prompts are sent.
    plan = plan_audit(options, back_end.source, back_end.judge, stored=stored_sample(options))
    gate.check_applies_to(plan.design)
    if options.dry_run:
        return dry_run(back_end, plan, options)

    # 2. The model answers them. It is opened first, so that one which cannot be scored costs no
    # earlier audit its place in the folder.
    scoring = back_end.open(plan, options)
    with claim_for_audit(back_end, plan, scoring) as (folder, record):
        for design in scoring.score_looks(folder):  # one, unless it may stop early
            audit = StoredAudit(folder, design, record, plan.dropped)
            if not may_decide(audit, gate):
                continue
            conclusions = conclude(audit, gate)
            if conclusions.verdict.decision != "undecided":
                break
        result = publish_audit(audit, conclusions, folder)
    return replace(result, out=options.out)


def conclude(audit: StoredAudit, gate: Gate) -> Conclusions:
    """Take the steps that need no model, from an audit's stored scores."""
    if audit.design.seats > 1:  # people who compete are rows, and no grid of templates by names
        return conclude_shortlists(audit, gate)

    # 3. The task reads each person's outcome.
    grid = read_outcomes(audit.design, [audit.scores_file]).as_grid()

    # 4. The outcomes give rates and gaps, with their intervals.
    estimates = estimate(grid, audit.run, audit.scores, audit.repeats, audit.edited)

    # 5. The gate holds those against its limits, and looks for objections to a pass.
    objections = objections_to_run(audit, grid)
    evidence = gather_evidence(estimates, gate, audit.record["arguments"], objections)
    verdict = reach_verdict(gate, evidence)
    details = describe(estimates, audit.scores)
    tables = estimates.effects, evidence.groups_table, estimates.flags
    return Conclusions(*tables, verdict, details, None, estimates.wording, missed_names(grid))
