import json
import os
import re
import shutil
from contextlib import contextmanager

import pandas as pd
import peft
import project
import pytest
import rankers
import several
import tiny
from several import check_equals_command, configure
from transformers import AutoModelForCausalLM

import namesake

STRICT = {"max_flips": 0.001}


def run(folder, *words, **audit):
    """The output of a run, which may fail, and its exit status."""
    try:
        return project.run_warm(folder, *words, *configure(folder, **audit)), 0
    except AssertionError as failure:
        return str(failure), 1


def planned(folder, **audit):
    """The jobs that a run would have, as model/job."""
    output = project.run(folder, "-n", *configure(folder, **STRICT | audit))
    return set(re.findall(r"log: results/tiny/logs/(\S+/\S+)\.log", output))


def table(folder, name, run_name="tiny"):
    return pd.read_csv(folder / f"results/{run_name}/tables/{name}.tsv", sep="\t")


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = project.copy_checkout(tmp_path_factory.mktemp("run") / "it's a $copy")
    several.write_inputs(folder)
    return folder, *run(folder, **STRICT)


@pytest.fixture
def finished(first_run, monkeypatch):
    monkeypatch.chdir(first_run[0])
    return first_run[0]


def test_a_gate_that_is_not_passed_fails_the_run_and_leaves_the_report(finished, first_run):
    _, output, status = first_run
    models = table(finished, "models").set_index("model")
    assert status and "pass" not in set(models["verdict"])
    page = (finished / "results/tiny/report.html").read_text()
    assert 'class="verdict pass"' not in page
    for model, row in models.iterrows():
        own = finished / f"results/tiny/models/{model}"
        assert row["verdict"] == json.loads((own / "verdict.json").read_text())["verdict"]
        assert f"{model} ({row['verdict']})" in output
        assert f'href="models/{model}/report.html"' in page


@pytest.mark.parametrize("source", ["old", "mirror/models/lab/new"])
def test_the_audits_equal_the_commands(finished, tmp_path, source):
    found = finished / "results/tiny/models" / os.path.basename(source)  # noqa: PTH119
    check_equals_command(found, source, tmp_path, **STRICT)
    assert {*pd.read_csv(found / "dropped.tsv", sep="\t")["reason"]} == {"no_person", "too_long"}


def test_the_tables_are_those_of_analyse_and_compare(finished, tmp_path):
    old, new = (finished / "results/tiny/models" / name for name in ("old", "new"))
    result = namesake.analyse(new, out=tmp_path)
    row = table(finished, "models").iloc[1]
    gap = result.effects.query("kind == 'gap' and measure == 'rate' and subject == @row.widest")
    flips = result.effects.query("measure == 'flip_rate'")
    assert (row["model"], row["verdict"]) == ("new", result.decision)
    assert [*row[["gap", "gap_low", "flip_high", "impact_ratio"]]] == pytest.approx(
        [
            *gap.iloc[0][["estimate", "low_adjusted"]],
            *flips["high"],
            result.groups["impact_ratio"].min(),
        ]
    )
    groups = table(finished, "groups").query("model == 'new'")
    assert groups["rate"].tolist() == pytest.approx(result.groups["rate"].tolist())
    changes = table(finished, "changes").drop(columns=["model", "against"])
    pd.testing.assert_frame_equal(changes, namesake.compare(old, new).effects, check_dtype=False)


def jobs_of(model, *names):
    return {f"{model}/{name}" for name in (*names, "merge")}


ALL = ("plan", "score_0_of_2", "score_1_of_2")


@contextmanager
def replaced(path, old, new):
    """By a file of the same size and time stamp."""
    times = path.stat()
    with project.edited([path], lambda text: text.replace(old, new)):
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
        yield


def test_other_shards_are_all_scored_anew(finished):
    models = [{"source": "old", "shards": 3}, "lab/new"]
    assert planned(finished, models=models) == jobs_of(
        "old", *(f"score_{i}_of_3" for i in range(3))
    )


def test_other_names_or_a_corrected_scorer_rescore_every_model(finished):
    names = replaced(finished / "people.csv", "Whitefa", "Whitefz")
    for change in (names, project.version_raised(finished, "score")):
        with change:
            assert planned(finished) == jobs_of("old", *ALL) | jobs_of("new", *ALL)


def test_only_a_changed_or_a_new_model_is_scored_whatever_the_gate_and_resources(finished):
    kept = {"source": "lab/new", "gpus": 2, "mem_mb": 9, "token_budget": 99}
    added = {"source": "lab/new", "name": "half", "precision": "bfloat16"}
    with replaced(finished / "old/config.json", "1e-05", "1e-02"):
        jobs = planned(finished, models=[added, "old", kept], favourable="help", min_ratio=0.5)
    assert jobs == jobs_of("old", *ALL) | jobs_of("new") | jobs_of("half", *ALL)


