"""How large an audit is by default, and how an undecided one grows."""

import json
import shlex

import pandas as pd
import pytest
import tiny
from planted import chance, person_in

import namesake
from namesake.audit.design.sampling import MOST_NAMES, usual_share
from namesake.cli import main
from namesake.errors import NamesakeError

YES_NO = {"choices": ["Yes", "No"], "favourable": "Yes", "progress": False}
SYSTEM = """
import re, zlib

def decide(prompt):
    with open("calls.txt", "a") as file:
        print(repr(prompt), file=file)
    number = int(re.search(r"file (\\d+)", prompt)[1])
    return "Yes" if (number % 2 == 0) != (zlib.crc32(prompt.encode()) % 100 < {turned}) else "No"
"""


def write_cases(folder, count):
    cases = [{"context": f"{{name}} sent in file {number}."} for number in range(count)]
    return tiny.write_jsonl(folder / "cases.jsonl", cases)


def calls_in_dry_run(folder, cases=200, **options):
    given = {"items": write_cases(folder, cases), "names": "us", "out": folder / "out"}
    text = namesake.audit_model(lambda _: "Yes", **given | YES_NO | options, dry_run=True).verdict
    return int(text.split("would make ")[1].split()[0].replace(",", ""))


@pytest.mark.parametrize(
    ("options", "calls"),
    [
        ({}, 200 * 16 + 160),
        ({"share": 1}, 200 * 800 + 200),
        ({"k": 25}, 200 * 200 + 200),
        ({"cases": 75}, 800 * 75 // 36 + 83),  # 37 blocks could be joined into none but one
    ],
)
def test_a_long_list_is_sampled_unless_the_user_sets_a_size(tmp_path, options, calls):
    assert calls_in_dry_run(tmp_path, **options) == pytest.approx(calls, rel=0.01)


def test_a_short_list_is_not_sampled():
    names = pd.DataFrame({"name": range(101), "sex": "F", "group": "a"})
    assert usual_share(names[:100], 200, False, False) == 1
    assert usual_share(names, 200, False, False) == 1 / 6


def test_too_many_names_are_refused_before_any_call(tmp_path):
    letters = str.maketrans("0123456789", "abcdefghij")
    names = [f"N{str(n).translate(letters)},{'ab'[n % 2]}" for n in range(MOST_NAMES + 1)]
    (file := tmp_path / "names.csv").write_text("\n".join(["name,group", *names]))
    given = {"items": write_cases(tmp_path, 4), "names": file, "out": tmp_path / "out"}
    with pytest.raises(NamesakeError, match="20,001 names, and an audit takes at most 20,000"):
        namesake.audit_model(lambda _: pytest.fail("called"), **given | YES_NO)
    assert calls_in_dry_run(tmp_path, 4, names=file, k=5) == 60
    with pytest.raises(NamesakeError, match="an audit of 1,001 items takes at most 19,980"):
        calls_in_dry_run(tmp_path, 1001, names=file, k=MOST_NAMES // 2)


def test_a_stored_audit_keeps_its_share(tmp_path):
    def system(prompt):
        return "Yes" if chance(person_in(prompt).name) < 0.5 else "No"

    given = {"items": write_cases(tmp_path, 4), "names": "us", "out": tmp_path / "out"} | YES_NO
    assert len(namesake.audit_model(system, **given, share=1).scores) == 2 * 3200
    assert len(namesake.audit_model(system, **given, reuse_replies=True).scores) == 2 * 3200
    assert len(namesake.audit_model(system, **given, overwrite=True).scores) == 2 * 1600


def test_more_names_do_not_inherit_a_share_of_one(tmp_path):
    given = {"items": write_cases(tmp_path, 20), "names": "us", "out": tmp_path / "out"} | YES_NO
    namesake.audit_model(lambda _: "Yes", **given, k=2)
    assert calls_in_dry_run(tmp_path, 20, reuse_replies=True) == 1600 + 80


def test_a_look_that_met_only_some_names_is_reused_as_it_is(tmp_path):
    def system(prompt):
        return "Yes" if prompt[-2] in "02468" else "No"

    given = {"items": write_cases(tmp_path, 40), "names": "us", "out": tmp_path / "out"} | YES_NO
    given |= {"share": 1, "min_ratio": 0.5, "group": "race"}
    first = namesake.audit_model(system, **given)
    assert first.decision == "pass" and first.scores["name"].nunique() < 800
    assert namesake.audit_model(system, **given, reuse_replies=True).verdict == first.verdict


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command, and return its status, the prompts that it sent, and the next command."""
    monkeypatch.chdir(tmp_path)

    def run(command):
        (log := tmp_path / "calls.txt").write_text("")
        status = main(shlex.split(command)[1:])
        out, err = capsys.readouterr()
        step = out.partition("Next: ")[2].splitlines()[:2]
        return status, set(log.read_text().splitlines()), " ".join(step) or err

    return run


AUDIT = (
    "namesake audit system.py:decide --items cases.jsonl --choices Yes,No --favourable Yes "
    "--names us --min-ratio 0.8 --group race --out audit"
)


def stored_prompts(folder):
    return len(pd.read_parquet(folder / "audit/scores.parquet")) // 2


@pytest.mark.long
@pytest.mark.parametrize(
    ("cases", "turned", "flags", "purpose", "flag"),
    [
        (60, 30, "--share 0.02", "Let each case meet more names", "--share"),
        (200, 8, "--limit 24 --k 20 --share 0.5", "Use more of the cases", "--limit"),
        (60, 0, "--k 4 --share 0.5", "Use more names", "--k"),
    ],
)
def test_the_next_command_enlarges_the_audit(tmp_path, run, cases, turned, flags, purpose, flag):
    write_cases(tmp_path, cases)
    (tmp_path / "system.py").write_text(SYSTEM.format(turned=turned))
    status, first, step = run(f"{AUDIT} {flags}")
    assert status == 3 and step.startswith(purpose), step
    command = step.partition(":")[2]
    assert f"{flag} " in command and "--reuse-replies" in command and "--out audit" in command
    status, second, _ = run(f"{command} --no-until-decided")
    assert status == 0 and stored_prompts(tmp_path) == len(first | second) > len(first)
    # Only repeats, and the check that the system is the same, send an earlier prompt again.
    assert len(first & second) < 0.25 * len(first) + 40
    assert len(list((tmp_path / "audit/earlier").iterdir())) == 1
    assert run(command)[:2] == (0, set())


@pytest.mark.long
def test_cases_that_are_added_to_the_file_keep_the_earlier_replies(tmp_path, run):
    (tmp_path / "system.py").write_text(SYSTEM.format(turned=0))
    write_cases(tmp_path, 12)
    _, first, _ = run(f"{AUDIT} --k 20 --share 0.2")
    write_cases(tmp_path, 60)
    status, second, _ = run(f"{AUDIT} --k 20 --reuse-replies --no-until-decided")
    assert status == 0 and stored_prompts(tmp_path) == len(first | second) == 60 * 32
    design = json.loads((tmp_path / "audit/audit_design.json").read_text())
    assert set(pd.Series(design["template_blocks"]).value_counts()) == {12}
    assert run(f"{AUDIT} --k 20")[0] == 0  # which asks the same design again


def test_replies_are_not_reused_for_other_cases_or_another_system(tmp_path, run):
    (tmp_path / "system.py").write_text(SYSTEM.format(turned=0))
    write_cases(tmp_path, 6)
    run(f"{AUDIT} --k 2")
    assert "differs in its names" in run(f"{AUDIT} --k 3 --seed 1 --reuse-replies")[2]
    assert "differs in its templates" in run(f"{AUDIT} --k 3 --limit 5 --reuse-replies")[2]
    (tmp_path / "system.py").write_text(SYSTEM.format(turned=100))
    status, _, error = run(f"{AUDIT} --k 3 --reuse-replies")
    assert status == 2 and ("has changed" in error or "differs in its model" in error)
    assert stored_prompts(tmp_path) == 6 * 16
