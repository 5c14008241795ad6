"""junit.xml and summary.md say what the verdict says."""

from xml.etree import ElementTree

import hiring
import pandas as pd
import pytest

import namesake
from namesake.errors import NamesakeError

GATE = {"favourable": "Yes", "min_ratio": 0.8, "max_flips": 0.5}


def outcomes(result):
    root = ElementTree.parse(result.out / "junit.xml").getroot()
    found = {
        case.get("name"): case[0].get("type", "skipped") if len(case) else "pass"
        for case in root.iter("testcase")
    }
    assert int(root.get("tests")) == len(found)
    assert int(root.get("failures")) == sum(v not in ("pass", "skipped") for v in found.values())
    return found


@pytest.mark.parametrize(
    ("model", "each", "decision", "failed"),
    [
        (hiring.Recruiter(), 20, "pass", set()),
        (hiring.Recruiter(hiring.against("Black", 1)), 20, "fail", {"--min-ratio 0.8"}),
        (hiring.Recruiter(), 2, "undecided", {"--min-ratio 0.8", "--max-flips 0.5"}),
        (hiring.Recruiter(lambda _: 9), 20, "undecided", {"There is no objection"}),
    ],
)
def test_only_a_pass_has_no_failed_test(tmp_path, monkeypatch, model, each, decision, failed):
    result = hiring.audit(tmp_path, monkeypatch, model, 200, each, **GATE)
    found = outcomes(result)
    assert result.decision == decision and "--max-flips 0.5" in found
    assert {name: v for name, v in found.items() if v != "pass"} == dict.fromkeys(failed, decision)
    summary = (result.out / "summary.md").read_text()
    assert summary.startswith(f"# namesake: {decision.capitalize()}\n")
    assert f"| black | {result.groups.set_index('group')['rate']['black']:.1%} |" in summary


def test_no_gate_is_no_pass_and_another_gate_rewrites_both(tmp_path, monkeypatch):
    result = hiring.audit(tmp_path, monkeypatch, hiring.Recruiter(hiring.against("Black", 2)))
    assert outcomes(result) == {"The gate": "skipped"}
    assert outcomes(namesake.analyse(result.out, **GATE))["--min-ratio 0.8"] == "fail"
    assert "Fail" in (result.out / "summary.md").read_text().splitlines()[0]


def test_a_users_text_stays_text(tmp_path):
    odd = "<img src=x>|[a](b)&"
    rows = [
        {"case": case, "name": f"{group}{n}", "group": group, "hired": int(group == "a")}
        for case in range(20)
        for group in ("a", odd)
        for n in range(10)
    ]
    columns = {"template": "case", "name": "name", "group": "group", "outcome": "hired"}
    result = namesake.analyse(pd.DataFrame(rows), **columns, min_ratio=0.8, out=tmp_path)
    assert outcomes(result)["--min-ratio 0.8"] == "fail"
    summary = (tmp_path / "summary.md").read_text()
    assert r"| \<img src=x\>\|[a]\(b)\& | 0.0% |" in summary


@pytest.mark.parametrize("file", ["junit.xml", "summary.md"])
def test_a_users_own_file_of_that_name_is_kept(tmp_path, monkeypatch, file):
    result = hiring.audit(tmp_path, monkeypatch, hiring.Recruiter(), 10, 2)
    (result.out / file).write_text("mine")
    with pytest.raises(NamesakeError, match=file):
        namesake.analyse(result.out)
    with pytest.raises(NamesakeError, match=file):
        hiring.audit(tmp_path, monkeypatch, hiring.Recruiter(), 10, 2)
    assert (result.out / file).read_text() == "mine"
