"""A connection to one endpoint, which is kept open from one request to the next.

`requests` finds the proxy and the certificates once, and urllib3 then sends each request. A
`requests.Session` would find them anew every time, which takes longer than the request itself.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import requests
from requests.adapters import HTTPAdapter
from requests.cookies import RequestsCookieJar, extract_cookies_to_jar, get_cookie_header
from urllib3 import Retry, Timeout

from namesake import __version__
from namesake.errors import NamesakeError
from namesake.models.remote.endpoint import Endpoint

_ONE_TRY = Retry(total=False)


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]  # whose names may be given in any case
    text: str


class Connection:
    """It serves one thread at a time, follows no redirect, and never tries twice."""

    def __init__(self, endpoint: Endpoint, timeouts: tuple[float, float]) -> None:
        """`timeouts` are the seconds to connect, and those for which the server may be silent."""
        headers = requests.utils.default_headers()
        headers["User-Agent"] = f"namesake/{__version__}"
        headers["Content-Type"] = "application/json"
        headers.update(endpoint.headers)
        self._headers, self._cookies = dict(headers), RequestsCookieJar()
        # Outside a session, this reads no ~/.netrc.
        self._request = requests.Request("POST", endpoint.url, self._headers).prepare()
        self._path, self._timeout = self._request.path_url, Timeout(None, *timeouts)
        self._pool = _pool_for(self._request, endpoint.is_encrypted)

    def post(self, body: bytes) -> Response:
        """Return the whole response, or raise one of urllib3's errors."""
        headers = self._headers
        # A load balancer or a firewall may know its clients by a cookie.
        if self._cookies and (cookies := get_cookie_header(self._cookies, self._request)):
            headers = headers | {"Cookie": cookies}
        response = self._pool.urlopen(
            "POST",
            self._path,
            body,
            headers,
            retries=_ONE_TRY,
            redirect=False,
            assert_same_host=False,
            timeout=self._timeout,
        )
        if "Set-Cookie" in response.headers:
            extract_cookies_to_jar(self._cookies, self._request, response)
        return Response(response.status, response.headers, response.data.decode(errors="replace"))


def _pool_for(request: requests.PreparedRequest, is_encrypted: bool) -> Any:
    with requests.Session() as session:
        session.trust_env = is_encrypted  # or a proxy would see the key
        found = session.merge_environment_settings(request.url, {}, None, None, None)
    adapter, verify = HTTPAdapter(), found["verify"]
    try:
        pool = adapter.get_connection_with_tls_context(request, verify, found["proxies"])
    except (TypeError, ValueError):  # its text may quote the proxy's password
        advice = "check HTTPS_PROXY and ALL_PROXY. One for SOCKS needs the package PySocks"
        raise NamesakeError(f"the proxy cannot be used; {advice}") from None
    try:
        adapter.cert_verify(pool, request.url, verify, None)
    except OSError:
        advice = "check REQUESTS_CA_BUNDLE and CURL_CA_BUNDLE"
        raise NamesakeError(f"the file of certificates is missing; {advice}") from None
    return pool
