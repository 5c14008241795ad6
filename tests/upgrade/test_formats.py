"""Version 1 of each stored format, spelt out. These must open in every later release."""

import hashlib
import json

import pyarrow as pa
import pyarrow.parquet as pq

from namesake.audit.scores import read_facts, read_scores
from namesake.items.item import Item, load_items
from namesake.storage.manifest import verify


def test_items(tmp_path):
    (tmp_path / "items.jsonl").write_text(
        '{"format": "namesake-items", "version": 1, "records": 1}\n'
        '{"id": "7", "context": "c", "question": "q", "choices": ["a", "b"], "label": 1}\n'
    )
    assert load_items(tmp_path / "items.jsonl") == [Item("7", "c", "q", ("a", "b"), 1)]


def test_checkpoint(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"weights")
    facts = {"epoch": 2, "head": "trained", "dev_correct": 5, "dev_total": 9, "dev_chance": 0.5}
    facts["files"] = {"model.safetensors": hashlib.sha256(b"weights").hexdigest()}
    header = {"format": "namesake-checkpoint", "version": 1}
    (tmp_path / "checkpoint.json").write_text(json.dumps(header | facts))
    assert verify(tmp_path, "checkpoint") == facts


def test_scores(tmp_path):
    row = {"model": "m", "epoch": 0, "template": "7", "name": "Nan", "pronouns": "she"}
    row |= {"scores": [-1.5, -0.25], "prediction": 1, "label": None}
    facts = {"format": "namesake-scores", "version": 1, "too_long": {"8": 600}, "epoch": 0}
    path = tmp_path / "part_0.parquet"
    pq.write_table(pa.Table.from_pylist([row], metadata={"namesake": json.dumps(facts)}), path)
    scored = read_scores(path)
    assert (scored.rows.to_pylist(), scored.too_long) == ([row], {"8": 600})
    assert read_facts(path)["epoch"] == 0
