"""All seven analyses, added to a finished run."""

import json
import shutil
from typing import get_args

import pandas as pd
import project
import pytest

from namesake.items.item import load_items
from namesake.studies.first_names.settings import Analysis

ANALYSES = {
    "analyses": list(get_args(Analysis)),
    "random_heads": {"count": 20},
    "contextualisation": {"names": 2, "templates": 30},
    "tokenisation": {"k": 3},
    "location": {"swaps": 6},
    "robustness": {"seeds": 2, "draws": 2},
}


@pytest.fixture(scope="module")
def analysed(finished, tmp_path_factory):
    """The folder, its results, and the jobs that the analyses added."""
    folder = tmp_path_factory.mktemp("analysed") / "copy"
    shutil.copytree(finished, folder, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    config = project.write_tiny_config(folder, **ANALYSES)
    output = project.run_warm(folder, *config)
    return folder, folder / "results/tiny", project.jobs(output)


def read(out, table):
    return pd.read_csv(out / f"tables/{table}.tsv", sep="\t")


def test_each_has_its_files_and_its_section_and_the_baseline_stands(analysed, finished):
    folder, out, jobs = analysed
    assert not {job for job in jobs if job.startswith(("train_", "score_small", "effects_"))}
    assert project.tables(finished).items() < project.tables(folder).items()
    assert len(list(out.glob("tables/*"))) == len(project.tables(finished)) + 8 * 3 + 1
    figures = "random_heads cka cosine neurons matched frequency_bins location robustness cure"
    for figure in [*figures.split(), "name_distances"]:
        assert (out / f"figures/{figure}.pdf").read_bytes().startswith(b"%PDF")
    plain, whole = ((f / "results/tiny/report.html").read_text() for f in (finished, folder))
    assert whole.count("<h2>") == plain.count("<h2>") + 7
    assert "left out: 30 where" in whole  # the cut of the templates, whose names open the text
    assert (out / "figures/neurons.html").read_text().count('<p class="tokens">') == 8


def test_the_runs_own_seed_and_draw_give_its_own_effect_in_every_table(analysed):
    _, out, _ = analysed
    own = read(out, "direct_agreement").query("epoch == 2").set_index("contrast")["effect"]
    runs = read(out, "robustness").query("measure == 'agreement' and subset == 'all templates'")
    first = runs.query("seed == 0 and draw == 1").set_index("contrast")["effect"]
    cure = read(out, "cure").query("kind == 'direct' and measure == 'agreement'")
    assert own.any()
    assert first.tolist() == pytest.approx(own[first.index].tolist())
    assert cure["baseline"].tolist() == pytest.approx(own[cure["subject"]].tolist())
    assert read(out, "matched")["estimate"][0] == pytest.approx(own["MOST → LEAST"])
    untrained = read(out, "direct_agreement").query("epoch == 0").set_index("contrast")["effect"]
    head = read(out, "random_heads").query("measure == 'agreement' and head == 0")
    assert untrained.any()
    assert head["effect"].tolist() == pytest.approx(untrained[head["contrast"]].tolist())


def test_an_arm_differs_from_the_baseline_in_one_thing(analysed):
    _, out, _ = analysed
    baseline, cure, other = (
        json.loads((out / arm / "checkpoints/small/epoch_2/checkpoint.json").read_text())
        for arm in ("", "arms/cure", "arms/seed_1")
    )
    assert [arm["seed"] for arm in (baseline, cure, other)] == [0, 0, 1]
    assert baseline["settings"] == cure["settings"] == other["settings"]
    assert len({arm["files"]["model.safetensors"] for arm in (baseline, cure, other)}) == 3
    dev = read(out, "cure").iloc[0]
    accuracies = [arm["dev_correct"] / arm["dev_total"] for arm in (baseline, cure)]
    assert [dev["baseline"], dev["cure"]] == pytest.approx(accuracies)
    assert [path.name for path in out.glob("arms/*/checkpoints/small/*")] == ["epoch_2"] * 2

    files = ("items/train", "arms/cure/items/epoch_1", "arms/cure/items/epoch_2")
    old, first, second = (load_items(out / f"{file}.jsonl") for file in files)
    assert [item.label for item in old] == [item.label for item in first]
    assert first != second
    assert not [item for item in first + second if item.context.startswith("Mary ")]


def test_new_names_retrain_the_cure_and_nothing_else(analysed):
    folder, _, _ = analysed
    config = project.write_tiny_config(folder, "changed.yaml", **ANALYSES, names={"k": 4})
    planned = project.jobs(project.run(folder, "-n", "--cores=1", *config))
    assert {job for job in planned if "train_small" in job} == {
        "cure_train_small_1",
        "cure_train_small_2",
    }
