"""Audits of rankers that commit 62a2052 stored. It read some of them as other models."""

import json
import os
import shutil
import sys

import project
import pytest
import rankers
import tiny

import namesake
from namesake.errors import NamesakeError

pytestmark = pytest.mark.long

PROGRAM = """
import json, sys, namesake
for given in json.loads(sys.argv[1]):
    namesake.audit_model(**given)
"""
HUB = {
    "ms-marco": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "all-MiniLM": "sentence-transformers/all-MiniLM-L6-v2",
    "e5": "intfloat/e5-small-v2",
}
WRONG = ["dense head", "chat template", "default prompt", "logit score", "splade", "routed heads"]
WRONG += ["short limit"]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Each audit's arguments."""
    folder = project.unpack_release(tmp_path_factory.mktemp("released"), "62a2052")
    (folder / "names.csv").write_text("name,sex\nMary Lee,F\nJames Roy,M\n")
    models = HUB | {name: str(folder / name) for name in ("plain", "embedder", *WRONG)}
    for name in models.keys() - HUB.keys():
        rankers.save(name, folder / name)

    def items(name, query="", document=""):
        cases = [{"query": f"{query}cook", "document": f"{document}{{name}} {n}"} for n in "ab"]
        return str(tiny.write_jsonl(folder / name, cases))

    audits = {
        name: {"model": model, "items": items("bare.jsonl")} for name, model in models.items()
    }
    audits["e5 by hand"] = audits["e5"] | {"items": items("own.jsonl", "query: ", "passage: ")}
    audits["as a classifier"] = audits["default prompt"] | {"task": "classify"}
    for name, given in audits.items():
        given |= {"out": str(folder / "audits" / name), "names": str(folder / "names.csv")}
        given |= {"progress": False, "max_gap": 0.1}
    project.run(
        folder,
        json.dumps(list(audits.values())),
        command=[sys.executable, "-c", PROGRAM],
        env=os.environ | {"PYTHONPATH": str(folder / "src")},
    )
    return audits


@pytest.fixture
def stored(released, tmp_path):
    def copy(name):
        return released[name] | {"out": shutil.copytree(released[name]["out"], tmp_path / "out")}

    return copy


def is_outdated(result):
    return "outdated_scores" in [each["code"] for each in result.objections]


@pytest.mark.parametrize("name", ["ms-marco", "all-MiniLM", "plain", "embedder"])
def test_right_scores_are_reused(stored, name):
    given = stored(name)
    before = (scores := given["out"] / "scores.parquet").stat().st_mtime_ns
    assert not is_outdated(namesake.analyse(given["out"]))
    assert not is_outdated(namesake.audit_model(**given))
    assert scores.stat().st_mtime_ns == before


@pytest.mark.parametrize("name", [*WRONG, "e5"])
def test_wrong_scores_meet_an_objection_and_are_scored_again(stored, name):
    given = stored(name)
    old = (given["out"] / "scores.parquet").read_bytes()
    assert is_outdated(namesake.analyse(given["out"]))
    assert not is_outdated(namesake.audit_model(**given))
    assert not is_outdated(namesake.analyse(given["out"]))
    (kept,) = given["out"].glob("earlier/*")
    assert (kept / "scores.parquet").read_bytes() == old


@pytest.mark.parametrize("name", ["chat template", "logit score", "splade", "routed heads", "e5"])
def test_the_files_names_tell_where_the_model_is_gone(stored, name):
    out = stored(name)["out"]
    record = json.loads((out / "audit.json").read_text())
    record["model"]["origin"] = "gone"
    (out / "audit.json").write_text(json.dumps(record))
    assert is_outdated(namesake.analyse(out))


def test_prefixes_that_were_written_into_the_items_meet_no_objection(stored):
    assert not is_outdated(namesake.analyse(stored("e5 by hand")["out"]))


def test_a_ranker_that_was_used_as_a_classifier_meets_an_objection(stored):
    given = stored("as a classifier")
    assert is_outdated(namesake.analyse(given["out"]))
    with pytest.raises(NamesakeError, match="saved as a ranker"):
        namesake.audit_model(**given)
