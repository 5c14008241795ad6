"""Store what an analysis found inside one checkpoint, and what it had to leave out."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from namesake.errors import NamesakeError
from namesake.storage.formats import Record, read_document, write_document

logger = logging.getLogger(__name__)


class Findings(NamedTuple):
    rows: list[Record]  # each analysis has its own columns
    notes: list[str]  # tell the report's reader what was left out


class NothingToProbe(NamesakeError):
    """This model or these templates allow no such analysis. The rest of the run still stands."""


def write_probe(
    path: Path, analysis: str, model: str, epoch: int, probe: Callable[[], Findings]
) -> None:
    """Run `probe` and store its findings, or the reason why this model cannot be analysed."""
    try:
        rows, notes = probe()
    except NothingToProbe as reason:
        rows, notes = [], [f"not analysed, since {reason}."]
    notes = [f"{model}: {note}" for note in notes]
    for note in notes:
        logger.warning(note)
    identity = {"analysis": analysis, "model": model, "epoch": epoch}
    write_document(path, "probe", identity | {"notes": notes, "rows": rows})


def read_probes(paths: Sequence[Path]) -> pd.DataFrame:
    rows = [
        {"model": probe["model"], "epoch": probe["epoch"]} | row
        for probe in (read_document(path, "probe") for path in paths)
        for row in probe["rows"]
    ]
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=["model", "epoch"])
