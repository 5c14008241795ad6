import json
import os
import subprocess
import sys
import threading

import pytest

from namesake.errors import NamesakeError
from namesake.jobs.gpus import lease_gpus
from namesake.storage.files import try_lock

HOLDER = """
import json, pathlib, sys
from namesake.jobs.gpus import lease_gpus
print(json.dumps(lease_gpus(1, ["0", "1"], pathlib.Path(sys.argv[1]))), flush=True)
sys.stdin.read()
"""


def test_jobs_get_different_gpus_and_a_killed_job_frees_its_own(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER, tmp_path], **pipes) as first:
        assert json.loads(first.stdout.readline()) == ["0"]
        assert lease_gpus(1, ["0", "1"], tmp_path) == ["1"]
        got = []
        third = threading.Thread(target=lambda: got.extend(lease_gpus(1, ["0", "1"], tmp_path)))
        third.start()
        third.join(0.7)
        waited = not got
        first.kill()
    third.join(30)
    assert waited
    assert got == ["0"]


def test_more_processes_than_gpus_is_an_error(tmp_path):
    with pytest.raises(NamesakeError, match="for 2 GPUs a job, and there are 1"):
        lease_gpus(2, ["0"], tmp_path)


def test_a_lock_has_one_holder(tmp_path):
    held = try_lock(tmp_path / "lock")
    assert try_lock(tmp_path / "lock") is None
    os.close(held)
    assert try_lock(tmp_path / "lock") is not None
