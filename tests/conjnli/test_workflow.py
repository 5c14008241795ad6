"""The ConjNLI workflow, from its config to its report."""

import json
from collections import Counter

import pandas as pd
import project
import pytest
import yaml
from pydantic import ValidationError
from tiny import slow
from tiny_nli import cued_pairs, save_encoder, write_pairs, write_roles

from namesake.home import WORKFLOW
from namesake.storage.manifest import read_manifest
from namesake.studies.conjnli.settings import LABELS, ConjNli

FOUR = ["baseline", "predicate-aware", "adversarial", "combined"]
LARGE = "results/conjnli/roberta-large-mnli/summary.json"


def test_the_full_config_has_the_papers_settings():
    config = ConjNli(**yaml.safe_load((WORKFLOW / "config/conjnli.yaml").read_text())["conjnli"])
    assert config.trained() == ["baseline-bert-base-uncased", *FOUR]
    papers = {"epochs": 3, "batch_size": 32, "learning_rate": 2e-5, "max_length": 128}
    for model in config.trained():
        assert config.fine_tuning(model).items() >= (papers | {"max_grad_norm": 1}).items()
    assert {(data.source, data.limit) for data in config.data_used().values()} == {
        ("published", None)
    }


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"evaluate": ["a/x", "b/x"]}, "two models are called x"),
        ({"evaluate": ["a/baseline"]}, "two models are called baseline"),
        ({"evaluate": [{"source": "a", "labels": ["yes", "no"]}]}, "labels must be"),
        ({"evaluate": [], "train": []}, "there is no model"),
        ({"data": {"adversarial": {"source": "generated"}}}, "need pairs.text"),
        ({"data": {"dev": {"source": "generated"}}}, "dev cannot be generated"),
        ({"data": {"test": {"limit": 5}}}, "test takes no limit"),
        ({"data": {"adversarial": {"limit": 500}}}, "curve must stay below"),
    ],
)
def test_a_fault_in_the_config_is_named(section, message):
    with pytest.raises(ValidationError, match=message):
        ConjNli(**section)


@pytest.mark.long
def test_a_summary_needs_only_dev_and_its_model_and_the_full_run_is_planned(tmp_path):
    folder = project.copy_checkout(tmp_path)
    words = ["--dry-run", "--configfile", "config/conjnli.yaml"]
    jobs = {job.split("-mnli-")[0] for job in project.jobs(project.run(folder, LARGE, *words))}
    assert jobs == {
        "fetch_conjnli-dev",
        "fetch_roberta-large",
        "pairs_dev",
        "predict_roberta-large-mnli_dev",
        "summary_roberta-large-mnli",
    }
    jobs = project.jobs(project.run(folder, *words))
    assert {"fetch_mnli", "fetch_roles-train", "train_tagger_5", "table_ranking"} < jobs
    assert sum(job.startswith("train_") for job in jobs) == 5 + 3 * (5 + 4)
    assert "Congratulations" in project.run(folder, "--lint", *words[1:])


@pytest.mark.long
def test_a_small_study_from_own_files_and_text(parser, tmp_path):
    folder = project.copy_checkout(tmp_path / "it's a $copy")
    save_encoder(folder / "small")
    save_encoder(folder / "ready", labels=LABELS[::-1])
    dev = cued_pairs(12, "James or Mary asked")
    write_pairs(folder / "<b id=x>dev.tsv", dev)
    write_pairs(folder / "mnli.tsv", [*cued_pairs(239), dev[0]])
    write_roles(folder / "train.conllu", range(30))
    write_roles(folder / "test.conllu", range(30, 40))
    (folder / "text.txt").write_text(" ".join(f"He sold {n} hats and a fig." for n in range(2, 12)))
    quick = {"epochs": 1, "batch_size": 8, "learning_rate": 5e-3}
    sources = {"dev": "<b id=x>dev.tsv", "mnli_train": "mnli.tsv", "adversarial": "generated"}
    sources |= {
        "test": "<b id=x>dev.tsv",
        "roles_train": "train.conllu",
        "roles_test": "test.conllu",
    }
    section = {
        "evaluate": ["ready"],
        "encoder": "small",
        "other_baselines": [],
        "data": {name: {"source": source} for name, source in sources.items()}
        | {"mnli_matched": None, "mnli_mismatched": None},
        "training": quick,
        "adversarial": quick | {"epochs": 2, "learning_rate": 1e-5, "curve": []},
        "tagger": quick | {"encoder": "small"},
        "pairs": {"text": "text.txt"},
    }
    config = {"run": "tiny", "study": "conjnli", "conjnli": section}
    (folder / "tiny.yaml").write_text(yaml.safe_dump(config))
    project.run_warm(folder, "--configfile=tiny.yaml")

    out = folder / "results/tiny"
    for model in FOUR:  # each learns the planted rule
        summary = json.loads((out / model / "summary.json").read_text())
        assert (summary["correct"], summary["by_conjunction"]["or"]["total"]) == (12, 12)
        assert (out / model / "test_predictions.txt").read_text().split("\n") == [
            *(pair.label for pair in dev),
            "",
        ]
    record = read_manifest(out / "checkpoints/combined/epoch_2", "checkpoint")
    assert (record["mnli_pairs"], record["adversarial_pairs"]) == (10, 10)
    has_roles = [any(out.glob(f"checkpoints/{model}/*/head.safetensors")) for model in FOUR]
    assert has_roles == [False, True, False, True]
    assert pd.read_csv(out / "tables/models.tsv", sep="\t")["model"].tolist() == ["ready", *FOUR]
    assert pd.read_csv(out / "tables/curve.tsv", sep="\t")["adversarial_pairs"].tolist() == [0, 10]
    assert Counter(path.suffix for path in out.glob("tables/*")) == {".tsv": 4, ".md": 4, ".tex": 4}
    page = (out / "report.html").read_text()
    assert "<b id" not in page and "&lt;b id=x&gt;dev.tsv" in page
    assert "not the whole published sets" in page
    assert "ConjNLI dev: 1 of its pairs are also in the training data" in page

    # Other adversarial pairs retrain nothing that never saw them.
    section["pairs"]["operations"] = ["remove"]
    (folder / "tiny.yaml").write_text(yaml.safe_dump(config))
    jobs = project.jobs(project.run(folder, "--dry-run", "--configfile=tiny.yaml"))
    assert {job for job in jobs if job.startswith(("train_", "features_"))} == {
        "features_adversarial",
        *(f"train_{model}_{epoch}" for model in ("adversarial", "combined") for epoch in (1, 2)),
    }


@slow
def test_roberta_large_mnli_gets_402_of_623(real_data, tmp_path):
    folder = project.copy_checkout(tmp_path)
    words = ["--cores=2", "--configfile=config/conjnli.yaml", "--config", f"mirror={real_data}"]
    project.run(folder, LARGE, *words)
    summary = json.loads((folder / LARGE).read_text())
    assert (summary["correct"], summary["total"]) == (402, 623)
