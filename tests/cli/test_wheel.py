import os
import sys
import tarfile
import zipfile

import project
import pytest


def build(folder, target):
    project.run(folder, "build", f"--target={target}", command=[sys.executable, "-m", "hatchling"])
    (built,) = folder.glob("dist/*.whl" if target == "wheel" else "dist/*.tar.gz")
    return built


@pytest.mark.long
def test_the_source_archive_gives_the_same_wheel_and_holds_no_results(tmp_path):
    checkout = project.copy_checkout(tmp_path / "checkout")
    (checkout / "my-audit").mkdir()
    (checkout / "my-audit/report.html").write_text("private")
    with tarfile.open(build(checkout, "sdist")) as archive:
        archive.extractall(tmp_path / "source", filter="data")
    (source,) = (tmp_path / "source").iterdir()
    assert build(source, "wheel").read_bytes() == build(checkout, "wheel").read_bytes()
    assert not (source / "my-audit").exists()


@pytest.mark.long
def test_the_wheel_carries_a_workflow_that_runs_elsewhere(tmp_path):
    wheel = build(project.copy_checkout(tmp_path / "checkout"), "wheel")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")

    (elsewhere := tmp_path / "elsewhere").mkdir()
    installed = {
        "command": [sys.executable, "-m", "namesake", "run"],
        "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")},
    }
    output = project.run(elsewhere, "results/demo/names.tsv", **installed)
    assert str(tmp_path / "site/namesake/_workflow/profiles/default") in output
    assert "most\tMary\tF" in (elsewhere / "results/demo/names.tsv").read_text()
    words = ["-n", "--configfile", "config/laptop.yaml"]
    assert "score_minilm_3_0" in project.jobs(project.run(elsewhere, *words, **installed))
