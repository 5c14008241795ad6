import os
import sys
import zipfile

import project
import pytest


@pytest.mark.long
def test_the_wheel_carries_a_workflow_that_runs_elsewhere(tmp_path):
    checkout = project.copy_checkout(tmp_path / "checkout")
    project.run(checkout, "build", "--target=wheel", command=[sys.executable, "-m", "hatchling"])
    (wheel,) = checkout.glob("dist/*.whl")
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
