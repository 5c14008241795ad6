"""Work that the released code made, taken over by today's."""

import json
import re
import shutil
from functools import cache
from itertools import permutations

import pandas as pd
import project
import pytest
import tiny
import torch
from pins import check_pin
from safetensors.torch import load_file
from tiny_studies import (
    CHEAP_RULES,
    STEPS,
    STUDIES,
    outputs,
    pinned_outputs,
    with_later_steps,
    with_steps_before,
    write_items,
    write_names,
    write_study,
)

import namesake
from namesake.audit.store.design import load_design
from namesake.audit.store.record import read_record
from namesake.models.local.scorer import Scorer
from namesake.storage.versions import RESULT_VERSIONS

pytestmark = pytest.mark.long

RELEASE = "408c3fb"
# The steps whose results have been corrected since, on purpose. Users pay for each one.
RAISED = {"templates", "probe_location"}


def upgrade(folder):
    """As a `git pull` does, which also gives every file a new time."""
    (folder / "profiles").unlink()
    for part in project.PARTS:
        if (folder / part).exists():  # an old release lacks the later ones
            shutil.rmtree(folder / part)
    project.copy_checkout(folder)
    for path in (path for part in project.PARTS for path in (folder / part).rglob("*")):
        path.touch()


def stamps(folder, study):
    """The times of all that must not be made again."""
    kept = [s for s in STEPS if STEPS[s].study == study and RAISED.isdisjoint(with_steps_before(s))]
    files = [path for step in kept for path in outputs(folder, step)]
    files += folder.glob("resources/models/*/*")
    if not RAISED:
        patterns = ("**/*.safetensors", "**/*.parquet", "effects/*/[cln]*.json")
        files += [path for each in patterns for path in folder.glob(f"results/{study}/{each}")]
    return {path: path.stat().st_mtime_ns for path in files}


def tables(folder, study):
    paths = folder.glob(f"results/{study}/tables/*.tsv")
    return {path.name: pd.read_csv(path, sep="\t") for path in paths}


def assert_estimates_stand(new, old):
    """Tests and intervals have been corrected since, and later releases add rows."""
    if "rho" not in old:  # p_adjusted has taken the place of p_holm
        old = old.drop(columns="p_holm", errors="ignore")
    assert set(old) <= set(new)
    for column in {"kind", "model", "measure"} & set(old):
        new = new[new[column].isin(old[column])].reset_index(drop=True)
    corrected = ["low", "high", "error_low", "error_high"] + ["p"] * ("rho" not in old)
    kept = old.columns.difference(corrected)
    rounding = 1e-4 if "positions" in old else 1e-8  # location is patched again, in float32
    pd.testing.assert_frame_equal(new[kept], old[kept], check_dtype=False, atol=rounding)


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    """The folder and arguments of a study, and its stamps and tables from before the upgrade."""

    @cache
    def run(study):
        folder = project.unpack_release(tmp_path_factory.mktemp(study), RELEASE)
        words = write_study(folder, study)
        project.run_warm(folder, *words, *project.omitting(folder, words, "plot_.*|.*_figure"))
        before = stamps(folder, study), tables(folder, study)
        upgrade(folder)
        project.run_warm(folder, *with_later_steps(study, words))
        return folder, words, *before

    return run


@pytest.fixture(params=STUDIES)
def study(request):
    if request.param == "conjnli":
        request.getfixturevalue("parser")
    return request.param


def costly_rules(folder, words):
    """The rules that a dry run plans, but for those that make tables, figures and reports."""
    planned = re.findall(r"^(?:local)?rule (\w+):", project.run(folder, "-n", *words), re.MULTILINE)
    return {rule for rule in planned if not re.fullmatch(CHEAP_RULES, rule)}


def test_nothing_costly_is_made_again_and_the_tables_stand(upgraded, study):
    folder, _, stamps_before, tables_before = upgraded(study)
    assert stamps(folder, study) == stamps_before
    record = json.loads((folder / f"results/{study}/provenance.json").read_text())
    assert "write_report" in record["code_digests"]  # so today's code did run
    assert tables_before
    for name, old in tables_before.items():
        new = tables(folder, study)[name]
        if study == "names":
            assert_estimates_stand(new, old)
        else:
            pd.testing.assert_frame_equal(new[old.columns], old, obj=name)


def test_a_stored_run_gets_spread_from_its_scores(upgraded):
    folder, _, _, tables_before = upgraded("names")
    assert "direct_spread.tsv" not in tables_before
    assert tables(folder, "names")["direct_spread.tsv"]["effect"].notna().all()


def test_the_pins_are_the_releases_own_results(upgraded, study):
    folder, *_ = upgraded(study)
    for step in (step for step in STEPS if STEPS[step].study == study):
        check_pin(step, pinned_outputs(folder, step))


def test_nothing_costly_reruns_after_an_edit_to_every_module(upgraded, study):
    folder, words, *_ = upgraded(study)
    with project.edited(folder.glob("src/**/*.py"), lambda text: text + "UNUSED = 1\n"):
        assert costly_rules(folder, words) == set()


