"""A copy of the checkout with a config small enough to run in a test."""

import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest
import tiny
import yaml
from snakemake.utils import update_config

from namesake.home import WORKFLOW
from namesake.jobs import warm

SNAKEMAKE = (sys.executable, "-m", "snakemake")
PARTS = ("light", "src", "workflow", "config", "envs", "resources/demo")
_code_digests = tempfile.TemporaryDirectory()
_servers = []  # each ends when its entry does


def copy_checkout(folder):
    caches = shutil.ignore_patterns("__pycache__")
    for part in PARTS:
        shutil.copytree(WORKFLOW / part, folder / part, ignore=caches)
    for part in ("Snakefile", "pyproject.toml", "constraints.txt", "README.md"):
        shutil.copy(WORKFLOW / part, folder)
    (folder / "profiles").symlink_to("workflow/profiles")  # as in a clone
    return folder


def write_tiny_config(folder, name="tiny.yaml", **overrides):
    config = {
        "run": "tiny",
        "items": {"source": "items"},
        "names": {"k": 3},
        # The items carry their own slots, so no masked language model is ever loaded.
        "templates": {"limit": None, "role_model": "small"},
        "models": ["small"],
        "training": {"epochs": 2, "batch_size": 4, "learning_rate": 0.001},
        "scoring": {"shards": 1},
        "analyses": [],
    }
    update_config(config, overrides)
    (folder / name).write_text(yaml.safe_dump(config))
    return ["--configfile", name]


def write_tiny_inputs(folder):
    tiny.save_model(folder / "small", "gpt2")
    for split, count in (("train", 200), ("dev", 12), ("test", 60)):
        records = tiny.slotted_records(count)
        if split != "test":  # Mary is also one of the evaluated names
            person = {"name": "Mary", "possessive": "her", "subject": "she"}
            records = [{key: text.format(**person) for key, text in r.items()} for r in records]
        tiny.write_jsonl(folder / "items" / f"{split}.jsonl", records)


@contextmanager
def edited(paths, change):
    """The files with `change` applied to their text, and then as they were."""
    before = {path: (path.read_bytes(), path.stat()) for path in paths}
    try:
        for path, (content, _) in before.items():
            path.write_bytes(change(content.decode()).encode())
        yield
    finally:
        for path, (content, times) in before.items():
            path.write_bytes(content)
            os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))


def version_raised(folder, step):
    return edited(
        [folder / "src/namesake/storage/versions.py"],
        lambda text: f"{text}RESULT_VERSIONS[{step!r}] = ('raised',)\n",
    )


def unpack_release(folder, commit):
    if not (WORKFLOW / ".git").exists():
        pytest.skip("the released code comes from git's history")
    archive = subprocess.check_output(["git", "archive", commit], cwd=WORKFLOW)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


def run(folder, *words, command=None, check=True, env=None):
    """Run Snakemake in the folder and return its output. A given `command` starts as a user's."""
    if command is None:
        command, env = SNAKEMAKE, (env or os.environ) | warm_server("snakemake")
        share_code_digests(folder)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    result = subprocess.run([*command, *words], cwd=folder, timeout=3600, env=env, **pipes)
    assert not (check and result.returncode), result.stdout[-6000:]
    return result.stdout


def share_code_digests(folder):
    """They are stored by content, so one folder serves every copy, and saves each a second."""
    if not (link := folder / ".snakemake/code_digests").exists():
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(_code_digests.name)


def run_warm(folder, *words, check=True):
    """A real run, with a thread for each job and none of its time lost in imports."""
    environment = os.environ | warm_server("jobs") | {"WARM_RUN": warm.new_address()}
    options = ["--cores=2", "--max-threads=1", "--scheduler=greedy"]
    return run(folder, *options, *words, check=check, env=environment)


def run_namesake(checkout, *words):
    """Run the checkout's own `namesake` command in its folder, with the libraries imported."""
    environment = os.environ | warm_server("jobs") | {"WARM_SOURCE": str(checkout / "src")}
    return run(checkout, *words, command=[sys.executable, "-m", "namesake"], env=environment)


def omitting(folder, words, pattern):
    """Return the arguments that leave out the rules that match, and all that follows them."""
    rules = run(folder, "--list-rules", *words).splitlines()
    return ["--omit-from", *(rule for rule in rules if re.fullmatch(pattern, rule))]


@cache
def warm_server(kind):
    """Start a server for "snakemake" or for its "jobs", and return the variables that name it."""
    code, address = Path(__file__).with_name("warm"), warm.new_address()
    command = [sys.executable, "-P", code / "server.py", kind, warm.__file__]
    _servers.append(warm.start_server(command, address))
    variables = {"PYTHONPATH": str(code), f"WARM_{kind.upper()}": address}
    return variables | {"WARM_CODE": warm.__file__, "CUDA_VISIBLE_DEVICES": ""}


def jobs(output):
    """The jobs in Snakemake's output, each by the name of its log."""
    return set(re.findall(r"^\s+log: \S*/(\S+)\.log", output, re.MULTILINE))


def tables(folder, run_name="tiny"):
    found = {path.name: path.read_bytes() for path in folder.glob(f"results/{run_name}/tables/*")}
    assert len(found) >= 14
    return found
