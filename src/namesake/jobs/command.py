"""Build the shell command of a rule."""

import json
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from namesake.jobs.gpus import gpus_asked, visible_gpus
from namesake.jobs.warm import FLAG, new_address, start_server

_LAUNCH = Path(__file__).with_name("launch.py")
_ADDRESS = new_address()


@cache  # The server ends when its handle is dropped, and the cache holds on to that.
def start_warm_server() -> object:
    with suppress(OSError):  # where sockets are forbidden, each job imports for itself
        return start_server([sys.executable, "-P", str(_LAUNCH), "--serve"], _ADDRESS)
    return None


def step_params(
    step: str,
    settings: Callable[[Any], dict[str, Any]],
    untracked: Callable[[Any], dict[str, Any]],
    *,
    python: str,
    code: str,
    gpu_locks: Path | None,
    warm: bool,
) -> dict[str, Any]:
    """Return a rule's params. The step's arguments are the named inputs, outputs and settings.

    Snakemake reruns a job when `code` or `settings` changes. It does not record `command`, as that
    takes more than wildcards, so moving the folder or the interpreter reruns nothing.
    """

    def command(wildcards: Any, input: Any, output: Any, threads: int, resources: Any) -> str:
        files = {name: paths for name, paths in (*input.items(), *output.items()) if paths}
        arguments = json.dumps(
            {**files, **settings(wildcards), **untracked(wildcards)}, default=str
        )
        words = [python, "-P", _LAUNCH, step, "--threads", threads]
        processes, gpus = resources.get("processes", 1), gpus_asked(resources)
        words += ["--processes", processes, "--gpus", gpus]
        if warm and processes == 1 and not (gpus and visible_gpus()):
            words.append(f"{FLAG}{_ADDRESS}")
        words += ["--gpu-locks", gpu_locks] if gpu_locks else []
        # The arguments go on standard input, since a few thousand paths would not fit in a word.
        # With `exec`, Snakemake is the job's parent, so the job notices when Snakemake is killed.
        return f"exec {shlex.join(map(str, words))} --parent $PPID <<< {shlex.quote(arguments)}"

    return {
        "code": code,
        "settings": lambda wildcards: json.dumps(settings(wildcards), sort_keys=True, default=str),
        "command": command,
    }
