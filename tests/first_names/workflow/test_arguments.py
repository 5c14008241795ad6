"""What users type, which Snakemake reads in ways of its own."""

import re

import pandas as pd
import project
import pytest
import yaml

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = project.copy_checkout(tmp_path_factory.mktemp("arguments"))
    project.write_tiny_inputs(folder)
    return folder


def test_paths_with_braces_are_read_and_watched(folder):
    (folder / "items").rename(folder / "items {split}")
    (folder / "small").rename(folder / "{model}")
    names = folder / "{us}.csv"
    names.write_text("name,team\nAl,x\nBo,x\nCy,y\nDi,y\n")
    words = project.write_tiny_config(
        folder,
        items={"source": "items {split}"},
        names={"source": str(names), "k": None},
        templates={"role_model": "{model}"},
        models=[{"source": "{model}", "zero_shot": True}],
    )
    try:
        project.run_warm(folder, *words)
        assert "Nothing to be done" in project.run(folder, "-n", *words)
        names.write_text("name,team\nAl,x\nBo,y\nCy,x\nDi,y\n")
        assert "names" in project.jobs(project.run(folder, "-n", *words))
    finally:
        (folder / "items {split}").rename(folder / "items")
        (folder / "{model}").rename(folder / "small")


@pytest.mark.parametrize("run", ["2024", "007", "1.10"])
def test_a_run_may_be_called_by_a_number(folder, run):
    words = [*project.write_tiny_config(folder), "--config", f"run={run}"]
    assert f"results/{run}/report.html" in project.run(folder, "-n", *words)


@pytest.mark.parametrize("target", ["neurons", "results/tiny/figures/cure.pdf"])
def test_an_analysis_of_zero_shot_models_is_refused_with_the_cause(folder, target):
    words = project.write_tiny_config(folder, models=[{"source": "small", "zero_shot": True}])
    output = project.run(folder, target, "-n", *words, check=False)
    assert "needs a fine-tuned model, and this run's models are all zero-shot" in output


def test_location_takes_a_zero_shot_model(folder):
    models = [{"source": "small", "zero_shot": True}]
    words = project.write_tiny_config(folder, run="untrained", models=models)
    project.run_warm(folder, "location", *words)
    table = pd.read_csv(folder / "results/untrained/tables/location.tsv", sep="\t")
    shares = table.pivot(index="layer", columns="positions", values="share")
    assert shares["name"][0] != 0
    assert shares.iloc[-1].sum() == pytest.approx(1, abs=1e-3)


def test_a_checkout_under_braces_is_refused_with_the_cause(tmp_path):
    output = project.run(project.copy_checkout(tmp_path / "copy {2}"), "-n", check=False)
    assert "take the braces out" in output


def test_on_slurm_memory_and_gpus_grow_with_the_training_processes(folder):
    config = project.write_tiny_config(folder, "wide.yaml", run="wide", training={"processes": 4})
    words = ["fine_tune", "-n", "--profile=workflow/profiles/slurm", *config]
    plan = project.run(folder, *words, "--config", "gres=gpu:v100")
    asked = re.search(r"rule train:.*?resources: ([^\n]*)", plan, re.DOTALL)[1].split(", ")
    assert {"mem_mb=40000", "gres=gpu:v100:4", "runtime=60"} <= set(asked)
    assert not [each for each in asked if each.startswith("gpu=")]


def test_on_slurm_every_figure_shares_the_submission_of_its_table(folder):
    """A figure outside its group splits that group, and Snakemake then refuses to run."""
    rules = project.run(folder, "--list-rules", *project.write_tiny_config(folder))
    figures = set(re.findall(r"^plot_\w+", rules, re.MULTILINE))
    profile = yaml.safe_load((folder / "workflow/profiles/slurm/config.yaml").read_text())
    assert "plot_spread" in figures
    assert figures <= set(profile["groups"])
