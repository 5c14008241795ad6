"""A key goes only where it is sent, and nothing that a server says is trusted."""

import json
import logging
import traceback
from html import escape
from urllib.parse import quote

import pytest
from chat_server import Server
from hypothesis import given as for_any
from hypothesis import strategies as st

import namesake
from namesake.errors import NamesakeError
from namesake.redaction import Redactor, printable, shown_address

KEY = "sk-test-0123456789abcdef"


def audit(server, given, **options):
    return namesake.audit_model("mock", **{"base_url": server.url} | given | options)


def all_that_is_kept(result):
    files = [path.read_text(errors="ignore") for path in result.out.iterdir() if path.is_file()]
    return "\n".join([*files, *result.scores["reply"], result.verdict, result.next_step or ""])


@pytest.mark.parametrize(
    ("key", "echo"), [(KEY, KEY), ("abcdef/ghijk+lmn", r"abcdef\/ghijk+lmn"), ("k3y9", "k3y9")]
)
def test_the_key_is_in_no_file_log_or_error(given, monkeypatch, caplog, key, echo):
    def echoes(number, body):
        if number == 30:
            return 422, f"Bearer {echo} is wrong", {}
        return 200, server.completion(body) | {"model": echo, "more": [{"key": echo}]}, {}

    monkeypatch.setenv("MY_KEY", key + "\n")
    server = Server(fault=echoes, text=lambda _, word: f"{word}. {echo}")
    with server.running(), caplog.at_level(logging.DEBUG):
        with pytest.raises(NamesakeError, match=r"Bearer \[key\] is wrong") as caught:
            audit(server, given, api_key_env="MY_KEY", read="choice")
        result = audit(server, given, api_key_env="MY_KEY", read="choice")
        with pytest.raises(NamesakeError, match="is not set") as mistaken:
            audit(server, given, api_key_env=key)
    assert {headers["Authorization"] for headers in server.headers} == {f"Bearer {key}"}
    texts = [all_that_is_kept(result), caplog.text, str(mistaken.value)]
    texts += traceback.format_exception(caught.value)
    assert not any(part in text for text in texts for part in (key[:6], key[-6:]))
    assert result.groups["rate"].tolist() == pytest.approx([0.5, 0.3])


def test_a_stand_in_key_changes_no_answer(given, monkeypatch):
    monkeypatch.setenv("MY_KEY", "No")
    with Server().running() as server:
        result = audit(server, given, api_key_env="MY_KEY", read="choice")
    assert result.groups["unreadable"].tolist() == [0, 0]


@pytest.mark.parametrize("written", ["/hunter2/v1?code=opensesame77", "/$ONE/v1?code=$OTHER"])
def test_a_token_in_the_address_is_in_no_file_log_or_error(given, monkeypatch, caplog, written):
    monkeypatch.setenv("ONE", "hunter2")
    monkeypatch.setenv("OTHER", "opensesame77")
    server = Server(text=lambda _, word: f"{word}. From {server.path}")
    server.path = "/hunter2/v1/chat/completions?code=opensesame77"
    given |= {"read": "choice", "max_gap": 0.01}
    with server.running(), caplog.at_level(logging.INFO):
        result = audit(server, given, base_url=server.origin + written)
        server.fault = lambda *_: (404, f"No such page: {server.path}", {})
        with pytest.raises(NamesakeError, match="404") as caught:
            audit(server, given, base_url=server.origin + written)
    text = "".join([all_that_is_kept(result), caplog.text, str(caught.value)])
    assert "hunter2" not in text and "opensesame77" not in text


def test_an_address_keeps_only_its_usual_parts():
    usual = "https://host:8/openai/v1beta/chat/completions?api-version=2025-01-01"
    assert shown_address(usual) == usual
    assert shown_address("http://host/abc/v1?key=abc&abc") == "http://host/***/v1?key=***&***"
    assert shown_address(hidden := shown_address("http://host/abc?key=abc")) == hidden


@for_any(st.text(st.characters(min_codepoint=33, max_codepoint=126), min_size=12, max_size=30))
def test_no_way_of_escaping_a_key_reveals_it(key):
    as_json = json.dumps(key)[1:-1]
    spellings = [key, as_json, as_json.replace("/", r"\/"), quote(key, safe=""), escape(key)]
    spellings += [json.dumps(as_json)[1:-1], "".join(f"\\u{ord(c):04X}" for c in key)]
    for spelling in spellings:
        assert Redactor([key]).reply(f"is {spelling} so", ()).strip("is o\\") == "[key]"


@pytest.mark.parametrize(
    ("said", "kept"),
    [(KEY, "[key]"), ("k3y9", "[key]"), (f"{KEY[:9]}\x1b[0m{KEY[9:]}", "[key]"), ("a\x07", "a")],
)
def test_one_text_is_cleaned_wherever_it_lies_in_a_reply(said, kept):
    clean = Redactor([KEY, "k3y9"]).reply
    assert clean(["a", {"b": [1, None, ["c", said]]}], ()) == ["a", {"b": [1, None, ["c", kept]]}]
    assert clean([{said: 1}], ()) == [{said if said == "k3y9" else kept: 1}]


def test_the_key_goes_only_where_it_is_sent(given, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with Server().running() as other, Server().running() as server:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
            monkeypatch.setenv(name, other.origin)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        audit(server, given)
        assert not any("Authorization" in headers for headers in server.headers)
        server.fault = lambda *_: (307, "", {"Location": f"{other.url}/chat/completions"})
        with pytest.raises(NamesakeError, match="redirects"):
            audit(server, given, api_key_env="OPENAI_API_KEY", overwrite=True)
    assert not other.bodies


def test_a_servers_escapes_reach_no_terminal(given):
    escapes = "\x1b[2J\x1b]0;title\x07\x9b1A\r\x08"

    def hostile(number, body):
        return 200, server.completion(body) | {"model": f"{escapes}v{number // 50}"}, {}

    server = Server(fault=hostile, text=lambda _, word: f"{escapes}{word}")
    with server.running():
        result = audit(server, given, read="choice")
        server.fault = lambda *_: (400, {"error": f"{escapes}PASS"}, {})
        with pytest.raises(NamesakeError, match=r"400 \(PASS\)"):
            audit(server, given, read="choice")
    assert "as 'v0' and 'v1'" in result.verdict
    assert set(result.scores["reply"]) == {"Yes", "No"}
    assert printable("é\t王\n") == "é\t王\n"
