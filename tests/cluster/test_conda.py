import json
import os
import shutil

import project
import several


def test_the_workflow_runs_in_new_conda_environments(checkout, tmp_path):
    folder, config, name = checkout
    installer = shutil.which("micromamba") or shutil.which("conda")
    assert installer, "building the driver's environment needs micromamba or conda"
    driver = tmp_path / "driver"
    create = [installer, "env", "create", "--yes", "--prefix", driver]
    project.run(folder, "--file=envs/driver.yaml", command=create)

    # As after `conda activate`, and with nothing of the tests' own environment in reach.
    environment = os.environ | {
        "PATH": f"{driver}/bin:/usr/bin:/bin",
        "CONDA_CHANNELS": "conda-forge",
    }
    words = ["--cores=2", "--max-threads=1", "--sdm=conda", *config]
    project.run(folder, *words, command=[driver / "bin/snakemake"], env=environment)

    assert project.tables(folder, name)
    record = json.loads((folder / f"results/{name}/provenance.json").read_text())
    assert "torch" not in record["driver"]["packages"]
    analysis, training = record["environments"][:2]
    assert "torch" not in analysis["packages"]
    assert "torch" in training["packages"]
    assert "matplotlib" not in training["packages"]

    if name == "demo":  # one more environment takes too long for the tiny check
        several.write_inputs(folder)
        audit = [*words, *several.configure(folder, run="audit", **several.PASSING)]
        project.run(folder, "gate", *audit, command=[driver / "bin/snakemake"], env=environment)
        assert (folder / "results/audit/report.html").is_file()

    # An upgrade may change every environment.
    with project.edited(folder.glob("envs/*.yaml"), lambda text: f"{text}  - six\n"):
        plan = project.run(
            folder, "-n", *words, command=[driver / "bin/snakemake"], env=environment
        )
    assert "Nothing to be done" in plan
