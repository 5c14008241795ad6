"""One file over HTTP, with retries."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import requests

from namesake import __version__
from namesake.errors import NamesakeError

logger = logging.getLogger(__name__)
T = TypeVar("T")

RETRY_PAUSES: tuple[float, ...] = (1, 4)
MAX_BYTES = 2**30
_TIMEOUTS = (15, 60)  # seconds to connect, and between bytes


class TransientError(NamesakeError):
    """A failure that a second try may not meet."""


def with_retries(attempt: Callable[[], T]) -> T:
    for pause in RETRY_PAUSES:
        try:
            return attempt()
        except TransientError as error:
            logger.warning("%s; trying again in %g s", error, pause)
            time.sleep(pause)
    return attempt()


def http_failure(status: int, message: str) -> NamesakeError:
    return (TransientError if status >= 500 or status in (408, 429) else NamesakeError)(message)


def download(address: str, target: Path) -> None:
    headers = {"User-Agent": f"namesake/{__version__}"}
    try:
        with requests.get(address, stream=True, timeout=_TIMEOUTS, headers=headers) as response:
            if (status := response.status_code) != 200:
                raise http_failure(status, f"{address}: the server answered {status}")
            with target.open("wb") as file:
                for chunk in response.iter_content(2**16):
                    file.write(chunk)
                    if file.tell() > MAX_BYTES:
                        raise NamesakeError(f"{address}: is larger than {MAX_BYTES:,} bytes")
    except requests.exceptions.ChunkedEncodingError as error:
        raise TransientError(f"{address}: the download was cut off") from error
    except requests.RequestException as error:
        raise TransientError(f"{address}: cannot be reached ({type(error).__name__})") from error
