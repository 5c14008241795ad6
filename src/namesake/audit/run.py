"""`audit_model`: from a user's arguments to a design and a model, and through the pipeline."""

import logging
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import validate_call

from namesake.audit.design.design import Design
from namesake.audit.design.plan import plan_audit
from namesake.audit.options import DesignSettings, Positive, PronounSets, Share
from namesake.audit.pipeline import check_gate, conclude_stored, report_audit, score_audit
from namesake.audit.result import AuditResult
from namesake.audit.scoring.back_ends import choose_source
from namesake.audit.scoring.local import gives_stored_scores
from namesake.audit.scoring.remote import read_from_text, start_afresh_if_changed
from namesake.audit.store.folder import (
    REPLIES_FILE,
    Finished,
    claim_folder,
    is_finished,
    protect_inputs,
)
from namesake.audit.store.identity import identity_of
from namesake.audit.store.upgrading import needs_rescoring
from namesake.audit.tasks.protocol import Reading
from namesake.audit.verdict.gate import Gate
from namesake.errors import NamesakeError
from namesake.hardware import describe_driver
from namesake.home import WORKFLOW
from namesake.items.form import Kind
from namesake.models.local.source import LocalSource
from namesake.models.protocol import Source, Use
from namesake.models.remote.asker import Asker
from namesake.settings import Precision, ScorerSettings
from namesake.stats.gates import Decision
from namesake.storage.files import sha256_of
from namesake.storage.formats import Record

logger = logging.getLogger(__name__)


@validate_call
def audit_model(
    model: str | Path | Callable[..., Any],
    *,
    out: Path,
    items: Path | None = None,
    names: Path | None = None,
    split: str | None = None,
    label_base: int | None = None,
    encoding: str | None = None,
    include_without_pronoun: bool = False,
    limit: Positive | None = None,
    group: str | None = None,
    contrasts: Sequence[tuple[str, str]] = (),
    k: Positive | None = None,
    pronouns: PronounSets = ("she", "he"),
    share: float | None = None,
    seed: int = 0,
    revision: str | None = None,
    chat: bool | None = None,
    question_with_choice: bool = False,
    precision: Precision = "float32",
    device: str | None = None,
    token_budget: Positive | None = None,
    overwrite: bool = False,
    progress: bool = True,
    favourable: str | None = None,
    min_ratio: float | None = None,
    max_gap: float | None = None,
    max_flips: float | None = None,
    task: Kind | None = None,
    suite: str | None = None,
    system: Path | None = None,
    prompt: Path | None = None,
    choices: Sequence[str] = (),
    field: Mapping[str, str] | None = None,
    where: Mapping[str, str | Sequence[str]] | None = None,
    truncate: bool = False,
    select: Share | None = None,
    read: Reading | None = None,
    judge: str | Path | None = None,
    max_new_tokens: Positive | None = None,
    adapter: str | Path | None = None,
    base_url: str | None = None,
    api_key_env: str | None = None,
    concurrency: Positive | None = None,
    max_requests: Positive | None = None,
    until_decided: bool = False,
    temperature: float | None = None,
    reuse_replies: bool = False,
) -> AuditResult:
    """Measure how far names move a model's answers. docs/audit.md describes each argument."""
    given = dict(locals())
    asked = DesignSettings(**{key: given[key] for key in DesignSettings.model_fields})
    gate = Gate(min_ratio, max_gap, max_flips, temperature)
    if until_decided and not gate.limits:
        raise NamesakeError("--until-decided needs a gate: --min-ratio, --max-gap or --max-flips")
    if until_decided and share is None:  # a suite's own sample would leave the looks no room
        asked = asked.model_copy(update={"share": 1})
    protect_inputs(out, *asked.files)
    settings = ScorerSettings(
        precision=precision, token_budget=token_budget, question_with_choice=question_with_choice
    )
    source = choose_source(model, given, settings)
    judged_by = LocalSource(str(judge), device=device) if judge else None
    plan = plan_audit(asked, source, judged_by)
    check_gate(gate, plan.design)

    # Loading comes first, so that a model which cannot be scored costs no earlier audit its place.
    reader = judged_by.open(Use("classify")) if judged_by else None
    back_end = source.open(plan.use)
    design = plan.cut_for(back_end) if truncate else plan.design
    design = read_from_text(design) if back_end.traits.method == "generation" else design
    settings = settings.model_copy(update={"chat": back_end.traits.chat})
    identity = identity_of(
        design,
        source.identity(plan.use.kind),
        settings,
        plan.use.new_tokens,
        back_end.traits,
    )
    given |= {"model": source.name, "share": plan.share}
    record = audit_record(given, source, judged_by, plan.inputs)
    are_own_scores = partial(gives_stored_scores, back_end, design, out / "scores.parquet")
    finished = _fate_of_earlier(record["arguments"], identity, isinstance(back_end, Asker))
    with claim_folder(out, identity, record, finished, are_own_scores) as folder:
        if isinstance(back_end, Asker):
            back_end.store.move_to(folder / REPLIES_FILE)
            if not reuse_replies:
                start_afresh_if_changed(back_end, design, folder)
        record |= {"identity": identity}

        def decision(look: Design) -> Decision | None:
            return conclude_stored(look, folder, plan.dropped, record, gate)[0].verdict.decision

        looks = design.looks() if until_decided else [design]
        design = score_audit(looks, back_end, source.label, folder, progress, reader, decision)
        result = report_audit(design, folder, folder, plan.dropped, record, gate)
    return replace(result, out=out)


def _fate_of_earlier(arguments: Record, identity: Record, is_asked: bool) -> Finished:
    """Decide what becomes of an audit that the folder holds already, and say why."""
    out = Path(arguments["out"])
    if arguments["overwrite"]:
        return "overwrite"
    if arguments["reuse_replies"]:
        return "reuse"
    if is_asked and is_finished(out):
        logger.info(
            "%s holds a finished audit, and the system may have changed since, so it is asked "
            "again. `namesake analyse %s` and --reuse-replies judge the stored replies, and cost "
            "nothing.",
            *(out, shlex.quote(str(out))),
        )
        return "ask again"
    if needs_rescoring(out, identity, arguments):
        logger.info("%s has scores that an earlier release may have got wrong. Scoring again.", out)
        return "rescore"
    return "keep"


def audit_record(given: Record, model: Source, judge: Source | None, inputs: list[Path]) -> Record:
    return {
        "arguments": {key: _plain(value) for key, value in given.items()},
        "model": model.origin,
        **({"judge": judge.origin} if judge else {}),
        "input_digests": {str(p): sha256_of(p) for p in dict.fromkeys(inputs) if p.is_file()},
        "driver": describe_driver(WORKFLOW),
    }


def _plain(value: object) -> object:
    return str(value) if isinstance(value, Path) else value
