"""What lies between namesake and a server: certificates, proxies, cookies and encodings."""

import gzip
import json
import os
import select
import shutil
import socket
import ssl
import subprocess
import threading
import traceback
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests
from chat_server import Server

from namesake import __version__
from namesake.errors import NamesakeError
from namesake.models.remote import client
from namesake.models.remote.asker import Budget
from namesake.models.remote.endpoint import find_endpoint

KEY = "sk-test-0123456789abcdef"


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith(("_proxy", "_ca_bundle")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("MY_KEY", KEY)


def echoing(headers=lambda number: {}):
    server = Server(fault=lambda number, body: (200, body, headers(number)))
    server.protocol = "HTTP/1.1"
    return server


def client_of(server, *headers, key="MY_KEY", address=None):
    return client.Client(find_endpoint(address or server.url, True, headers, key), Budget(None))


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl, to make a certificate")
    folder = tmp_path_factory.mktemp("certificate")
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out own.pem -subj /CN=test"
    for command in (f"{make} -addext subjectAltName=IP:127.0.0.1", "openssl rehash ."):
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "own.pem"


@pytest.fixture
def encrypted(certificate, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    server = echoing()
    server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.tls.load_cert_chain(certificate, certificate.with_name("key"))
    with server.running():
        yield server


@pytest.fixture
def proxy(encrypted):
    """A proxy that leads only to the encrypted server, and refuses the password "wrong"."""

    class Handler(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            http.asked.append((self.path, dict(self.headers)))
            is_refused = self.headers["Proxy-Authorization"] == basic("me:wrong")
            self.send_response(407 if is_refused else 200)
            self.end_headers()
            if is_refused:
                return
            port = int(encrypted.origin.rpartition(":")[2])
            with socket.create_connection(("127.0.0.1", port)) as far:
                other = {far: self.connection, self.connection: far}
                while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.asked, http.host = [], f"127.0.0.1:{http.server_port}"
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        http.shutdown()


def basic(credentials):
    return f"Basic {b64encode(credentials.encode()).decode()}"


@pytest.mark.parametrize("place", ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "a folder", "certifi"])
def test_certificates_are_found_where_requests_looks(encrypted, certificate, monkeypatch, place):
    monkeypatch.delenv("REQUESTS_CA_BUNDLE")
    if place == "certifi":
        monkeypatch.setattr(requests.adapters, "DEFAULT_CA_BUNDLE_PATH", str(certificate))
    elif place == "a folder":
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate.parent))
    else:
        monkeypatch.setenv(place, str(certificate))
    assert client_of(encrypted).post({"a": 1}) == {"a": 1}


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("unknown", "no certificate that can be trusted"),
        ("another host's", "no certificate that can be trusted"),
        ("missing", "check REQUESTS_CA_BUNDLE"),
    ],
)
def test_no_key_is_sent_without_a_trusted_certificate(encrypted, monkeypatch, fault, message):
    address = encrypted.url
    if fault == "unknown":
        monkeypatch.delenv("REQUESTS_CA_BUNDLE")
    elif fault == "missing":
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", "no such file")
    else:
        address = address.replace("127.0.0.1", "localhost")
    asking = client_of(encrypted, address=address)
    with pytest.raises(NamesakeError, match=message):
        asking.post({})
    assert not encrypted.bodies and asking._budget.spent == 1


@pytest.mark.parametrize("variable", ["https_proxy", "HTTPS_PROXY", "ALL_PROXY"])
def test_a_proxy_gets_its_password_and_the_server_its_key(encrypted, proxy, monkeypatch, variable):
    monkeypatch.setenv(variable, f"http://me:p%40ss@{proxy.host}")
    assert client_of(encrypted).post({"a": 1}) == {"a": 1}
    ((target, headers),) = proxy.asked
    assert encrypted.origin == f"https://{target}"
    assert headers["Proxy-Authorization"] == basic("me:p@ss") and KEY not in str(headers)
    assert encrypted.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert "Proxy-Authorization" not in encrypted.headers[0]


@pytest.mark.parametrize(
    ("exempt", "tunnels"), [("127.0.0.1", 0), ("127.0.0.0/8", 0), ("*", 0), ("other.invalid", 1)]
)
def test_no_proxy_is_honoured(encrypted, proxy, monkeypatch, exempt, tunnels):
    monkeypatch.setenv("HTTPS_PROXY", proxy.host)
    monkeypatch.setenv("NO_PROXY", exempt)
    assert client_of(encrypted).post({"a": 1}) == {"a": 1}
    assert len(proxy.asked) == tunnels


