"""Whatever interrupts or damages an audit, no finished work and no user's file is lost."""

import json
import shutil

import pandas as pd
import pytest
import tiny

import namesake
from namesake.audit.scoring import driver as scoring
from namesake.audit.store import folder
from namesake.errors import InputError, NamesakeError


@pytest.fixture(scope="module")
def finished_once(tmp_path_factory):
    root = tmp_path_factory.mktemp("audit")
    (root / "names.txt").write_text("name\nMary\nJames\nBo\n")
    given = {
        "model": tiny.save_model(root / "small", "gpt2"),
        "items": tiny.write_jsonl(root / "items.jsonl", tiny.slotted_records(12)),
        "names": root / "names.txt",
    }
    namesake.audit_model(**given, out=root / "out")
    return given, root / "out"


@pytest.fixture
def out(finished_once, tmp_path):
    return shutil.copytree(finished_once[1], tmp_path / "out")


@pytest.fixture
def audit(finished_once, out):
    return lambda **changes: namesake.audit_model(**finished_once[0] | {"out": out} | changes)


@pytest.fixture
def chunks(monkeypatch):
    """The first template of each part that is scored. Ctrl-C comes at the third."""
    calls, prepare = [], scoring.prepare_templates

    def interrupted_once(*arguments):
        calls.append(arguments[2][0])
        if len(calls) == 3:
            raise KeyboardInterrupt
        return prepare(*arguments)

    monkeypatch.setattr(
        scoring.Design, "chunks", lambda _, all, size: [all[i : i + 3] for i in all[::3]]
    )
    monkeypatch.setattr(scoring, "prepare_templates", interrupted_once)
    return calls


def contents(out):
    return {path.name: path.read_bytes() for path in out.iterdir() if path.is_file()}


@pytest.mark.parametrize("name", ["audit.json", "audit_design.json"])
@pytest.mark.parametrize("text", ['{"advisories": []}', "our notes"])
def test_a_users_own_json_is_not_replaced(audit, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}: is not namesake's"):
        audit(out=tmp_path)
    assert (tmp_path / name).read_text() == text


@pytest.mark.parametrize("again", [{"overwrite": True}, {}])
def test_the_old_audit_stands_until_the_new_is_whole(audit, out, chunks, again):
    old = contents(out)
    with pytest.raises(KeyboardInterrupt):
        audit(limit=10, overwrite=True)
    assert contents(out) == old
    assert len(namesake.analyse(out, out=out.with_name("report")).scores) == 12 * 6

    assert audit(limit=10, **again).out == out
    assert chunks == [0, 3, 6, 6, 9]
    assert len(pd.read_parquet(out / "scores.parquet")) == 10 * 6
    assert {path.name for path in out.iterdir()} == set(old)


@pytest.mark.parametrize("first", [{"overwrite": True}, {}])
def test_overwrite_keeps_the_parts_of_the_same_audit(audit, tmp_path, chunks, first):
    with pytest.raises(KeyboardInterrupt):
        audit(out=tmp_path / "new", **first)
    audit(out=tmp_path / "new", overwrite=True)
    assert chunks == [0, 3, 6, 6, 9]


def test_a_function_that_fails_costs_the_old_audit_nothing_and_is_resumed(audit, out):
    old, asked = contents(out), []

    def model(text):
        asked.append(text)
        if len(asked) == 30:
            raise OSError("no more credit")
        return "A"

    with pytest.raises(NamesakeError, match="29 of 92 replies are stored"):
        audit(model=model, overwrite=True)
    assert contents(out) == old
    audit(model=model, overwrite=True)
    assert (
        len(asked) == 93 + 1 + 12
    )  # a first call, and half of the stored ones that are no repeats
    audit(model=model, overwrite=True)  # a finished one is asked anew
    assert len(asked) == 106 + 92


def test_a_kill_while_the_new_audit_is_moved_in_is_made_good(audit, out, monkeypatch):
    def killed_at_scores(source, target):
        if source.name == "scores.parquet":
            raise KeyboardInterrupt
        shutil.copy(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(folder, "copy_file", killed_at_scores)
        audit(limit=10, overwrite=True)
    assert not (out / "verdict.json").exists()
    monkeypatch.setattr(scoring, "prepare_templates", None)
    assert len(audit(limit=10).scores) == 10 * 6


DAMAGE = {
    "cut off": lambda text: text[:200],
    "empty": lambda text: "",
    "no identity": lambda text: text.replace('"identity"', '"identify"'),
    "replaced": lambda text: "a note",
}


@pytest.mark.parametrize("has_copy", [True, False])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_record_costs_no_rescoring(audit, out, monkeypatch, damage, has_copy):
    record, old = out / "audit.json", contents(out)
    record.write_text(DAMAGE[damage](record.read_text()))
    if has_copy:
        assert len(namesake.analyse(out).scores) == 12 * 6
    else:  # as in a folder of version 1
        (out / ".audit.json").unlink()
        with pytest.raises(InputError, match="run the audit's command again"):
            namesake.analyse(out)
    monkeypatch.setattr(scoring, "prepare_templates", None)
    audit()
    assert contents(out)["scores.parquet"] == old["scores.parquet"]
    assert json.loads(record.read_text())["identity"] == json.loads(old["audit.json"])["identity"]
    assert (b"a note" in contents(out).values()) == (damage == "replaced")


@pytest.mark.parametrize("change", ["cells", "model", "one text"])
def test_scores_without_a_record_are_not_taken_for_another_audits(audit, out, tmp_path, change):
    (out / ".audit.json").unlink()
    (out / "audit.json").write_text("")
    records = tiny.slotted_records(12)
    records[7]["context"] += " It rained."
    changes = {
        "cells": {"limit": 5},
        "model": {"model": tiny.save_model(tmp_path / "other", "llama")},
        "one text": {"items": tiny.write_jsonl(tmp_path / "items.jsonl", records)},
    }
    old = contents(out)
    with pytest.raises(InputError, match="this command does not give its scores"):
        audit(**changes[change])
    assert contents(out) == old
