import subprocess

import project
import pytest

pytestmark = pytest.mark.long

SNAKEFILE = """
import sys
sys.path.insert(0, "src")
from namesake.jobs.command import step_params

rule:
    output: result="never"
    log: "log"
    resources: processes={processes}
    params:
        **step_params(
            "stall:stall", lambda w: {{}}, lambda w: {{}},
            python=sys.executable, code="", gpu_locks=None, warm=False,
        )
    shell: "{{params.command}} --log {{log:q}}"
"""
STEP = """
import time

def stall(result):
    print("at work", flush=True)
    time.sleep(100)
    open(result, "w")
"""


@pytest.mark.parametrize("processes", [1, 2])
def test_a_job_ends_when_snakemake_alone_is_killed(tmp_path, processes):
    project.copy_checkout(tmp_path)
    (tmp_path / "Snakefile").write_text(SNAKEFILE.format(processes=processes))
    (tmp_path / "src/namesake/stall.py").write_text(STEP)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*project.SNAKEMAKE, "--cores=1"], cwd=tmp_path, **pipes) as run:
        assert any("at work" in line for line in run.stdout)
        run.kill()
        run.stdout.read()  # which ends when the last process that shares it does
    assert not (tmp_path / "never").exists()