def test_a_certificate_is_checked_behind_a_proxy_too(encrypted, proxy, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"http://{proxy.host}")
    monkeypatch.delenv("REQUESTS_CA_BUNDLE")
    with pytest.raises(NamesakeError, match="no certificate that can be trusted"):
        client_of(encrypted).post({})
    assert proxy.asked and not encrypted.bodies


@pytest.mark.parametrize("form", ["http://me:wrong@{}", "ftp://me:wrong@{}", "http://me:wrong@"])
def test_a_bad_proxy_is_not_passed_by_or_quoted(encrypted, proxy, monkeypatch, form):
    monkeypatch.setenv("HTTPS_PROXY", form.format(proxy.host))
    with pytest.raises(NamesakeError, match=r"ProxyError|the proxy cannot be used") as caught:
        client_of(encrypted).post({})
    assert "wrong" not in "".join(traceback.format_exception(caught.value))
    assert not encrypted.bodies


def test_netrc_is_never_read(encrypted, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password secret\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    for key in (None, "MY_KEY"):
        client_of(encrypted, key=key).post({})
    assert [each.get("Authorization") for each in encrypted.headers] == [None, f"Bearer {KEY}"]


def test_the_users_headers_replace_ours_in_any_case():
    with echoing().running() as server:
        client_of(server).post({})
        client_of(server, "user-agent: mine", "CONTENT-TYPE: text/plain").post({})
    ours, theirs = ({name.lower(): text for name, text in h.items()} for h in server.headers)
    assert ours["user-agent"] == f"namesake/{__version__}"
    assert ours["content-type"] == "application/json" and "gzip" in ours["accept-encoding"]
    assert theirs == ours | {"user-agent": "mine", "content-type": "text/plain"}
    assert len(server.headers[1]) == len(ours)


def test_cookies_go_back_until_they_expire_unless_the_user_has_one():
    cookies = {0: "route=a; Path=/", 1: "other=b; Path=/elsewhere", 2: "route=; Path=/; Max-Age=0"}
    server = echoing(lambda n: {"set-cookie": cookies[n % 4]} if n % 4 in cookies else {})
    with server.running():
        for asking in (client_of(server), client_of(server, "cookie: mine=$MY_KEY")):
            for _ in range(4):
                asking.post({})
    sent = [each.get("Cookie") or each.get("cookie") for each in server.headers]
    assert sent == [None, "route=a", "route=a", None, *[f"mine={KEY}"] * 4]


def in_chunks(data):
    pieces = [data[start : start + 3] for start in range(0, len(data), 3)]
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in [*pieces, b""])


def test_a_compressed_or_chunked_reply_is_read_and_a_broken_one_asked_again():
    data = json.dumps({"text": f"王 {KEY}"}, ensure_ascii=False).encode()
    zipped, chunked = {"Content-Encoding": "gzip"}, {"Transfer-Encoding": "chunked"}
    responses = [
        (data, zipped),  # which it is not
        (gzip.compress(data), zipped),
        (in_chunks(data)[:-5], chunked | {"Connection": "close"}),
        (in_chunks(data), chunked),
        (in_chunks(gzip.compress(data)), chunked | zipped),
    ]
    server = echoing()
    server.fault = lambda number, _: (200, *responses[number])
    with server.running():
        asking = client_of(server)
        assert [asking.post({}) for _ in range(3)] == [{"text": "王 [key]"}] * 3
    assert len(server.bodies) == 5


def test_a_late_reply_is_never_taken_for_a_later_requests(monkeypatch):
    monkeypatch.setattr(client, "TIMEOUTS", (5, 0.5))
    given_up = threading.Event()

    def late_at_first(number, body):
        if number == 0:
            given_up.wait(30)
        given_up.set()
        return 200, body | {"is_late": number == 0}, {}

    server = echoing()
    server.fault = late_at_first
    with server.running():
        asking = client_of(server)
        replies = [asking.post({"number": number}) for number in range(3)]
    assert replies == [{"number": number, "is_late": False} for number in range(3)]


def test_a_connection_outlives_its_thread_but_not_a_long_pause(monkeypatch):
    with echoing().running() as server:
        asking = client_of(server)
        for _ in range(3):
            (thread := threading.Thread(target=asking.post, args=({},))).start()
            thread.join()
        monkeypatch.setattr(client, "LONGEST_IDLE", 0)
        asking.post({})
    assert len(set(server.ports[:3])) == 1 and server.ports[3] != server.ports[0]


def test_a_request_that_is_no_json_is_not_sent():
    with echoing().running() as server, pytest.raises(NamesakeError, match="holds NaN"):
        client_of(server).post({"temperature": float("nan")})
    assert not server.bodies
