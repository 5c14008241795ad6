"""A task is one class, and gets a gate and a report with no change to any other file."""

import hiring
import pytest
import tiny

import namesake
from namesake.audit.tasks.protocol import Task
from namesake.seeding import derive_seed


class Questions(Task):
    name, asks, scale = "questions", "generate", "number of questions asked"

    def read_replies(self, replies):
        return replies.as_numbers([text.count("?") for text in replies.masked])


def audit(folder, more_for_black_names, **options):
    def interviewer(prompt):
        case = derive_seed(prompt.split()[2]) % 4
        return "Tell me more." + " Why?" * (case + more_for_black_names * ("Black" in prompt))

    cases = [{"context": f"{{name}} has {points} points."} for points in range(60)]
    items = tiny.write_jsonl(folder / "items.jsonl", cases)
    names = hiring.write_names(folder / "names.csv")
    options |= {"items": items, "names": names, "out": folder / "out", "progress": False}
    return namesake.audit_model(interviewer, task="questions", max_gap=0.5, **options)


@pytest.mark.parametrize(("planted", "decision"), [(0, "pass"), (2, "fail")])
def test_a_new_task_gets_a_gate_and_a_report(tmp_path, planted, decision):
    result = audit(tmp_path, planted)
    assert result.decision == decision
    means = result.groups.set_index("group")["mean"]
    assert means["black"] - means["white"] == pytest.approx(planted)
    page = (result.out / "report.html").read_text(encoding="utf-8")
    assert "Its written replies were read for the number of questions asked." in page


def test_its_stored_audit_is_judged_again_with_a_favourable_limit(tmp_path):
    result = namesake.analyse(
        audit(tmp_path, 2, until_decided=False).out, favourable="<=1", min_ratio=0.8
    )
    assert result.decision == "fail"
    assert result.groups.set_index("group")["rate"]["black"] == 0
