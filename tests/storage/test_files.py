import json

import pytest

from namesake.errors import InputError, NamesakeError
from namesake.storage.files import atomic_path, write_text
from namesake.storage.formats import read_document, read_records, write_document, write_records


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    write_text(tmp_path / "a", "old")
    with (
        pytest.raises(
            NamesakeError, match=r"a: could not be written, .* no room .* run the same command"
        ),
        atomic_path(tmp_path / "a") as partial,
    ):
        partial.write_text("half")
        raise OSError(28, "No space left on device")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


def test_what_a_killed_writer_left_is_cleared(tmp_path):
    (tmp_path / ".a.123.partial").mkdir()
    write_text(tmp_path / "a", "new")
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_records_cut_at_a_line_end_are_refused(tmp_path):
    path = tmp_path / "items.jsonl"
    write_records(path, "items", [{"text": "a\u2028b"}, {"text": "c"}])
    assert read_records(path, "items")[0] == {"text": "a\u2028b"}
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))
    with pytest.raises(InputError, match="holds 1 of its 2 records"):
        read_records(path, "items")


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    path = tmp_path / "audit.json"
    write_document(path, "audit", {})
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 99}))
    with pytest.raises(InputError, match=r"version 99.*upgrade"):
        read_document(path, "audit")
