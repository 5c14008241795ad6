import os
import subprocess
import sys
import time
from pathlib import Path

import project
import pytest

from namesake.jobs import warm

SERVER = """
import os, sys, time
from pathlib import Path
from namesake.jobs import warm

def run():
    if sys.argv[1] == "wait":
        print(os.getpid(), flush=True)
        time.sleep(600)
    if sys.argv[1] == "die":
        os.kill(os.getpid(), 9)
    print(sys.argv[1:], sys.stdin.read(), Path.cwd().name, os.environ.get("WHO"))
    return 7

warm.serve(int(sys.argv[1]), lambda words: None, run)
"""
ADDRESS = warm.new_address()
JOB = f"import sys; from namesake.jobs import warm; sys.exit(warm.hand_over({ADDRESS!r}))"


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("job").mkdir()
    with warm.start_server([sys.executable, "-c", SERVER], ADDRESS) as process:
        yield process


def start(*words, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-c", JOB, *words]
    return subprocess.Popen(command, cwd="job", text=True, **pipes, **options)


def test_a_job_keeps_its_own_words_streams_folder_and_variables(server):
    for who in ("first", None):
        job = start("a b", f"{warm.FLAG}x", env={"WHO": who} if who else {})
        assert job.communicate("input", timeout=60) == (f"['a b'] input job {who}\n", "")
        assert job.returncode == 7


def test_a_killed_fork_fails_its_job(server):
    job = start("die")
    assert "was killed" in job.communicate(timeout=60)[1]
    assert job.returncode == 1


def test_a_killed_job_ends_its_fork(server):
    with start("wait") as job:
        fork = Path("/proc", job.stdout.readline().strip())
        assert fork.exists()
        job.kill()
    deadline = time.monotonic() + 60
    while fork.exists():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_with_no_server_a_job_does_its_own_work(server):
    server.stdin.close()
    server.wait(timeout=60)
    assert warm.hand_over(ADDRESS) is None


def test_it_leaves_no_file(server, tmp_path):
    assert list(tmp_path.rglob("*")) == [tmp_path / "job"]


def test_a_job_is_not_handed_to_another_user(server, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert warm.hand_over(ADDRESS) is None


def test_another_users_job_is_not_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("job").mkdir()
    as_other = f"import os; os.geteuid = lambda: os.getuid() + 1{SERVER}"
    with warm.start_server([sys.executable, "-c", as_other], ADDRESS) as server:
        job = start("a")
        assert (job.communicate("input", timeout=60)[0], job.returncode) == ("", 1)
        assert server.poll() is None


@pytest.mark.long
def test_a_brief_log_counts_the_jobs_and_shows_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("NAMESAKE_BRIEF", "1")
    project.write_tiny_inputs(project.copy_checkout(tmp_path))
    (tmp_path / "items/test.jsonl").write_text('{"context": ')
    words = ["results/tiny/items/test.jsonl", "--cores=1", *project.write_tiny_config(tmp_path)]
    output = project.run(tmp_path, *words, check=False)
    assert "[1/" in output and "Building DAG" not in output
    assert "error: items/test.jsonl, line 1" in output
