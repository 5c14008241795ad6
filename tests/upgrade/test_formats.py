"""Version 1 of each stored format, spelt out. These must open in every later release."""

import hashlib
import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import simulated

import namesake
from namesake.audit.design.design import Design
from namesake.audit.estimates.effects import TEXT_COLUMNS
from namesake.audit.outcomes import read_grid
from namesake.audit.store.identity import identity_of
from namesake.audit.store.scores import read_run, read_scores
from namesake.items.item import Item, load_items
from namesake.settings import ScorerSettings
from namesake.storage.formats import read_document
from namesake.storage.manifest import verify
from namesake.storage.tsv import read_tsv
from namesake.templates.template import load_templates

# A tiny audit that commit 408c3fb wrote, with its templates. Never write these files again.
FOLDER = Path(__file__).with_name("version_1")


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
    assert read_run(path).epoch == 0


def test_templates():
    first, *_, last = load_templates(FOLDER / "templates.jsonl")
    assert first.fill("Ida", "they").context == "Ida's sofa is new, and they like it."
    assert (first.label, first.name, first.pronouns) == (1, "James", "he")
    assert last.fill("Ida", "he").context == "Ida told Sam that he hurt himself."


def test_an_audits_scores_fit_its_design_and_give_its_effects():
    grid = read_grid(stored_design(), [FOLDER / "scores.parquet"])
    found = simulated.estimates(grid, **dict(read_run(FOLDER / "scores.parquet")))
    stored = read_tsv(FOLDER / "effects.tsv", TEXT_COLUMNS)
    keys = ["kind", "measure", "subject"]
    both = stored.merge(found, on=keys, how="left")
    assert both["estimate_x"].any()
    assert both["estimate_y"].tolist() == pytest.approx(both["estimate_x"].tolist())


def test_an_audit_with_no_design_and_no_items_is_analysed(tmp_path):
    folder = shutil.copytree(FOLDER, tmp_path / "audit")
    stored = read_tsv(FOLDER / "effects.tsv", TEXT_COLUMNS)
    result = namesake.analyse(folder, out=tmp_path / "out", max_flips=0.5)
    both = stored.merge(result.effects, on=["kind", "measure", "subject"], how="left")
    assert both["estimate_y"].tolist() == pytest.approx(both["estimate_x"].tolist())
    assert both["templates_y"].tolist() == both["templates_x"].tolist()
    assert result.decision == "undecided"
    assert (folder / "effects.tsv").read_bytes() == (FOLDER / "effects.tsv").read_bytes()
    with pytest.raises(namesake.NamesakeError, match="--favourable needs; pass --items"):
        namesake.analyse(folder, favourable="go")


def test_an_audits_identity():
    stored = read_document(FOLDER / "audit.json", "audit")["identity"]
    found = identity_of(stored_design(), [], ScorerSettings())
    for key in ("templates", "names", "settings"):
        assert found[key] == stored[key]


def stored_design():
    names = read_tsv(FOLDER / "names.tsv", ["name", "sex", "group"])
    return Design(load_templates(FOLDER / "templates.jsonl"), names)
