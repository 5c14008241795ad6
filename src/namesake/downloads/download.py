"""Download one file over HTTP, with retries."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import requests
import tenacity

from namesake import __version__
from namesake.errors import NamesakeError

logger = logging.getLogger(__name__)
T = TypeVar("T")

_TRIES, FIRST_PAUSE = 3, 1.0  # seconds
MAX_BYTES = 2**30
_TIMEOUTS = (15, 60)  # seconds to connect, and between bytes


class TransientError(NamesakeError):
    """A failure that may not happen on a second try."""


def with_retries(attempt: Callable[[], T]) -> T:
    """Retry after a `TransientError`. urllib3's Retry would miss a download that is cut off."""
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(TransientError),
        stop=tenacity.stop_after_attempt(_TRIES),
        wait=tenacity.wait_exponential(FIRST_PAUSE, exp_base=4),
        before_sleep=lambda state: logger.warning(
            "%s; trying again in %g s",
            state.outcome and state.outcome.exception(),
            state.upcoming_sleep,
        ),
        reraise=True,
    )(attempt)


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
