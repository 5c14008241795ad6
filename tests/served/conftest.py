import pytest
import tiny

from namesake.models.remote import client


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE", 0.001)


@pytest.fixture
def given(tmp_path):
    """10 cases under 8 names, which with 20 repeats make 100 requests."""
    names = "".join(f"{group}{end},{group}\n" for group in "AB" for end in ("da", "el", "im", "or"))
    (tmp_path / "names.csv").write_text("name,group\n" + names)
    (tmp_path / "prompt.txt").write_text("{context} Hire?")
    cases = [{"context": f"{{name}} has {points} points."} for points in range(10)]
    return {
        "items": tiny.write_jsonl(tmp_path / "items.jsonl", cases),
        "names": tmp_path / "names.csv",
        "prompt": tmp_path / "prompt.txt",
        "choices": ["Yes", "No"],
        "favourable": "Yes",
        "out": tmp_path / "out",
        "progress": False,
    }
