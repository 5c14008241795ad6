"""The store of replies, and what an audit of a server holds in memory."""

import gc
import json

import pytest
import tiny
from chat_server import Server

import namesake
from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.models.remote.served import Probed
from namesake.models.remote.store import ReplyStore


def store_of(path, **replies):
    store = ReplyStore(path)
    with store.writing():
        for key, text in replies.items():
            store.add(key, {"text": text})
    return store


def texts(store, keys):
    return [reply["text"] for reply in store.read(keys)]


def test_replies_keep_their_places_in_memory_on_disk_and_in_a_later_run(tmp_path):
    store = ReplyStore(path := tmp_path / "replies.jsonl")
    store.add("a", {"text": "é\n王"})
    assert store["a"]["text"] == "é\n王" and not path.exists()
    with store.writing():
        store.add("b", {"text": "first"})
        store.add("c", {"text": "\ud800"})
        store.add("b", {"text": "second"})
    for each in (store, later := ReplyStore(path)):
        assert texts(each, "cba") == ["\ud800", "second", "é\n王"]
        assert list(map(each.place_of, "abc")) == [0, 1, 2] and each.count == 3
    later.add("d", {})
    assert list(map(later.is_earlier, "cde")) == [True, False, False]


def test_a_stored_reply_stands_before_one_that_waits(tmp_path):
    store = ReplyStore(tmp_path / "none.jsonl")
    store.add("a", {"text": "new"})
    store.add("b", {"text": "new"})
    store.move_to(store_of(tmp_path / "replies.jsonl", a="old").path)
    with store.writing():
        assert texts(store, "ab") == ["old", "new"]


@pytest.mark.parametrize("length", [30, 30_000])
def test_only_a_torn_last_line_is_dropped(tmp_path, length):
    path = store_of(tmp_path / "replies.jsonl", a="x" * length, b="y" * length).path
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n")[:-2])
    assert "b" not in ReplyStore(path)
    for store in (store_of(path, c="z"), ReplyStore(path)):
        assert texts(store, "ac") == ["x" * length, "z"] and store.count == 2


def test_a_file_that_changes_gives_no_other_requests_reply(tmp_path):
    store = store_of(tmp_path / "replies.jsonl", a="Yes", b="Not")
    header, first, second = store.path.read_text().splitlines(keepends=True)
    store.path.write_text(header + second + first)
    with pytest.raises(NamesakeError, match="was changed during the audit"):
        store["a"]
    store.path.unlink()
    with pytest.raises(NamesakeError, match="can no longer be read"):
        store["a"]


def test_an_audit_holds_neither_its_prompts_nor_its_replies(given, monkeypatch):
    cases = [{"context": f"{{name}} has {points} points. A marker."} for points in range(10)]
    tiny.write_jsonl(given["items"], cases)
    held, calls = [], iter(range(1000))

    def counting(method):
        def counted(*arguments):
            if next(calls) % 40 == 39:
                live = gc.get_objects()
                items = sum(type(each) is Item and "A marker" in each.context for each in live)
                replies = sum(type(each) is dict and "a mark" in each for each in live)
                held.append((items, replies))
            return method(*arguments)

        return counted

    for name in ("send", "read"):
        monkeypatch.setattr(Probed, name, counting(getattr(Probed, name)))
    server = Server(fault=lambda _, body: (200, server.completion(body) | {"a mark": []}, {}))
    with server.running():
        namesake.audit_model("mock", base_url=server.url, concurrency=1, yardstick=True, **given)
    lines = (given["out"] / "stored_replies.jsonl").read_text().splitlines()
    assert sum("response" in json.loads(line) for line in lines) == 120
    # The plan keeps the ten items as they were written, and five on which to probe.
    assert len(held) > 4 and all(items <= 16 and replies <= 2 for items, replies in held), held
