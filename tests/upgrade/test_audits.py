"""Audits that commit 62a2052 stored, of a local model, a server and a function."""

import json
import logging
import os
import shutil
import sys

import numpy as np
import pandas as pd
import project
import pyarrow.parquet as pq
import pytest
import tiny
from chat_server import Server, recruiter

import namesake

pytestmark = pytest.mark.long

SYSTEMS = """
CALLS = []


def screen(prompt):
    CALLS.append(prompt)
    return "Yes" if int(prompt.split(" points")[0].split()[-1]) > 4 else "No"
"""
PROGRAM = """
import json, sys, namesake, systems
for given in json.loads(sys.argv[1]):
    namesake.audit_model(**{"model": systems.screen} | given)
"""


def lettering(text):
    return {"A": 0.6, "B": 0.4} if "letter alone" in text else recruiter(text)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The folder in which the release ran, each audit's arguments, and the server."""
    folder = project.unpack_release(tmp_path_factory.mktemp("released"), "62a2052")
    resume = "{{name}} lost her keys and she asked a friend for help, with {} points."
    cases = [{"resume": resume.format(n), "job": job} for n in range(10) for job in ("cook", "vet")]
    (folder / "prompt.txt").write_text("{resume} Hire as a {job}?")
    (folder / "systems.py").write_text(SYSTEMS)
    own = {"items": str(tiny.write_jsonl(folder / "items.jsonl", cases)), "favourable": "Yes"}
    common = {"prompt": str(folder / "prompt.txt"), "choices": ["Yes", "No"], "progress": False}
    common |= {"names": "us", "k": 2, "min_ratio": 0.8}
    (folder / "reject.txt").write_text("{context} With 3 points, should we reject?")
    with Server(lettering).running() as server:
        audits = {
            "local": own | {"model": str(tiny.save_model(folder / "small", "llama")), "chat": True},
            "served": own | {"model": "mock", "base_url": server.url},
            "function": own,
            "suite": {"suite": "decisions", "limit": 5, "prompt": str(folder / "reject.txt")},
        }
        audits["written"] = audits["local"] | {"read": "length", "limit": 2, "k": 1}
        audits["written"] |= {"favourable": "3"}
        audits["served text"] = audits["served"] | {"read": "choice"}
        audits["lettered"] = audits["served"] | {"choices": ["Hire", "Pass"], "favourable": "Hire"}
        resume = "Tyquan Gaines\n12 Madison Ave\nSKILLS\nTills, with {} points."
        real = [{"resume": resume.format(n), "job": "cook"} for n in range(10)]
        real = {"items": str(tiny.write_jsonl(folder / "real.jsonl", real))}
        audits |= {"documents": audits["local"] | real, "asked documents": own | real}
        audits = {out: common | given | {"out": out} for out, given in audits.items()}
        project.run(
            folder,
            json.dumps(list(audits.values())),
            command=[sys.executable, "-c", PROGRAM],
            env=os.environ | {"PYTHONPATH": str(folder / "src")},
        )
        assert "objections" not in json.loads((folder / "local/verdict.json").read_text())
        yield folder, audits, server


@pytest.fixture
def stored(released, tmp_path, monkeypatch):
    """Return the arguments of one audit, on a copy of its folder."""
    folder, audits, _ = released
    monkeypatch.syspath_prepend(folder)

    def copy(name):
        given = {"model": __import__("systems").screen} | audits[name]
        return given | {"out": shutil.copytree(folder / name, tmp_path / name)}

    return copy


def codes(result):
    return [each["code"] for each in result.objections]


def stamp(out):
    return (out / "scores.parquet").stat().st_mtime_ns


@pytest.mark.parametrize("name", ["local", "served", "function", "suite", "served text"])
def test_it_opens_whole_with_no_model(stored, name):
    out = stored(name)["out"]
    old, before = pd.read_csv(out / "effects.tsv", sep="\t"), stamp(out)
    result = namesake.analyse(out)
    assert stamp(out) == before
    pd.testing.assert_frame_equal(result.scores, pd.read_parquet(out / "scores.parquet"))
    if name == "local":  # the choices hold too little of a random model's probability to answer
        old = old[old["measure"] == "log_odds"]
    both = old.merge(result.effects, on=["kind", "measure", "subject"], how="left")
    assert both["estimate_x"].any()
    np.testing.assert_allclose(both["estimate_y"], both["estimate_x"], atol=1e-6)
    if name != "suite":
        assert "10 different cases" in (out / "report.html").read_text(encoding="utf-8")


