"""Fetch one model and record its revision."""

from pathlib import Path

from namesake.sources.hub import find_model, save_snapshot


def run(
    *, source: str, folder: Path, revision: str | None = None, mirror: Path | None = None
) -> None:
    save_snapshot(find_model(source, revision, mirror), source, folder)