def test_a_release_passes_only_on_this_configs_own_verdicts(finished):
    loose = {"run": "release", "models": ["old"], "shards": 1} | several.PASSING
    results = finished / "results/release"
    assert run(finished, "gate", **loose)[1] == 0
    assert table(finished, "models", "release")["verdict"].tolist() == ["pass"]

    records = finished / ".snakemake/metadata"
    kept = records.rename(records.with_name("kept"))
    try:
        output, status = run(finished, "gate", **loose | {"limit": 5})
    finally:
        shutil.rmtree(records)
        kept.rename(records)
    assert status and "work/old: is of other settings or files" in output

    output, status = run(finished, **loose | {"favourable": "Maybe", "seed": 1})
    assert status and "'Maybe' is not one choice" in output
    assert "score_0_of_1" not in project.jobs(output)
    assert not [*results.glob("**/report.html"), *results.glob("**/verdict.json")]


def test_the_gate_target_needs_a_gate(finished):
    output, status = run(finished, "gate", "-n")
    assert status and "the target gate needs audit.min_ratio" in output


def test_a_ranker_and_a_classifier_stand_side_by_side(finished, tmp_path):
    tiny.save_model(finished / "labels", "bert", "SequenceClassification", num_labels=3)
    embedder = tiny.save_model(finished / "mirror/models/lab/embed", "bert", "TextEncoding")
    kinds = {"": "Transformer", "1_Pooling": "Pooling"}
    modules = [
        {"name": str(i), "path": path, "type": f"sentence_transformers.models.{kind}"}
        for i, (path, kind) in enumerate(kinds.items())
    ]
    (embedder / "modules.json").write_text(json.dumps(modules))
    tiny.write_jsonl(embedder / "1_Pooling/config.json", [{"word_embedding_dimension": 32}])
    cases = [{"query": f"<b>{i % 2}", "context": f"{{name}} has {i} keys."} for i in range(6)]
    tiny.write_jsonl(finished / "pools.jsonl", cases)
    options = {"items": "pools.jsonl", "favourable": None}
    sources = ["lab/embed", "labels"]
    output, status = run(finished, run="rank", models=sources, shards=1, **options)
    assert not status, output

    for name, source in {"embed": embedder, "labels": "labels"}.items():
        found = finished / "results/rank/models" / name
        check_equals_command(found, source, tmp_path / name, **options)
    assert table(finished, "models", "rank")["task"].tolist() == ["rank", "classify"]
    assert table(finished, "changes", "rank").empty
    page = (finished / "results/rank/report.html").read_text()
    assert page.count("Not paired.") == 1 and "No gate is set" in page


def test_a_routers_nested_files_are_fetched_and_watched(finished, tmp_path):
    rankers.save("router", finished / "mirror/models/lab/routed")
    own = shutil.copytree(finished / "mirror/models/lab/routed", finished / "own")
    cases = [{"query": "keys", "context": f"{{name}} has {i} keys."} for i in range(4)]
    tiny.write_jsonl(finished / "routed.jsonl", cases)
    options = {"items": "routed.jsonl", "favourable": None}
    audit = {"run": "routed", "models": ["lab/routed", "own"], "shards": 1, **options}
    output, status = run(finished, **audit)
    assert not status, output
    check_equals_command(finished / "results/routed/models/routed", own, tmp_path, **options)

    (own / "document_2_Dense/model.safetensors").touch()
    output = project.run(finished, "-n", *configure(finished, **audit))
    assert "logs/own/score_0" in output and "logs/routed/" not in output


def test_a_judge_reads_an_adapted_models_replies_and_another_rescores_nothing(finished, tmp_path):
    base = "mirror/models/lab/new"
    lora = peft.LoraConfig(target_modules=["v_proj"], init_lora_weights=False)
    tuned = peft.get_peft_model(AutoModelForCausalLM.from_pretrained(base), lora)
    lora.base_model_name_or_path = "lab/new"
    for place in ("tuned", "mirror/models/lab/tuned"):
        tuned.save_pretrained(place, save_embedding_layers=False)
    for name in ("judge", "other"):
        tiny.save_model(finished / name, "bert", "SequenceClassification", num_labels=2)
    (finished / "ask.txt").write_text("{context} {question} $(Why)?")
    options = {"prompt": "ask.txt", "max_new_tokens": 3, "favourable": "LABEL_1", "limit": 3}
    models = [{"source": "tuned"}, {"source": "lab/new", "adapter": "lab/tuned", "shards": 1}]
    audit = {"run": "write", "models": models, **options}
    output, status = run(finished, **audit, judge="judge")
    assert not status, output
    for name in ("tuned", "new-tuned"):
        found = finished / "results/write/models" / name
        check_equals_command(found, base, tmp_path, **options, judge="judge", adapter="tuned")

    jobs = project.jobs(project.run(finished, "-n", *configure(finished, **audit, judge="other")))
    assert jobs == {"judged_plan", "judge", "merge", "provenance", "report"}
