"""Time a call, read the peak memory, and log the machine that it ran on."""

import logging
import resource
import sys
import time
from collections.abc import Callable, Mapping
from operator import itemgetter
from pathlib import Path
from typing import TypeVar

from namesake.hardware import describe_environment

logger = logging.getLogger(__name__)
T = TypeVar("T")
Row = dict[str, str | float]  # a line of the table that a benchmark prints


def timed(run: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = run()
    return time.perf_counter() - start, result


def best_times(runs: Mapping[str, Callable[[], T]], repeats: int) -> dict[str, tuple[float, T]]:
    """Return each run's least time, with its result.

    The runs take turns, so that each gets the same share of a machine whose speed drifts.
    """
    rounds = [{label: timed(run) for label, run in runs.items()} for _ in range(max(repeats, 1))]
    return {label: min((each[label] for each in rounds), key=itemgetter(0)) for label in runs}


def peak_bytes() -> int:
    """Return the most memory that this process has held."""
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # Linux hands ru_maxrss down from the parent process.
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


def log_machine() -> None:
    machine = describe_environment()
    threads = machine.get("threads", machine["cores"])  # torch's, where it is in use
    logger.info("%s, %s threads; GPUs: %s", machine["processor"], threads, machine.get("gpus", []))
