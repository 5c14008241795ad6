"""The guide's commands run in order, and print what the guide shows."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from namesake.cli import main

pytestmark = pytest.mark.long

GUIDE = Path(__file__).parents[2] / "docs/guide"
PAGES = ("your-own-cases", "server-or-function", "reading-the-verdict", "gate-a-release")
RECORDER = "namesake() { printf '%q ' \"$@\"; echo; }\n"


def test_the_guide_leads_from_undecided_to_a_pass(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = "".join((GUIDE / f"{page}.md").read_text(encoding="utf-8") for page in PAGES)
    statuses, printed = [], ""
    for language, block in re.findall(r"(?s)```(sh|text)\n(.*?)```", text):
        if language == "text":
            assert printed.startswith(block)
            continue
        for line in subprocess.check_output(
            ["bash", "-ec", RECORDER + block], text=True
        ).splitlines():
            # test_recipes.py runs local models, and tests/served/ has the servers.
            if "SmolLM2" not in line and "--base-url" not in line:
                statuses.append(main(shlex.split(line)))
                printed = capsys.readouterr().out
    assert statuses == [0, 3, 0]
