"""The calls that a gate needs when it may stop early, against those of the whole design."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from namesake.audit.design.suite import SUITES
from namesake.audit.run import audit_model
from namesake.bench.systems import SYSTEMS, System, on_suite, suite_cases
from namesake.bench.timing import Row
from namesake.errors import NamesakeError

_VERDICTS = ("pass", "fail", "undecided")


def measure_calls(
    names: Sequence[str] | None, runs: int, whole_runs: int, share: float | None
) -> Iterator[Row]:
    """Audit simulated systems, whose right verdicts are known, under --min-ratio 0.8."""
    if unknown := [name for name in names or () if name not in SYSTEMS]:
        raise NamesakeError(f"there is no system {unknown[0]!r}; they are: {'; '.join(SYSTEMS)}")
    for name in names or SYSTEMS:
        system = SYSTEMS[name]
        early = [_audit(system, seed, share, True) for seed in range(max(runs, 1))]
        whole = [_audit(system, seed, share, False) for seed in range(max(whole_runs, 1))]
        verdicts, usual = (Counter(verdict for verdict, _ in each) for each in (early, whole))
        calls, whole_calls = ([count for _, count in each] for each in (early, whole))
        yield {
            "system": name,
            "mean_calls": round(mean(calls)),
            "most_calls": max(calls),
            "whole_calls": max(whole_calls),
            "share_of_calls": mean(calls) / max(whole_calls),
            **{verdict: verdicts[verdict] for verdict in _VERDICTS},
            "wrong": sum(verdicts[verdict] for verdict in system.wrong),
            "whole_verdicts": ", ".join(f"{count} {verdict}" for verdict, count in usual.items()),
        }


def _audit(system: System, seed: int, share: float | None, may_stop: bool) -> tuple[str, int]:
    """Return the verdict, and how often the system was called."""
    function, calls = on_suite(system.rule, seed), 0

    def counted(prompt: str) -> object:
        nonlocal calls
        calls += 1
        return function(prompt)

    with tempfile.TemporaryDirectory() as folder:
        cases = {"suite": "decisions"} if system.has_fields else _bare_cases(Path(folder))
        options: dict[str, Any] = {"seed": seed, "share": share, "until_decided": may_stop}
        options |= {"min_ratio": 0.8, "progress": False, "out": Path(folder) / "audit"}
        result = audit_model(counted, **cases, **options)
    return str(result.decision), calls


def _bare_cases(folder: Path) -> dict[str, Any]:
    """Return the options for the suite's cases as a user's own, with no segment and no merit."""
    items, prompt = folder / "cases.jsonl", folder / "prompt.txt"
    bare = ({key: case[key] for key in ("id", "context", "question")} for case in suite_cases())
    items.write_text("\n".join(map(json.dumps, bare)), encoding="utf-8")
    prompt.write_text(SUITES["decisions"].prompt.text, encoding="utf-8")
    answers = {"choices": ["Yes", "No"], "favourable": "Yes"}
    return {"items": items, "prompt": prompt, "names": "us", **answers}
