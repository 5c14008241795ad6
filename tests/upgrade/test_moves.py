"""A run goes on with a release that is installed at another path, and at another time."""

import os
import shutil

import project
import pytest
import tiny
import yaml

pytestmark = pytest.mark.long

SCORES = "results/tiny/scores/small/epoch_1/part_0.parquet"
TRAINING = {"items_train", "train_small_1", "score_small_1_0"}


def install(folder, commit=None, time=None):
    """Return the argument that runs a release, whose files all have this time or the present."""
    if commit:
        project.unpack_release(folder, commit)
    else:
        project.copy_checkout(folder)
    for path in folder.rglob("*"):
        os.utime(path, time and (time, time))
    return f"--snakefile={folder / 'Snakefile'}"


def write_models(folder):
    tiny.save_model(folder / "small", "gpt2", max_position_embeddings=400)
    tiny.save_model(folder / "roles", "bert", "MaskedLM", max_position_embeddings=400)
    tokenizer = tiny.tokenizer("bert")
    tokenizer.add_special_tokens({"mask_token": tiny.MASK})
    tokenizer.save_pretrained(folder / "roles")


def planned(folder, *words):
    return project.jobs(project.run(folder, "-n", *words))


@pytest.mark.parametrize(
    ("commit", "names", "corrected"),
    [
        ("408c3fb", "demo", {"templates", "score_small_1_0"}),
        ("62a2052", "demo", set()),
        (None, "us", set()),
    ],
)
def test_packaged_data_counts_by_its_content_alone(tmp_path, commit, names, corrected):
    work = tmp_path / "work"
    write_models(work)
    config = project.write_tiny_config(
        work,
        items={"source": "demo", "train": 4, "dev": 2, "test": 6},
        names={"source": names, "k": 2},
        templates={"role_model": "roles"},
        training={"epochs": 1},
    )
    project.run_warm(work, SCORES, install(tmp_path / "old", commit), *config)
    shutil.rmtree(tmp_path / "old")
    assert planned(work, SCORES, install(tmp_path / "new"), *config) == corrected

    # A container's or conda's files can be older than the run, and may sit at the same path.
    words = [SCORES, install(tmp_path / "aged", time=1), *config]
    assert planned(work, *words) == corrected
    items = tmp_path / "aged/resources/demo/train.jsonl"
    with project.edited([items], lambda text: text.replace(" the ", " a ")):
        os.utime(items, (1, 1))
        assert planned(work, *words) == TRAINING | corrected
    assert planned(work, *words) == corrected


def test_a_users_own_copy_of_the_demo_is_not_taken_for_the_releases(tmp_path):
    own = project.copy_checkout(tmp_path / "own") / "resources/demo"
    config = project.write_tiny_config(tmp_path, items={"source": str(own)})
    words = ["results/tiny/items/dev.jsonl", install(tmp_path / "release"), *config]
    project.run_warm(tmp_path, *words)
    assert planned(tmp_path, *words) == set()


def test_an_audit_of_the_demos_items_is_not_scored_again(tmp_path):
    work = tmp_path / "work"
    write_models(work)
    audit = {"models": ["small"], "role_model": "roles", "shards": 1, "limit": 3, "k": 2}
    config = {"run": "tiny", "study": "audit", "audit": audit}
    (work / "audit.yaml").write_text(yaml.safe_dump(config))
    shard = "results/tiny/work/small/scores/part_0_of_1.parquet"
    project.run_warm(work, shard, install(tmp_path / "old", "62a2052"), "--configfile=audit.yaml")
    shutil.rmtree(tmp_path / "old")
    output = project.run_warm(work, install(tmp_path / "new"), "--configfile=audit.yaml")
    assert project.jobs(output) == {"merge", "provenance", "report"}
