"""Files that are too large or too deep stop a command at once, with the file and the cause."""

import json

import pytest

from namesake.cli import main
from namesake.errors import InputError
from namesake.items.bodies import RequestFile

DEEP = "[" * 900 + "]" * 900
LONG = "Decide on {name}. " * 300_000
AUDIT = ["audit", "model.py:decide", "--out=out", "--dry-run"]


@pytest.mark.parametrize(
    ("flag", "content", "cause"),
    [
        ("--prompt", LONG, "f: is larger than the limit of 1 MiB for a prompt"),
        ("--system", LONG, "f: is larger than the limit of 1 MiB for a prompt or system"),
        ("--config", "seed: " + LONG, "f: is larger than the limit of 1 MiB for a config"),
        ("--items", f'{{"context": "{{name}} asks.", "a": {DEEP}}}', "f, line 1: is nested too"),
        ("--names", DEEP, "f, line 1: is nested too deeply"),
        ("--config", f"seed: 1\nwhere: {DEEP}\nk: 2\n", "f, line 2: has a value that is nested"),
    ],
    ids=lambda value: value[:12],
)
def test_the_file_and_the_limit_are_named(tmp_path, monkeypatch, capsys, flag, content, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "f").write_text(content)
    (tmp_path / "model.py").write_text("def decide(prompt):\n    return 'Yes'\n")
    (tmp_path / "items.csv").write_text("context\n{name} asks.\n")
    assert main([*AUDIT, "--items=items.csv", "--choices=Yes,No", flag, "f"]) == 2
    assert f"error: {cause}" in capsys.readouterr().err


def test_a_request_has_the_same_limits(tmp_path):
    (path := tmp_path / "f").write_text(json.dumps({"text": LONG}))
    with pytest.raises(InputError, match="f: is larger than the limit of 1 MiB for a request"):
        RequestFile.read(path)
    path.write_text(f'{{"a": {DEEP}}}')
    with pytest.raises(InputError, match="f, line 1: is nested too deeply"):
        RequestFile.read(path)
