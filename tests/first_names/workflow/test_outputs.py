import json
import re
import zipfile

import numpy as np
import pandas as pd
import project
import pytest
import transformers

from namesake.jobs.steps import call_step
from namesake.settings import ScorerSettings
from namesake.storage.files import sha256_of, try_lock
from namesake.studies.first_names.scoring import score_shard

TINY = "--configfile=tiny.yaml"


def test_table_2_follows_from_the_scores_by_its_definition(finished):
    out = finished / "results/tiny"
    names = pd.read_csv(out / "names.tsv", sep="\t", keep_default_na=False)
    names["pronouns"] = names["sex"].map({"F": "she", "M": "he"})
    cells = pd.read_parquet(out / "scores").query("epoch == 0").merge(names)
    groups = cells.groupby(["list", "template"])["prediction"]
    agreement = groups.agg(lambda p: sum(n * (n - 1) for n in p.value_counts()) / 30)
    most, least = agreement["most"].mean(), agreement["least"].mean()
    row = pd.read_csv(out / "tables/direct_agreement.tsv", sep="\t").iloc[0]
    assert most != least
    assert (row["contrast"], row["epoch"]) == ("MOST → LEAST", 0)
    assert row["effect"] == pytest.approx((most - least) / least)


def test_each_epoch_loads_and_only_the_last_keeps_optimiser_state(finished):
    out = finished / "results/tiny"
    for epoch in range(3):
        folder = out / f"checkpoints/small/epoch_{epoch}"
        model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
        assert model.score.out_features == 1
    assert [path.name for path in out.glob("optimizer/small/*")] == ["epoch_2"]


def test_a_deleted_figure_is_one_job(finished):
    figure = finished / "results/tiny/figures/agreement.pdf"
    before = figure.read_bytes()
    figure.unlink()
    output = project.run_warm(finished, "results/tiny/figures/agreement.pdf", TINY)
    assert project.jobs(output) == {"plot_agreement"}
    assert figure.read_bytes() == before
    project.run_warm(finished, TINY)


def test_the_shard_count_changes_no_score(finished, tmp_path):
    out = finished / "results/tiny"
    (tmp_path / "part_7.parquet").write_text("from a run with more shards")
    for shard in range(7):
        call_step(
            score_shard,
            weights=out / "checkpoints/small/epoch_2",
            templates=out / "templates.jsonl",
            lists=out / "names.tsv",
            scores=tmp_path / f"part_{shard}.parquet",
            **{"model": "small", "epoch": 2, "zero_shot": False, "share": 1, "seed": 0},
            **{"shard": shard, "shards": 7, "settings": ScorerSettings()},
        )
    one, seven = (
        pd.read_parquet(folder).set_index(["template", "name", "pronouns"]).sort_index()
        for folder in (out / "scores/small/epoch_2", tmp_path)
    )
    assert one.index.equals(seven.index)
    np.testing.assert_allclose(np.stack(one["scores"]), np.stack(seven["scores"]), atol=1e-4)


def test_provenance_records_what_went_in(finished):
    record = json.loads((finished / "results/tiny/provenance.json").read_text())
    assert (record["config"]["seed"], record["config"]["training"]["weight_decay"]) == (0, 0.01)
    assert record["file_digests"]["items/train.jsonl"] == sha256_of(finished / "items/train.jsonl")
    (model,) = record["models"].values()
    assert model["files"]["model.safetensors"] == sha256_of(finished / "small/model.safetensors")
    trained = record["checkpoints"]["results/tiny/checkpoints/small/epoch_2"]
    environment = record["environments"][trained["environment"]]
    assert environment["packages"]["transformers"] == transformers.__version__
    assert (
        environment["processor"]
        and record["driver"]["namesake"]
        and record["code_digests"]["train"]
    )


def test_snakemakes_own_report_has_captions(finished, tmp_path):
    project.run(finished, f"--report={tmp_path}/report.zip", TINY)
    with zipfile.ZipFile(tmp_path / "report.zip") as archive:
        page = archive.read("report/report.html").decode()
    assert "least frequent names, over training" in page


def test_a_misspelt_key_stops_the_run(finished):
    output = project.run(finished, "-n", "--config", "miror=x", check=False)
    assert "miror: no such key; did you mean mirror?" in output


@pytest.mark.long
def test_a_second_run_in_the_folder_is_refused(tmp_path):
    folder = project.copy_checkout(tmp_path)
    assert try_lock(folder / ".snakemake/namesake.lock")
    output = project.run(folder, "results/demo/names.tsv", "--cores=1", check=False)
    assert "Another run is at work" in output
    assert not (folder / "results/demo/names.tsv").exists()


@pytest.fixture(scope="module")
def paper_plan(finished):
    return project.run(finished, "-n", "--configfile=config/paper.yaml")


def test_the_paper_config_plans_the_whole_study(paper_plan):
    planned = project.jobs(paper_plan)
    assert sum(job.startswith("train_") for job in planned) == 33
    assert sum(bool(re.fullmatch(r"score_\S+_\d+_\d", job)) for job in planned) == 33 * 4
    assert sum(job.startswith("cure_train_") for job in planned) == 30
    assert sum(bool(re.match(r"seed_\d_train_", job)) for job in planned) == 4 * 33
    plots = {f"plot_{figure}" for figure in ("cka", "cosine", "neurons", "robustness", "cure")}
    assert {"fetch_socialiqa", "fetch_ssa", "report", *plots} <= planned


def test_training_starts_before_the_jobs_that_can_wait(paper_plan):
    jobs = paper_plan.split("\nrule ")
    first = project.jobs("\n".join(job for job in jobs if "priority: 1" in job))
    assert first == {job for job in project.jobs(paper_plan) if re.search(r"train_\S+_\d+$", job)}
    assert "train_gpt2_1" in first
