"""A copy of the checkout with a config small enough to run in a test."""

import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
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
PARTS = ("src", "workflow", "config", "envs", "resources/demo")


def copy_checkout(folder):
    caches = shutil.ignore_patterns("__pycache__")
    for part in PARTS:
        shutil.copytree(WORKFLOW / part, folder / part, ignore=caches)
    for part in ("Snakefile", "pyproject.toml", "README.md"):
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


def run(folder, *words, command=SNAKEMAKE, check=True, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    result = subprocess.run([*command, *words], cwd=folder, timeout=3600, **pipes, **options)
    assert not (check and result.returncode), result.stdout[-6000:]
    return result.stdout


def run_warm(folder, *words):
    """A real run, with a thread for each job and none of its time lost in imports."""
    return run(folder, "--cores=2", "--max-threads=1", *words, env=os.environ | warm_server()[0])


@cache
def warm_server():
    """The variables that lead jobs to it, and what must stay alive for it."""
    code, address = Path(__file__).with_name("warm"), warm.new_address()
    server = warm.start_server([sys.executable, "-P", code / "server.py", warm.__file__], address)
    variables = {"PYTHONPATH": str(code), "WARM_SERVER": address, "WARM_CODE": warm.__file__}
    return variables | {"CUDA_VISIBLE_DEVICES": ""}, server


def jobs(output):
    """The jobs in Snakemake's output, each by the name of its log."""
    return set(re.findall(r"^\s+log: \S*/(\S+)\.log", output, re.MULTILINE))


def tables(folder, run_name="tiny"):
    found = {path.name: path.read_bytes() for path in folder.glob(f"results/{run_name}/tables/*")}
    assert len(found) >= 14
    return found
