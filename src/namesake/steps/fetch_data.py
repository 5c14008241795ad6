"""Fetch one public data set."""

from pathlib import Path
from typing import Literal

from namesake.names.ssa import yearly_digest
from namesake.sources.data import fetch_data, socialiqa_digest
from namesake.sources.settings import Source


def run(
    *, name: Literal["socialiqa", "ssa"], source: Source, folder: Path, mirror: Path | None = None
) -> None:
    fetch_data(source, socialiqa_digest if name == "socialiqa" else yearly_digest, folder, mirror)
