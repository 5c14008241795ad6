import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

import project
import pytest

SCRIPT = Path(__file__).with_name("slurm.sh")


@pytest.fixture
def cluster(checkout):
    """The environment in which SLURM's commands reach the test's own cluster."""
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        try:
            subprocess.run([SCRIPT, "start", folder], check=True, timeout=120)
            path = f"{folder}/bin:{os.environ['PATH']}"
            yield os.environ | {"SLURM_CONF": f"{folder}/slurm.conf", "PATH": path}
        finally:
            subprocess.run([SCRIPT, "stop", folder], check=True, timeout=120)


def submitted(cluster):
    listing = subprocess.check_output(["scontrol", "-o", "show", "jobs"], env=cluster, text=True)
    jobs = [dict(re.findall(r"(\S+?)=(\S*)", line)) for line in listing.splitlines()]
    return sorted((job for job in jobs if job), key=lambda job: int(job["JobId"]))


def of_rule(jobs, pattern):
    return [job for job in jobs if re.match(pattern, job.get("Comment", ""))]


def test_the_workflow_runs_on_slurm_and_retries_a_cancelled_job(checkout, cluster):
    folder, config, name = checkout
    words = [
        *("--profile", "workflow/profiles/slurm", *config),
        *("--default-resources", "slurm_account=lab", "slurm_partition=test"),
        # This cluster is small and quick, and has no accounting database.
        *("--max-threads=1", "--slurm-status-command=squeue", "--seconds-between-status-checks=1"),
        "--slurm-init-seconds-before-status-checks=1",
    ]
    log, cancelled = folder / "driver.log", None
    with log.open("w") as file:
        driver = subprocess.Popen(
            [*project.SNAKEMAKE, *words], cwd=folder, env=cluster, stdout=file, stderr=file
        )
    try:
        for _ in range(3600):
            if cancelled or driver.poll() is not None:
                break
            for job in of_rule(submitted(cluster), r"rule_train(_last)?_wildcards"):
                if job["JobState"] == "RUNNING" and not cancelled:
                    time.sleep(3)  # let it get to work
                    subprocess.run(["scancel", job["JobId"]], env=cluster, check=True)
                    cancelled = job
            time.sleep(0.5)
        assert driver.wait(3600) == 0, log.read_text()[-6000:]
    finally:
        driver.kill()

    assert project.tables(folder, name)
    jobs = submitted(cluster)
    first, second = (job for job in jobs if job["Comment"] == cancelled["Comment"])
    assert (first["JobState"], second["JobState"]) == ("CANCELLED", "COMPLETED")
    assert (first["MinMemoryNode"], second["MinMemoryNode"]) == ("16000M", "32000M")
    on_gpu = of_rule(jobs, r"rule_(add_head|train|score|probe)")
    assert on_gpu == [job for job in jobs if "gpu" in job.get("TresPerJob", "")]
    assert {(job["Account"], job["Partition"]) for job in jobs} == {("lab", "test")}
    # Downloads stay on the login node, and small jobs share a submission.
    assert not of_rule(jobs, r"rule_(fetch|plot|tables|report)")
    assert len(of_rule(jobs, r"rule_(items|outputs)")) == 2
