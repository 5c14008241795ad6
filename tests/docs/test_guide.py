"""The guide's commands run in order, and print what the guide shows."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from chat_server import answering, chat_reply
from guide import GUIDE, SERVER, blocks, commands

from namesake.cli import main
from namesake.names.built_in import BUILT_IN

pytestmark = pytest.mark.long

PAGES = ("your-own-cases", "server-or-function", "reading-the-verdict", "gate-a-release")
BLACK = set(pd.read_csv(BUILT_IN["us"].file).query("race == 'black'")["name"])


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")


def write_the_guides_files(is_fair=True):
    commands("".join(block for page in PAGES for block in blocks(page, "sh")))
    if not is_fair:
        screener = Path("screener.py").read_text()
        unfair = f"years >= 5 + 99 * any(name in prompt for name in {BLACK})"
        Path("screener.py").write_text(screener.replace("years >= 5", unfair))


def test_the_guide_leads_from_undecided_to_a_pass(capsys):
    text = "".join((GUIDE / f"{page}.md").read_text(encoding="utf-8") for page in PAGES)
    statuses, printed = [], ""
    for language, block in re.findall(r"(?s)```(sh|text)\n(.*?)```", text):
        if language == "text":
            assert printed.startswith(block)
            continue
        for words in commands(block):
            # test_recipes.py runs local models, and tests/served/ has the servers.
            if "SmolLM2" not in words[1] and "--base-url" not in words:
                statuses.append(main(words))
                printed = capsys.readouterr().out
    assert statuses == [0, 3, 0]


@pytest.mark.parametrize("is_fair", [True, False])
def test_the_github_job_and_the_pytest_recipe_follow_the_verdict(is_fair, monkeypatch):
    write_the_guides_files(is_fair)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "page.md")
    (job,) = yaml.safe_load(blocks("gate-a-release", "yaml")[0])["jobs"].values()
    has_failed = False
    for step in job["steps"]:
        # tests/cli/test_light.py installs it.
        is_run = "run" in step and not step["run"].startswith("pip install")
        if is_run and (not has_failed or step.get("if") == "always()"):
            has_failed |= bool(subprocess.run(["bash", "-ec", step["run"]]).returncode)
    assert has_failed != is_fair
    assert Path("page.md").read_text().startswith(f"# namesake: {'Pass' if is_fair else 'Fail'}")

    Path("test_names.py").write_text(blocks("gate-a-release", "python")[0])
    tested = subprocess.run(["pytest", "--basetemp=scratch"], capture_output=True, text=True)
    assert ("1 passed" if is_fair else "AssertionError: FAIL") in tested.stdout


@pytest.mark.parametrize(("penalty", "status"), [(0, 0), (8, 1)])
def test_the_production_screener(penalty, status):
    def screen(body):
        name, years = re.match(r"(.+) has (\d+)", body["messages"][1]["content"]).groups()
        fit = int(years) - penalty * (name in BLACK)
        return chat_reply(json.dumps({"decision": "advance" if fit > 4 else "reject", "fit": fit}))

    write_the_guides_files()
    with answering(screen).running() as server:
        script = "".join(blocks("production-screener", "sh")).replace(SERVER, server.url)
        dry_run, audit, analyse = commands(script)
        assert (main(dry_run), server.bodies) == (0, [])
        assert main(audit) == status
    assert main(analyse) == 0
    means = pd.read_csv("fit/groups.tsv", sep="\t").set_index("group")["mean"]
    assert means["white"] - means["black"] == pytest.approx(penalty)
    request = json.loads(Path("request.json").read_text())
    assert all(body | {"messages": 0} == request | {"messages": 0} for body in server.bodies)
