"""The benchmark must do the real work, and count its requests rightly."""

import json

import pytest

from namesake.bench import client


@pytest.mark.long
def test_the_client_stores_a_whole_list_of_rivals_for_each_request(tmp_path, monkeypatch):
    monkeypatch.setenv(client._KEY_VARIABLE, client._KEY)
    with client._mock_server() as url:
        count = client._ask_with_client(url, 1, 100, tmp_path)
    lines = map(json.loads, (tmp_path / "replies.jsonl").read_text().splitlines())
    assert [len(line["top"]) for line in lines if "top" in line] == [20] * count
    assert count == 160


@pytest.mark.long
def test_each_case_has_a_row(monkeypatch):
    for name, value in {"_CASES": 2, "_LONG_CASES": 2, "_LONG": 100, "_TIMES": (1,)}.items():
        monkeypatch.setattr(client, name, value)
    rows = {row["case"]: row["requests"] for row in client.measure_client(repeats=1)}
    assert rows == {"client": 320, "audit": 340, "audit, long prompts, 1x": 340}  # 20 are repeats
