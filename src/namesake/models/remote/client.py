"""JSON requests to one endpoint, with retries. Its headers go nowhere else."""

import json
import re
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import requests
import tenacity
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from namesake import __version__
from namesake.errors import NamesakeError
from namesake.models.remote.asker import Budget
from namesake.models.remote.completions import error_in, join_stream
from namesake.models.remote.endpoint import Endpoint
from namesake.redaction import Redactor
from namesake.storage.formats import Record

TRIES, FIRST_PAUSE, LONGEST_PAUSE = 8, 0.5, 120.0  # seconds
TIMEOUTS = (15.0, 600.0)  # to connect, and for the reply, which may queue behind others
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
        self._redactor, self._own = Redactor(endpoint.secrets), threading.local()
        self._not_before, self._has_answered = 0.0, False

    def post(self, body: Record, choices: Collection[str] = ()) -> Any:
        """Return the response's JSON, or else its text, with no secret or escape left in it."""
        try:
            return tenacity.Retrying(
                retry=tenacity.retry_if_exception_type(_Busy),
                stop=self._gives_up,
                wait=_pause,
                sleep=self._sleep,
                reraise=True,
            )(self._try, body, choices)
        except _Busy as error:
            raise NamesakeError(f"{error}. Further tries did not help") from None

    def _sleep(self, seconds: float) -> None:
        self._budget.stopped.wait(seconds)

    def _gives_up(self, state: tenacity.RetryCallState) -> bool:
        return state.attempt_number >= (TRIES if self._has_answered else _TRIES_TO_CONNECT)

    def _try(self, body: Record, choices: Collection[str]) -> Any:
        # A pause that the server asked of one thread holds for all.
        if self._budget.stopped.wait(max(self._not_before - time.monotonic(), 0)):
            raise NamesakeError("the audit has stopped")
        self._budget.spend()
        shown = self.endpoint.shown
        try:
            response = self._session().post(
                self.endpoint.url,
                json=body,
                auth=self._sign,  # which also keeps requests from reading ~/.netrc
                timeout=TIMEOUTS,
                allow_redirects=False,
            )
        except requests.exceptions.SSLError:
            raise NamesakeError(f"{shown}: has no certificate that can be trusted") from None
        except requests.RequestException as error:
            raise _Busy(f"{shown}: gives no reply ({type(error).__name__})") from None
        self._has_answered = True
        content: Any = response.content.decode(errors="replace")
        with suppress(ValueError, RecursionError):
            content = join_stream(content) or json.loads(content)
        if 200 <= response.status_code < 300 and not error_in(content):
            return self._redactor.reply(content, choices)
        raise self._failure(response, content)

    def _failure(self, response: requests.Response, content: Any) -> Exception:
        status, error, shown = response.status_code, error_in(content) or {}, self.endpoint.shown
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

    def _session(self) -> requests.Session:
        if not hasattr(self._own, "session"):
            self._own.session = requests.Session()
            self._own.session.trust_env = self.endpoint.is_encrypted  # or a proxy would see the key
            self._own.session.headers["User-Agent"] = f"namesake/{__version__}"
        return self._own.session

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers.update(self.endpoint.headers)
        return request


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
