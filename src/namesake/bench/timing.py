"""What the benchmarks share."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from namesake.hardware import describe_environment

logger = logging.getLogger(__name__)
T = TypeVar("T")


def timed(run: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = run()
    return time.perf_counter() - start, result


def log_machine() -> None:
    machine = describe_environment()
    threads = machine.get("threads", machine["cores"])  # torch's, where it is in use
    logger.info("%s, %s threads; GPUs: %s", machine["processor"], threads, machine.get("gpus", []))
