"""A quick reading of an early look, so that only one which may end the audit is judged in full."""

from namesake.audit.estimates.estimator import Estimator
from namesake.audit.outcomes import read_grid
from namesake.audit.store.finished import StoredAudit
from namesake.audit.verdict.gate import Gate, check_flips, pairs_of
from namesake.audit.verdict.gather import groupings_to_judge
from namesake.stats.gates import fails


def may_decide(audit: StoredAudit, gate: Gate) -> bool:
    """Return False if the look lacks some templates, and so cannot pass, and no claim fails."""
    design, look = audit.design, audit.design.look
    if not (look and look.templates):
        return True
    estimator = Estimator(read_grid(design, [audit.scores_file]))
    claimed, _ = groupings_to_judge(design, gate, audit.record["arguments"])
    groupings = estimator.groups(claimed) if gate.compares_groups else []
    claims = [pair.claim for pair in pairs_of(gate, groupings, look.alpha)]
    if gate.max_flips is not None:
        claims.append(check_flips(gate.max_flips, estimator.flips(), None, look.alpha, 1).claim)
    return any(map(fails, claims))
