"""Claim a folder for a new audit, and decide what becomes of an audit that it holds already."""

import logging
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from namesake.audit.design.plan import Plan
from namesake.audit.scoring.back_ends import BackEnd
from namesake.audit.scoring.looks import Scoring
from namesake.audit.store.enlarging import is_enlargement
from namesake.audit.store.folder import Earlier, claim_folder, is_finished
from namesake.audit.store.identity import differences, identity_of
from namesake.audit.store.record import AuditRecord, describe_audit, read_record
from namesake.audit.store.scores import SCORES_FILE
from namesake.audit.store.version_1 import needs_rescoring

logger = logging.getLogger(__name__)

_OF_THE_SAMPLE = {"templates", "names", "slates"}  # the parts of an identity


@contextmanager
def claim_for_audit(
    back_end: BackEnd, plan: Plan, scoring: Scoring
) -> Iterator[tuple[Path, AuditRecord]]:
    """Yield the folder to work in, and the record that has been written there."""
    options, source, traits = scoring.options, back_end.source, scoring.model.traits
    files, settings = source.identity(plan.use.kind), options.scorer_settings
    identity = identity_of(scoring.design, files, settings, plan.use.new_tokens, traits)
    arguments = {"model": source.name, **options.model_dump(mode="json"), "share": plan.share}
    record = describe_audit(identity, arguments, source, back_end.judge, plan.inputs)
    are_own_scores = partial(scoring.gave_scores, options.out / SCORES_FILE)
    with claim_folder(options.out, record, _fate(scoring, record), are_own_scores) as folder:
        yield folder, record


def _fate(scoring: Scoring, record: AuditRecord) -> Earlier:
    out = scoring.options.out
    if scoring.options.overwrite:
        return "overwrite"
    if scoring.options.reuse_replies:
        stored = read_record(out)
        changed = set(differences(stored["identity"], record["identity"])) if stored else set()
        share = record["arguments"]["share"]
        if changed and changed <= _OF_THE_SAMPLE and is_enlargement(scoring.design, share, out):
            logger.info("The audit in %s is enlarged, and its replies are reused.", out)
            return "enlarge"
        return "reuse"
    if needs_rescoring(out, record):
        logger.info("%s has scores that an earlier release may have got wrong. Scoring again.", out)
        return "rescore"
    if scoring.may_change and is_finished(out):
        logger.info(
            "%s holds a finished audit, and the system may have changed since, so it is asked "
            "again. `namesake analyse %s` and --reuse-replies judge the stored replies, and cost "
            "nothing.",
            *(out, shlex.quote(str(out))),
        )
        return "ask again"
    return "keep"
