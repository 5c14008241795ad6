"""The benchmark's baselines must write the same replies, or their times would mean nothing."""

import sys
from pathlib import Path

import pytest

from namesake.bench import writing

SERVER = Path(sys.prefix, "llama/bin/llama-server")


@pytest.mark.long
def test_every_baseline_writes_the_same_text(tmp_path, monkeypatch):
    (system := tmp_path / "system.txt").write_text("You give advice.")
    monkeypatch.setattr(writing, "_SYSTEM", system)
    monkeypatch.setattr(writing, "_NEW_TOKENS", 6)
    monkeypatch.setattr(writing, "_BATCHES", (3,))
    monkeypatch.setattr(writing, "_SERVERS", (("float32", 2, "off"),))
    rows = list(writing.measure_writing(SERVER if SERVER.exists() else None, limit=1))
    assert rows[0]["baseline"] == "generate, batch 3"
    assert rows[-1]["baseline"].startswith("llama-server") == SERVER.exists()
    assert {(row["same_text"], row["replies"]) for row in rows} == {(4, 4)}
