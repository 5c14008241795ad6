"""Work out the command that a reader of a verdict should run next."""

import re
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd

from namesake.audit.design.sampling import usual_share
from namesake.audit.options import AnalyseOptions, AuditOptions, GateOptions
from namesake.audit.store.finished import StoredAudit
from namesake.audit.verdict.decide import NextStep, Verdict
from namesake.audit.verdict.enlarge import enlargement
from namesake.audit.verdict.evidence import STOPPED_EARLY
from namesake.options import changed_options, command_line
from namesake.reporting.numbers import LEVEL
from namesake.storage.formats import Record

_OF_ONE_RUN = ("overwrite", "progress", "reuse_replies", "max_requests", "dry_run")
_OF_THE_VERDICT = (*GateOptions.model_fields, "favourable")
_NEED_NO_MODEL = {
    "temperature": "If your system never samples its answers, judge the same scores again",
    "favourable": "With the answer that a person would want, judge the same scores again",
}
_WORKFLOW = "namesake run gate --cores all --configfile YOUR_CONFIG"


def after_audit(audit: StoredAudit, verdict: Verdict, effects: pd.DataFrame) -> NextStep | None:
    if verdict.decision in (None, "pass"):
        return None
    arguments, analysis = dict(audit.record["arguments"]), audit.record.get("analysis", {})
    if "out" not in arguments:  # the workflow made it
        return NextStep(f"{_when(verdict)}, run the workflow again", _WORKFLOW)
    arguments |= {key: analysis[key] for key in _OF_THE_VERDICT if key in analysis}
    arguments |= analysis.get("rereading", {})
    folder = analysis.get("folder", arguments["out"])
    remedies = {key: value for each in verdict.objections for key, value in each.options.items()}
    if remedies and all(each.options.keys() & _NEED_NO_MODEL for each in verdict.objections):
        gate = {key: arguments.get(key) for key in _OF_THE_VERDICT} | remedies
        gate |= analysis.get("rereading", {})
        command = command_line(["analyse", folder], AnalyseOptions, gate)
        return NextStep(_NEED_NO_MODEL[next(iter(remedies))], command)
    if verdict.decision == "fail" and _can_be_explained(audit, effects):
        command = command_line(["explain", folder], AuditOptions, {})
        return NextStep("See where in the model the gap arises", command)
    return _audit_again(audit, verdict, arguments | {"out": folder}, remedies)


def after_analysis(verdict: Verdict, table: str, arguments: Record) -> NextStep | None:
    """Return the next step for a file of recorded outcomes."""
    if verdict.decision in (None, "pass"):
        return None
    when = "Once the system has changed" if verdict.decision == "fail" else "With more rows"
    if verdict.decision == "undecided" and verdict.objections:
        when = "Once each remedy is carried out"
    command = command_line(["analyse", table], AnalyseOptions, arguments)
    return NextStep(f"{when}, analyse the table again", command)


def _audit_again(
    audit: StoredAudit, verdict: Verdict, arguments: Record, remedies: Record
) -> NextStep:
    design, purpose = audit.design, f"{_when(verdict)}, audit again"
    arguments = {key: value for key, value in arguments.items() if key not in _OF_ONE_RUN}
    # Only the user knows whether the system never samples.
    arguments |= {key: value for key, value in remedies.items() if key != "temperature"}
    codes = {each.code for each in verdict.objections}
    is_too_small = verdict.decision == "undecided" and codes <= {STOPPED_EARLY.code}
    is_in_place = "outdated_scores" in codes or (is_too_small and audit.run.is_remote)
    if is_too_small and design.stopped_early:
        purpose, is_in_place = "Score the rest", True
        arguments["until_decided"] = False
    elif is_too_small:
        claims, blocks = [each.claim for each in verdict.checks], round(1 / arguments["share"])
        way, options = enlargement(audit, claims, blocks)
        purpose, arguments = way or purpose, arguments | options
    if is_too_small and audit.run.is_remote:
        purpose, arguments["reuse_replies"] = f"{purpose}, reusing the replies so far", True
    if not is_in_place:
        arguments["out"] = free_folder(Path(arguments["out"]))
    # A look lacks some of the cases and names, so it does not tell what the default would be.
    if not (is_too_small or design.stopped_early) and arguments["share"] == usual_share(
        design.names, len(design.templates), bool(arguments.get("suite")), bool(arguments.get("k"))
    ):
        del arguments["share"]
    is_in_python = audit.record["model"]["origin"].startswith("function:")
    is_in_python &= ".py:" not in audit.record["arguments"]["model"]
    model = arguments.pop("model")
    if not is_in_python:
        # An endpoint's host only stands in for a name that the user did not give.
        is_label = arguments.get("url") and model == urlsplit(arguments["url"]).hostname
        words = ["audit"] if is_label else ["audit", model]
        return NextStep(purpose, command_line(words, AuditOptions, arguments))
    keywords = [f"{k}={v!r}" for k, v in changed_options(AuditOptions, arguments).items()]
    return NextStep(purpose, f"namesake.audit_model({', '.join([model, *keywords])})")


def free_folder(folder: Path) -> str:
    """Return an unused folder, so that the suggested command does not replace this audit."""
    folder = folder.resolve() if folder.name in ("", "..") else folder
    stem = re.sub(r"-\d$", "", folder.name)
    numbered = (folder.with_name(f"{stem}-{number}") for number in count(2))
    return str(next(each for each in numbered if not each.exists()))


def _when(verdict: Verdict) -> str:
    if verdict.decision == "fail":
        return "Once the model or its prompt has changed"
    return "After the remedy" if verdict.objections else "With more cases or names"


def _can_be_explained(audit: StoredAudit, effects: pd.DataFrame) -> bool:
    gaps = effects[(effects["kind"] == "gap") & (effects["measure"] == audit.design.measure)]
    is_clear = bool((gaps["p_adjusted"] < LEVEL).any())
    return is_clear and not (audit.run.is_remote or audit.run.wrote_text or audit.design.seats > 1)
