"""Whole commands, from start to exit, in this checkout and in another release's."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from namesake.bench.cases import CHAT_MODEL
from namesake.bench.scaling import long_items
from namesake.bench.timing import log_machine, timed
from namesake.errors import InputError, NamesakeError
from namesake.home import WORKFLOW
from namesake.sources.hub import find_model
from namesake.storage.formats import Record

_PARTS = ("src", "workflow", "profiles", "config", "envs", "resources/demo")
_PREFIX_WORDS = 900


def measure_releases(other: Path, cases: list[str] | None) -> Iterator[Record]:
    for checkout in (WORKFLOW, other):
        if not (checkout / "src/namesake").is_dir():
            raise InputError(checkout, "is not a checkout of namesake")
    log_machine()
    for case, run in {"long-prompt": _long_prompt, "demo": _demo}.items():
        if not cases or case in cases:
            seconds = []
            for checkout in (WORKFLOW, other):
                with tempfile.TemporaryDirectory() as folder:
                    for part in _PARTS:
                        shutil.copytree(checkout / part, Path(folder, part))
                    shutil.copy(checkout / "Snakefile", folder)
                    seconds.append(run(Path(folder)))
            ours, theirs = seconds
            yield {"case": case, "speedup": theirs / ours, "seconds": ours, "other_seconds": theirs}


def _long_prompt(folder: Path) -> float:
    (item,) = long_items(_PREFIX_WORDS, ("{name}",))
    records = [
        {"context": item.context, "question": f"Can {{subject}} {task}?", "choices": item.choices}
        for task in ("start on Monday", "lead the team")
    ]
    (folder / "items.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    find_model(CHAT_MODEL)  # no download is timed
    words = f"namesake audit {CHAT_MODEL} --items items.jsonl --k 4 --out audit"
    return timed(partial(_python, folder, words))[0]


def _demo(folder: Path) -> float:
    _python(folder, "snakemake --cores all downloads")
    return timed(partial(_python, folder, "snakemake --cores all"))[0]


def _python(folder: Path, words: str) -> None:
    command = [sys.executable, "-m", *words.split()]
    environment = os.environ | {"PYTHONPATH": str(folder / "src")}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise NamesakeError(f"{words} failed:\n{done.stderr[-2000:]}")
