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
    logger.info(
        "%s, %s threads; GPUs: %s", machine["processor"], machine["threads"], machine["gpus"]
    )
