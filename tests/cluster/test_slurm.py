import math
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

import project
import pytest
import several
from safetensors.numpy import load_file

SCRIPT = Path(__file__).with_name("slurm.sh")
ON_SLURM = [
    *("--profile", "workflow/profiles/slurm"),
    *("--default-resources", "slurm_account=lab", "slurm_partition=test"),
    # This cluster is small and quick, and has no accounting database.
    *("--max-threads=1", "--slurm-status-command=squeue", "--seconds-between-status-checks=1"),
    "--slurm-init-seconds-before-status-checks=1",
]


@pytest.fixture(scope="module")
def cluster(scale):
    """The environment in which SLURM's commands reach the test's own cluster."""
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        try:
            subprocess.run([SCRIPT, "start", folder], check=True, timeout=120)
            path = f"{folder}/bin:{os.environ['PATH']}"
            yield os.environ | {"SLURM_CONF": f"{folder}/slurm.conf", "PATH": path}
        finally:
            subprocess.run([SCRIPT, "stop", folder], check=True, timeout=120)


@pytest.fixture(scope="module", autouse=True)
def audit(cluster, tmp_path_factory):
    """A run mostly waits, so this one shares the cluster with the first test's."""
    folder = project.copy_checkout(tmp_path_factory.mktemp("audit"))
    several.write_inputs(folder)
    models = ["lab/new", {"source": "old", "shards": 1, "gpus": 2, "mem_mb": 1234}]
    words = ["gate", *several.configure(folder, models=models, **several.PASSING)]
    words += ["--config", "gres=gpu"]
    accept_dummy_gpus(folder)
    driver = start(folder, words, cluster | project.warm_server("jobs"))
    yield folder, driver
    driver.kill()


def accept_dummy_gpus(folder):
    """The jobs must still be handed a GPU, though torch can do nothing with it."""
    with (folder / "src/namesake/jobs/gpus.py").open("a") as source:
        source.write(
            "import os\n"
            "def check_gpus(count):\n"
            "    assert len(re.findall(r'\\w+', os.environ['CUDA_VISIBLE_DEVICES'])) == count\n"
        )


def start(folder, words, environment):
    with (folder / "driver.log").open("w") as log:
        command = [*project.SNAKEMAKE, *words, *ON_SLURM]
        return subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)


def wait_for(driver, folder):
    assert driver.wait(3600) == 0, (folder / "driver.log").read_text()[-6000:]


def submitted(cluster, folder):
    listing = subprocess.check_output(["scontrol", "-o", "show", "jobs"], env=cluster, text=True)
    jobs = [dict(re.findall(r"(\S+?)=(\S*)", line)) for line in listing.splitlines()]
    own = [job for job in jobs if job.get("WorkDir") == str(folder)]
    return sorted(own, key=lambda job: int(job["JobId"]))


def of_rule(jobs, pattern):
    return [job for job in jobs if re.match(pattern, job.get("Comment", ""))]


def test_the_workflow_runs_on_slurm_and_retries_a_cancelled_job(checkout, cluster):
    folder, config, name = checkout
    accept_dummy_gpus(folder)
    driver, cancelled = start(folder, config, cluster), None
    try:
        for _ in range(3600):
            if cancelled or driver.poll() is not None:
                break
            for job in of_rule(submitted(cluster, folder), r"rule_train(_last)?_wildcards"):
                if job["JobState"] == "RUNNING" and not cancelled:
                    time.sleep(3)  # let it get to work
                    subprocess.run(["scancel", job["JobId"]], env=cluster, check=True)
                    cancelled = job
            time.sleep(0.5)
        wait_for(driver, folder)
    finally:
        driver.kill()

    assert project.tables(folder, name)
    jobs = submitted(cluster, folder)
    first, second = (job for job in jobs if job["Comment"] == cancelled["Comment"])
    assert (first["JobState"], second["JobState"]) == ("CANCELLED", "COMPLETED")
    assert (first["MinMemoryNode"], second["MinMemoryNode"]) == ("16000M", "32000M")
    on_gpu = of_rule(jobs, r"rule_(add_head|train|score|probe)")
    assert on_gpu == [job for job in jobs if "gpu" in job.get("TresPerJob", "")]
    assert {(job["Account"], job["Partition"]) for job in jobs} == {("lab", "test")}
    # Downloads stay on the login node, and small jobs share a submission.
    assert not of_rule(jobs, r"rule_(fetch|plot|tables|report)")
    assert len(of_rule(jobs, r"rule_(items|outputs)")) == 2


def test_a_sharded_audit_gives_the_commands_tables(audit, cluster, tmp_path, monkeypatch):
    folder, driver = audit
    wait_for(driver, folder)
    monkeypatch.chdir(folder)
    for source in ("old", "mirror/models/lab/new"):
        found = folder / "results/tiny/models" / Path(source).name
        several.check_equals_command(found, source, tmp_path / found.name, **several.PASSING)
    jobs = submitted(cluster, folder)
    assert {job["JobState"] for job in jobs} == {"COMPLETED"}
    assert not of_rule(jobs, r"rule_(fetch|audit_gate)")
    # The size is read after the download, which this same run made.
    weights = load_file(folder / "mirror/models/lab/new/model.safetensors").values()
    memory = 4000 + math.ceil(1.5 * sum(each.nbytes for each in weights) / 1e6)
    asked = [
        (job["MinMemoryNode"], job["TresPerNode"][-1]) for job in of_rule(jobs, "rule_audit_sc")
    ]
    assert not [job for job in jobs if "TresPerJob" in job]  # which is what --gpus sets
    assert sorted(asked) == [("1234M", "2"), (f"{memory}M", "1"), (f"{memory}M", "1")]
