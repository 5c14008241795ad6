"""JSON requests to one endpoint, with retries. Its headers go nowhere else."""

import json
import re
import time
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import tenacity
from urllib3.exceptions import HTTPError, InvalidHeader, SSLError
from urllib3.util import Retry

from namesake.errors import NamesakeError
from namesake.models.remote.asker import Budget
from namesake.models.remote.completions import error_in, join_stream
from namesake.models.remote.connection import Connection, Response
from namesake.models.remote.endpoint import Endpoint
from namesake.models.remote.quick_json import parse_json
from namesake.redaction import Redactor
from namesake.storage.formats import Record

TRIES, FIRST_PAUSE, LONGEST_PAUSE = 8, 0.5, 120.0  # seconds
TIMEOUTS = (15.0, 600.0)  # to connect, and for the reply, which may queue behind others
LONGEST_IDLE = 60.0  # seconds, after which a firewall may have dropped a connection in silence
_TRIES_TO_CONNECT = 3  # before any reply, when the address is more likely wrong than busy
_FILTERS = ("content_filter", "invalid_prompt", "content_policy_violation", "cyber_policy")


class Rejected(NamesakeError):
    """The server will not take this request, though it may take another."""


class Blocked(Exception):
    """A content filter has stopped this request. That is part of the service, and is counted."""

    def __init__(self, response: Any) -> None:
        super().__init__("a content filter blocked the request")
        self.response = response


class _Busy(NamesakeError):
    def __init__(self, message: str, pause: float | None = None) -> None:
        super().__init__(message)
        self.pause = pause


class Client:
    def __init__(self, endpoint: Endpoint, budget: Budget) -> None:
        self.endpoint, self._budget = endpoint, budget
        self._redactor = Redactor(endpoint.secrets)
        # Connections outlive the threads that use them. Each comes with the time of its last use.
        self._idle: deque[tuple[Connection, float]] = deque()
        self._not_before, self._has_answered = 0.0, False
        self._retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_Busy),
            stop=self._gives_up,
            wait=_pause,
            sleep=self._sleep,
            reraise=True,
        )

    def post(self, body: Record, choices: Collection[str] = ()) -> Any:
        """Return the response's JSON, or else its text, with no secret or escape left in it."""
        try:
            data = json.dumps(body, allow_nan=False).encode()
        except ValueError:
            raise NamesakeError("the request holds NaN or Infinity, which JSON cannot") from None
        try:
            return self._retrying(self._try, data, choices)
        except _Busy as error:
            raise NamesakeError(f"{error}. Further tries did not help") from None

    def _sleep(self, seconds: float) -> None:
        self._budget.stopped.wait(seconds)

    def _gives_up(self, state: tenacity.RetryCallState) -> bool:
        return state.attempt_number >= (TRIES if self._has_answered else _TRIES_TO_CONNECT)

    def _try(self, body: bytes, choices: Collection[str]) -> Any:
        # A pause that the server asked of one thread holds for all.
        if self._budget.stopped.wait(max(self._not_before - time.monotonic(), 0)):
            raise NamesakeError("the audit has stopped")
        self._budget.spend()
        shown = self.endpoint.shown
        try:
            response = self._send(body)
        except SSLError:
            raise NamesakeError(f"{shown}: has no certificate that can be trusted") from None
        except (HTTPError, OSError) as error:  # its text may quote the address or the proxy's
            raise _Busy(f"{shown}: gives no reply ({type(error).__name__})") from None
        self._has_answered = True
        content: Any = response.text
        with suppress(ValueError, RecursionError):
            content = join_stream(content) or parse_json(content)
        if 200 <= response.status < 300 and not error_in(content):
            return self._redactor.reply(content, choices)
        raise self._failure(response, content)

    def _send(self, body: bytes) -> Response:
        connection = self._idle_connection() or Connection(self.endpoint, TIMEOUTS)
        response = connection.post(body)
        self._idle.append((connection, time.monotonic()))
        return response

    def _idle_connection(self) -> Connection | None:
        try:
            connection, since = self._idle.pop()
        except IndexError:
            return None
        return connection if time.monotonic() - since < LONGEST_IDLE else None

    def _failure(self, response: Response, content: Any) -> Exception:
        status, error, shown = response.status, error_in(content) or {}, self.endpoint.shown
        said = error.get("message") or (
            content if isinstance(content, str) else json.dumps(content)
        )
        quoted, code = self._redactor.message(str(said)), error.get("code")
        message = f"{shown}: answered {status} ({quoted or 'with no text'})"
        if code in _FILTERS or (403 in (status, code) and re.search(r"\bflagged\b", quoted)):
            return Blocked(self._redactor.reply(content, ()))
        if status == 401:  # its text may quote a part of the key
            has_key = bool(self.endpoint.secrets)
            cause = "refuses the key" if has_key else "needs a key; pass --api-key-env or --header"
            return NamesakeError(f"{shown}: answered {status}, and {cause}")
        if status == 403 and "logprob" not in quoted:
            return NamesakeError(f"{message}. Check the key, and what it is allowed to do")
        if status == 404 or code == "model_not_found":
            ending = ", and that the address ends in /v1" if self.endpoint.is_chat else ""
            return NamesakeError(f"{message}. Check the model's name{ending or ' and the address'}")
        if 300 <= status < 400:
            return NamesakeError(
                f"{shown}: redirects, and the key must not follow; give the final address"
            )
        if code == "insufficient_quota" or 402 in (status, code):
            return NamesakeError(f"{message}. The credit is spent")
        if status in (408, 409, 429) or not 400 <= status < 500:
            pause = _asked_pause(response)
            if pause and pause > LONGEST_PAUSE:
                return NamesakeError(f"{message}, and asks for a pause of {pause:,.0f} s")
            self._not_before = max(self._not_before, time.monotonic() + (pause or 0))
            return _Busy(message, pause)
        return Rejected(message)


def _pause(state: tenacity.RetryCallState) -> float:
    asked = getattr(state.outcome and state.outcome.exception(), "pause", None)
    usual = tenacity.wait_exponential(FIRST_PAUSE, max=30) + tenacity.wait_random(0, FIRST_PAUSE)
    return usual(state) if asked is None else asked


def _asked_pause(response: Response) -> float | None:
    for header, unit in (("retry-after-ms", 1e-3), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if (pause := float(response.headers[header]) * unit) >= 0:
                return pause
    with suppress(KeyError, InvalidHeader):  # a date
        return Retry().parse_retry_after(response.headers["retry-after"])
    return None
