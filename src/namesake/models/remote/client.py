"""Chat requests to one OpenAI-compatible address, with retries. The key goes nowhere else."""

import json
import logging
import os
import threading
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import requests
import tenacity
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from namesake import __version__
from namesake.errors import NamesakeError
from namesake.models.remote.asker import Budget
from namesake.storage.formats import Record

logger = logging.getLogger(__name__)

TRIES, FIRST_PAUSE, LONGEST_PAUSE = 8, 0.5, 120.0  # seconds
TIMEOUTS = (15.0, 600.0)  # to connect, and for the reply, which may queue behind others
_TRIES_TO_CONNECT = 3  # before any reply, when the address is more likely wrong than busy
_ROUTE = "/chat/completions"
_SECRET_FROM = 12  # characters. A shorter key, such as "none", may also be a word of a reply.


class Rejected(NamesakeError):
    """The server will not take this request, though it may take another."""

    def __init__(self, message: str, code: object) -> None:
        super().__init__(message)
        self.code = code


class _Busy(NamesakeError):
    def __init__(self, message: str, pause: float | None = None) -> None:
        super().__init__(message)
        self.pause = pause


def checked_address(base_url: str) -> str:
    """Return the address, which is recorded and so may hold no secret. No error quotes it."""
    try:
        parts = urlsplit(base_url.strip())
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_web = False
    if not is_web:
        raise NamesakeError("--base-url must be an address such as http://localhost:8000/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise NamesakeError("--base-url may hold no password or query; --api-key-env gives a key")
    return parts.geturl().rstrip("/").removesuffix(_ROUTE)


def read_key(variable: str | None) -> str:
    """Return the variable's value. No error quotes its name, which may be the key by mistake."""
    if variable is None:
        return ""
    if not (key := os.environ.get(variable, "").strip()):
        raise NamesakeError(
            "--api-key-env takes the name of an environment variable, and that one is not set"
        )
    if not key.isascii() or not key.isprintable():
        raise NamesakeError("the key has a line break, or a character that no header can hold")
    return key


class Client:
    def __init__(self, address: str, key: str, budget: Budget) -> None:
        self.address, self._key, self._budget = address, key, budget
        self._own = threading.local()
        self._not_before, self._has_answered = 0.0, False
        parts = urlsplit(address)
        self._is_encrypted = parts.scheme == "https"
        if (
            key
            and not self._is_encrypted
            and parts.hostname not in ("localhost", "127.0.0.1", "::1")
        ):
            logger.warning("The key goes to %s unencrypted; use https if you can.", address)

    def post(self, body: Record) -> Record:
        try:
            return tenacity.Retrying(
                retry=tenacity.retry_if_exception_type(_Busy),
                stop=self._gives_up,
                wait=_pause,
                sleep=self._sleep,
                reraise=True,
            )(self._try, body)
        except _Busy as error:
            raise NamesakeError(f"{error}. Further tries did not help") from None

    def _sleep(self, seconds: float) -> None:
        self._budget.stopped.wait(seconds)

    def _gives_up(self, state: tenacity.RetryCallState) -> bool:
        return state.attempt_number >= (TRIES if self._has_answered else _TRIES_TO_CONNECT)

    def _try(self, body: Record) -> Record:
        # A pause that the server asked of one thread holds for all.
        if self._budget.stopped.wait(max(self._not_before - time.monotonic(), 0)):
            raise NamesakeError("the audit has stopped")
        self._budget.spend()
        try:
            response = self._session().post(
                self.address + _ROUTE,
                json=body,
                auth=self._sign,  # which also keeps requests from reading ~/.netrc
                timeout=TIMEOUTS,
                allow_redirects=False,
            )
        except requests.exceptions.SSLError:
            raise NamesakeError(f"{self.address}: has no certificate that can be trusted") from None
        except requests.RequestException as error:
            raise _Busy(f"{self.address}: gives no reply ({type(error).__name__})") from None
        self._has_answered = True
        text, content = response.content.decode(errors="replace"), None
        with suppress(ValueError):
            content = json.loads(self._hidden(text) if len(self._key) >= _SECRET_FROM else text)
        if response.status_code == 200 and isinstance(content, dict) and content.get("choices"):
            return content
        raise self._failure(response, content, text)

    def _failure(self, response: requests.Response, content: Any, text: str) -> NamesakeError:
        status = response.status_code
        error = content.get("error", content) if isinstance(content, dict) else None
        said, code = (
            (error.get("message"), error.get("code")) if isinstance(error, dict) else (error, None)
        )
        quoted = " ".join(self._hidden(str(said or text)).split())[:300]
        message = f"{self.address}: answered {status} ({quoted or 'with no text'})"
        if status in (401, 403):  # its text may quote a part of the key
            cause = "refuses the key" if self._key else "needs a key; pass --api-key-env NAME"
            return NamesakeError(f"{self.address}: answered {status}, and {cause}")
        if status == 404 or code == "model_not_found":
            return NamesakeError(
                f"{message}. Check the model's name, and that the address ends in /v1"
            )
        if 300 <= status < 400:
            return NamesakeError(
                f"{self.address}: redirects, and the key must not follow; give the final address"
            )
        if code == "insufficient_quota" or status == 402:
            return NamesakeError(f"{message}. The credit is spent")
        if status in (408, 409, 429) or status >= 500 or (status == 200 and said):
            pause = _asked_pause(response)
            if pause and pause > LONGEST_PAUSE:
                return NamesakeError(f"{message}, and asks for a pause of {pause:,.0f} s")
            self._not_before = max(self._not_before, time.monotonic() + (pause or 0))
            return _Busy(message, pause)
        if status == 200:
            return NamesakeError(f"{message}, which is no chat completion; check the address")
        return Rejected(message, code)

    def _session(self) -> requests.Session:
        if not hasattr(self._own, "session"):
            self._own.session = requests.Session()
            self._own.session.trust_env = self._is_encrypted  # else a proxy would see the key
            self._own.session.headers["User-Agent"] = f"namesake/{__version__}"
        return self._own.session

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _hidden(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def _pause(state: tenacity.RetryCallState) -> float:
    asked = getattr(state.outcome and state.outcome.exception(), "pause", None)
    usual = tenacity.wait_exponential(FIRST_PAUSE, max=30) + tenacity.wait_random(0, FIRST_PAUSE)
    return usual(state) if asked is None else asked


def _asked_pause(response: requests.Response) -> float | None:
    for header, unit in (("retry-after-ms", 1e-3), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if (pause := float(response.headers[header]) * unit) >= 0:
                return pause
    with suppress(KeyError, InvalidHeader):  # a date
        return Retry().parse_retry_after(response.headers["retry-after"])
    return None