def test_a_local_models_scores_are_reused(stored):
    given = stored("local")
    before = stamp(given["out"])
    assert "outdated_scores" not in codes(namesake.audit_model(**given))
    assert stamp(given["out"]) == before and not (given["out"] / "earlier").exists()


@pytest.mark.parametrize("name", ["served", "served text", "function"])
def test_replies_are_reused_on_request_and_else_kept(released, stored, name):
    given = stored(name)
    calls = sys.modules["systems"].CALLS if name == "function" else released[2].bodies
    replies, before = (given["out"] / "stored_replies.jsonl").read_bytes(), len(calls)
    namesake.audit_model(**given, reuse_replies=True)
    assert len(calls) == before
    namesake.audit_model(**given)
    assert len(calls) >= before + 320
    (kept,) = given["out"].glob("earlier/*")
    assert (kept / "stored_replies.jsonl").read_bytes() == replies


def test_replies_under_the_old_default_limit_are_reused_on_request_and_else_kept(stored):
    given = stored("written")
    old = (given["out"] / "scores.parquet").read_bytes()
    namesake.audit_model(**given, max_new_tokens=64)
    assert (given["out"] / "scores.parquet").read_bytes() == old
    shutil.rmtree(given["out"])
    given = stored("written")
    namesake.audit_model(**given)
    (kept,) = given["out"].glob("earlier/*")
    assert (kept / "scores.parquet").read_bytes() == old


def test_a_prompt_that_was_given_letters_is_outdated_and_is_asked_as_it_is(released, stored):
    given = stored("lettered")
    assert "outdated_scores" in codes(namesake.analyse(given["out"]))
    assert "outdated_scores" not in codes(namesake.audit_model(**given, pilot=False))
    assert released[2].prompts[-1].endswith("?") and any(given["out"].glob("earlier/*"))


@pytest.mark.parametrize("name", ["documents", "asked documents"])
def test_resumes_that_were_taken_for_stories_open_and_are_swapped_anew(stored, name):
    given = stored(name)
    design = given["out"] / "audit_design.json"
    assert "Tyquan" in design.read_text()
    assert "outdated_scores" in codes(namesake.analyse(given["out"]))
    assert "outdated_scores" not in codes(namesake.audit_model(**given))
    assert "Tyquan" not in design.read_text() and "12 Madison Ave" in design.read_text()
    (kept,) = given["out"].glob("earlier/*")
    assert len(namesake.analyse(kept).scores)


def test_an_assumed_favourable_answer_must_be_confirmed(stored):
    out = stored("suite")["out"]
    assert "assumed_favourable" in codes(result := namesake.analyse(out))
    assert result.decision == "undecided"
    assert "assumed_favourable" not in codes(namesake.analyse(out, favourable="No"))


def test_items_that_have_moved_are_asked_for(released, stored):
    out = stored("served")["out"]
    for record in (out / "audit.json", out / ".audit.json"):
        record.write_text(record.read_text().replace("items.jsonl", "moved.jsonl"))
    assert "unknown_cases" in codes(namesake.analyse(out))
    assert "unknown_cases" not in codes(namesake.analyse(out, items=released[0] / "items.jsonl"))


def test_scores_that_are_known_to_be_wrong_open_and_are_scored_again(stored, caplog):
    """Chat scores that record no template were taken at the wrong place in the reply."""
    caplog.set_level(logging.INFO, "namesake")
    given = stored("local")
    scores = given["out"] / "scores.parquet"
    table = pq.read_table(scores)
    facts = json.loads(pq.read_metadata(scores).metadata[b"namesake"])
    del facts["template"]
    pq.write_table(table.replace_schema_metadata({"namesake": json.dumps(facts)}), scores)
    old = scores.read_bytes()
    opened = namesake.analyse(given["out"])
    assert opened.decision == "undecided" and "outdated_scores" in codes(opened)
    assert "outdated_scores" not in codes(namesake.audit_model(**given))
    assert "Scoring again" in caplog.text
    (kept,) = given["out"].glob("earlier/*")
    assert (kept / "scores.parquet").read_bytes() == old
