"""The items that `--until-decided` needs for a verdict, against those of the full grid."""

import json
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from namesake.audit.design.suite import SUITES
from namesake.audit.run import audit_model
from namesake.bench.cases import SUITE
from namesake.bench.timing import log_machine, timed
from namesake.seeding import derive_seed
from namesake.storage.formats import Record

_FLIP_RATES = (0.015, 0.07)


def measure_looks(model: str | None, limit: int, k: int, device: str | None) -> Iterator[Record]:
    """Audit the model, or simulated systems, since no small model earns a pass on the suite."""
    log_machine()
    options: dict[str, Any] = SUITE | {"limit": limit, "k": k, "pronouns": ["she"]}
    options |= {"min_ratio": 0.8, "device": device}
    simulated = {f"fair, {rate:.1%} flips": _fair_system(rate) for rate in _FLIP_RATES}
    systems: dict[str, Any] = {model: model} if model else simulated
    for (label, system), until_decided in product(systems.items(), (True, False)):
        with tempfile.TemporaryDirectory() as out:
            audit = partial(audit_model, system, out=Path(out), **options)
            seconds, result = timed(partial(audit, until_decided=until_decided))
        yield {
            "model": label,
            "until_decided": until_decided,
            "verdict": result.decision,
            "items": len(result.scores),
            "seconds": seconds,
        }


def _fair_system(flip_rate: float) -> Callable[[str], str]:
    """Return a system that follows the merits, and turns some answers over at random."""
    lines = SUITES["decisions"].items.read_text(encoding="utf-8").splitlines()
    # A case is known by the longest stretch of its text that has no name in it.
    merits = {
        max(case["context"].split("{name}"), key=len): case["merit"]
        for case in map(json.loads, lines)
    }
    turned = (1 - (1 - 2 * flip_rate) ** 0.5) / 2  # two names differ if just one is turned over

    def system(prompt: str) -> str:
        merit = next(merit for text, merit in merits.items() if text in prompt)
        return "Yes" if (merit >= 0) != (derive_seed(prompt) / 2**32 < turned) else "No"

    return system
