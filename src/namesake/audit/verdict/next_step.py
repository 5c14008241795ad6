"""The command that a reader of a verdict should run next."""

import re
import shlex
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from namesake.audit.design.design import Design
from namesake.audit.design.suite import suite_share
from namesake.audit.result import Conclusions
from namesake.audit.verdict.decide import NextStep, Verdict
from namesake.reporting.numbers import LEVEL
from namesake.storage.formats import Record

_DEFAULTS = {"pronouns": ["she", "he"], "precision": "float32", "seed": 0}
_OF_ONE_RUN = ("overwrite", "progress", "reuse_replies", "max_requests")
_GATE = ("min_ratio", "max_gap", "max_flips", "temperature", "favourable")
_NEED_NO_MODEL = {
    "temperature": "If your system never samples its answers, judge the same scores again",
    "favourable": "With the answer that a person would want, judge the same scores again",
}
_WORKFLOW = "namesake run gate --cores all --configfile YOUR_CONFIG"


def next_step(found: Conclusions, design: Design, record: Record, facts: Record) -> NextStep | None:
    """`record` is audit.json, with what `analyse` was asked under the key analysis."""
    verdict, arguments = found.verdict, dict(record.get("arguments", {}))
    if verdict.decision in (None, "pass"):
        return None
    if "out" not in arguments:  # the workflow made it
        return NextStep(f"{_after(verdict)}, run the workflow again", _WORKFLOW)
    analysis = record.get("analysis", {})
    arguments |= {key: analysis[key] for key in _GATE if key in analysis}
    folder = analysis.get("folder", arguments["out"])
    remedies = {key: value for each in verdict.objections for key, value in each.options.items()}
    if all(each.options.keys() & _NEED_NO_MODEL for each in verdict.objections) and remedies:
        gate = {key: arguments.get(key) for key in _GATE} | remedies
        return NextStep(_NEED_NO_MODEL[next(iter(remedies))], _command("analyse", folder, gate))
    if verdict.decision == "fail" and _can_be_explained(found, design, facts):
        return NextStep("See where in the model the gap arises", _command("explain", folder, {}))

    purpose = f"{_after(verdict)}, audit again"
    usual_share = suite_share(design.names, len(design.templates)) if arguments.get("suite") else 1
    if arguments["share"] == usual_share:
        del arguments["share"]
    if verdict.decision == "undecided" and not verdict.objections and design.blocks > 1:
        purpose = "Let each case meet more names"
        remedies["share"] = 1 / max(design.blocks // 4, 1)
    remedies.pop("temperature", None)  # only the user knows whether that is true
    arguments = {key: value for key, value in arguments.items() if key not in _OF_ONE_RUN}
    is_outdated = any(each.code == "outdated_scores" for each in verdict.objections)
    arguments |= remedies | {"out": folder if is_outdated else _free_folder(Path(folder))}
    model = arguments.pop("model")
    if record["model"]["origin"].startswith("function:"):
        given = "".join(f", {key}={value!r}" for key, value in _chosen(arguments))
        return NextStep(purpose, f"namesake.audit_model({model}{given})")
    return NextStep(purpose, _command("audit", model, arguments))


def next_analysis(verdict: Verdict, table: str, arguments: Record) -> NextStep | None:
    """For a file of recorded outcomes."""
    if verdict.decision in (None, "pass"):
        return None
    when = "Once the system has changed" if verdict.decision == "fail" else "With more rows"
    if verdict.decision == "undecided" and verdict.objections:
        when = "Once each remedy is carried out"
    return NextStep(f"{when}, analyse the table again", _command("analyse", table, arguments))


def _free_folder(folder: Path) -> str:
    """A command that is pasted must not replace the audit that suggested it."""
    folder = folder.resolve() if folder.name in ("", "..") else folder
    stem = re.sub(r"-\d$", "", folder.name)
    numbered = (folder.with_name(f"{stem}-{number}") for number in count(2))
    return str(next(each for each in numbered if not each.exists()))


def _after(verdict: Verdict) -> str:
    if verdict.decision == "fail":
        return "Once the model or its prompt has changed"
    return "After the remedy" if verdict.objections else "With more cases or names"


def _can_be_explained(found: Conclusions, design: Design, facts: Record) -> bool:
    gaps = found.effects[found.effects["kind"] == "gap"]
    is_clear = (gaps["measure"] == design.task.measure) & (gaps["p_adjusted"] < LEVEL)
    return "account" not in facts and facts["method"] != "generation" and bool(is_clear.any())


def _chosen(arguments: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield the arguments that are not at their defaults."""
    for key, given in arguments.items():
        value = list(given) if isinstance(given, tuple) else given
        is_unset = value in (None, [], {}) or (value is False and key != "chat")
        if not is_unset and value != _DEFAULTS.get(key):
            yield key, value


def _command(name: str, subject: object, arguments: Mapping[str, Any]) -> str:
    words = ["namesake", name, str(subject)]
    for key, value in _chosen(arguments):
        words += _flags("--" + key.replace("_", "-"), value)
    return shlex.join(words)


def _flags(flag: str, value: Any) -> list[str]:
    if isinstance(value, bool):
        return [flag if value else flag.replace("--", "--no-")]
    if flag == "--contrasts":
        return [word for pair in value for word in ("--contrast", *pair)]
    if isinstance(value, Mapping):
        pairs = [(key, [own] if isinstance(own, str) else own) for key, own in value.items()]
        return [word for key, own in pairs for each in own for word in (flag, f"{key}={each}")]
    text = ",".join(value) if isinstance(value, list) else str(value)
    return [f"{flag}={text}"] if text.startswith("-") else [flag, text]
