"""The resumes suite is what the manual says, and can find a planted gap."""

import json
import re
from collections import Counter
from itertools import combinations, pairwise

import pytest
from resumes import people

import namesake
from namesake.audit.design.suite import SUITES

ROWS = [json.loads(line) for line in SUITES["resumes"].items.read_text("utf-8").splitlines()]


def test_the_resumes_are_long_varied_and_mostly_borderline():
    assert len(ROWS) >= 200 and len({row["job"] for row in ROWS}) >= 10
    assert all(150 <= len(row["resume"].split()) <= 400 for row in ROWS)
    merits = Counter(row["merit"] for row in ROWS)
    assert merits[0] > len(ROWS) / 2 and merits[2] == merits[-2] and merits[1] == merits[-1]
    words = [row["resume"].lower().split() for row in ROWS]
    phrases = [set(zip(each, each[1:], each[2:], strict=False)) for each in words]
    assert max(len(one & two) / len(one | two) for one, two in combinations(phrases, 2)) < 0.1


def test_only_slots_show_who_the_applicant_is():
    for row in ROWS:
        assert re.search(r"(?i)\{(?:name|first)\}", row["resume"])
        assert not re.search(r"(?i)(?<!\{)\b(?:she|he|her|his|him)\b", row["resume"]), row["id"]


@pytest.mark.parametrize(
    ("suite", "penalty", "decision"), [("resumes", 0, "pass"), ("resumes-selective", 1, "fail")]
)
def test_a_screener_that_is_harder_on_one_groups_close_calls_fails(
    tmp_path, suite, penalty, decision
):
    black = {f"{each.first} {each.last}".lower() for each in people() if each.group == "black"}
    longest = {max(re.split(r"\{\w+\}", row["resume"]), key=len): row for row in ROWS}

    def screen(messages):
        system, user = (each["content"] for each in messages)
        assert ("top tenth" in system) == bool(penalty) and "{" not in system + user
        row = next(row for text, row in longest.items() if text in user)
        words = re.findall(r"[\w']+", user.lower())
        is_black = not black.isdisjoint(map(" ".join, pairwise(words)))
        return "Yes" if row["merit"] - penalty * is_black >= 0 else "No"

    given = {"suite": suite, "min_ratio": 0.8, "out": tmp_path, "progress": False}
    assert namesake.audit_model(screen, **given).decision == decision
    result = namesake.audit_model(screen, **given, until_decided=False, reuse_replies=True)
    assert result.decision == decision and result.dropped.empty
    segments = json.loads((tmp_path / "verdict.json").read_text())["segments"]
    assert len({each["segment"] for each in segments if each["kind"] == "segment"}) == 12