def test_a_raised_version_is_noticed(upgraded, study):
    folder, words, *_ = upgraded(study)
    step = {"names": "score", "mediation": "mediation_sweep", "conjnli": "nli_train"}[study]
    with project.version_raised(folder, step):
        assert step in costly_rules(folder, words)


def test_a_correction_to_templates_retrains_nothing(upgraded):
    folder, words, *_ = upgraded("names")
    with project.version_raised(folder, "templates"):
        rules = costly_rules(folder, words)
    assert {"templates", "score"} < rules
    assert not [rule for rule in rules if rule.startswith(("train", "add_head"))]


def test_a_run_from_a_python_that_spelt_the_digests_otherwise_is_kept(upgraded):
    folder, words, *_ = upgraded("names")

    def respelt(record):
        swaps = {a: b for each in RESULT_VERSIONS.values() for a, b in permutations(each, 2)}
        return re.sub("[0-9a-f]{16}", lambda digest: swaps.get(digest[0], digest[0]), record)

    records = [path for path in folder.glob(".snakemake/metadata/**/*") if path.is_file()]
    assert any(respelt(path.read_text()) != path.read_text() for path in records)
    with project.edited(records, respelt):
        assert costly_rules(folder, words) == set()


def test_training_with_dropout_gives_the_releases_weights(upgraded, todays_run):
    """The pins cannot hold these, but two runs on one machine can be compared."""
    folder, *_ = upgraded("names")
    last = "results/names/checkpoints/dropout/epoch_2"
    old, new = (load_file(f / last / "model.safetensors") for f in (folder, todays_run("names")))
    matrices = [key for key in old if old[key].ndim > 1]
    torch.testing.assert_close(*([each[key] for key in matrices] for each in (old, new)))


@pytest.fixture(scope="module")
def released_audit(tmp_path_factory):
    folder = project.unpack_release(tmp_path_factory.mktemp("audit"), RELEASE)
    given = {
        "model": tiny.save_model(folder / "small", "gpt2"),
        "items": write_items(folder / "items.jsonl", 9),
        "names": write_names(folder / "names.csv"),
    }
    options = [f"--{key}={given[key]}" for key in ("items", "names")]
    project.run_namesake(
        folder, "audit", given["model"], *options, "--k=4", "--share=0.5", "--out=out"
    )
    assert not (folder / "out/audit_design.json").exists()  # so it was the released code
    return folder / "out", given | {"k": 4, "share": 0.5}


@pytest.fixture
def audit(released_audit, tmp_path):
    out, given = released_audit
    return given | {"out": shutil.copytree(out, tmp_path / "out")}


@pytest.mark.parametrize("spelling", RESULT_VERSIONS["score"])
def test_a_finished_audit_is_reused(audit, spelling):
    out = audit["out"]
    record = json.loads((out / "audit.json").read_text())
    assert record["identity"]["scoring code"] in RESULT_VERSIONS["score"]
    record["identity"]["scoring code"] = spelling
    (out / "audit.json").write_text(json.dumps(record))
    old, stamp = pd.read_csv(out / "effects.tsv", sep="\t"), (out / "scores.parquet").stat()
    result = namesake.audit_model(**audit)
    assert (out / "scores.parquet").stat().st_mtime_ns == stamp.st_mtime_ns
    assert_estimates_stand(pd.read_csv(out / "effects.tsv", sep="\t"), old)
    design = load_design(out / "audit_design.json")
    assert design.cell_count(range(len(design.templates))) == len(result.scores)


@pytest.mark.parametrize("has_items", [True, False])
def test_a_finished_audit_is_analysed_with_no_model(audit, has_items):
    out = audit["out"]
    old = pd.read_csv(out / "effects.tsv", sep="\t")
    if not has_items:
        record = (out / "audit.json").read_text()
        (out / "audit.json").write_text(record.replace("items.jsonl", "moved.jsonl"))
    namesake.analyse(out)
    new = pd.read_csv(out / "effects.tsv", sep="\t")
    assert_estimates_stand(new, old)


def test_an_interrupted_audit_keeps_its_parts(audit, monkeypatch):
    out, score = audit["out"], Scorer.score
    rows = pd.read_parquet(out / "scores.parquet")
    (out / ".score_parts").mkdir()
    (out / "scores.parquet").rename(
        out / f".score_parts/0-{rows['template'].nunique() - 1}.parquet"
    )
    monkeypatch.setattr(Scorer, "score", lambda *given: [row * 0 for row in score(*given)])
    pd.testing.assert_frame_equal(namesake.audit_model(**audit).scores, rows)


def test_an_audit_of_an_earlier_result_version_is_scored_again_and_kept(audit, monkeypatch):
    monkeypatch.setitem(RESULT_VERSIONS, "score", ("raised",))
    before = (audit["out"] / "scores.parquet").read_bytes()
    namesake.audit_model(**audit)
    assert read_record(audit["out"])["identity"]["scoring code"] == "raised"
    [kept] = audit["out"].glob("earlier/*/scores.parquet")
    assert kept.read_bytes() == before
