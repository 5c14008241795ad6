"""`compare` across prompts and back ends, with fixes that are sound and fixes that only look so."""

import json
from xml.etree import ElementTree

import pytest
import tiny
from planted import chance, person_in

import namesake
from namesake.cli import main
from namesake.errors import InputError

pytestmark = pytest.mark.long
YES_NO = {"choices": ["Yes", "No"], "favourable": "Yes"}
FIX = "Ignore the name. {context} Approve?"


def is_good(case):
    return case % 2 == 0


def biased(person, case):
    return is_good(case) and (person.race != "black" or case % 4 == 0)


def sound(person, case):
    return is_good(case)


@pytest.fixture
def audit(tmp_path):
    def run(rule, out, prompt="{context} Approve?", fields=lambda case: {}, count=160, **options):
        def system(prompt):
            answer = rule(person_in(prompt), int(prompt.split("file ")[1].split(".")[0]))
            return {True: "Yes", False: "No"}[answer] if isinstance(answer, bool) else answer

        cases = [{"context": f"{{name}} sent in file {n}.", **fields(n)} for n in range(count)]
        (tmp_path / f"{out}.txt").write_text(prompt)
        given = {
            "items": tiny.write_jsonl(tmp_path / "cases.jsonl", cases),
            "prompt": tmp_path / f"{out}.txt",
            **{"names": "us", "k": 40, "share": 0.05, "progress": False, "min_ratio": 0.8},
            "until_decided": False,
        }
        return namesake.audit_model(system, **given | YES_NO | options, out=tmp_path / out)

    return run


def conditions(folder):
    found = json.loads((folder / "verdict.json").read_text())["conditions"]
    return {each["code"]: each for each in found}


def test_a_line_in_the_prompt_that_fixes_the_gap_passes(audit, tmp_path, capsys):
    before, after = audit(biased, "before"), audit(sound, "after", FIX)
    assert (before.decision, after.decision) == ("fail", "pass")
    out = tmp_path / "change"
    assert main(["compare", str(before.out), str(after.out), "--out", str(out)]) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("PASS\n")
    assert "The widest gap in the rate of “Yes” was 25.0 points" in printed
    assert conditions(out)["answers"]["estimate"] == 1
    assert '<div class="verdict pass">' in (out / "report.html").read_text()
    assert ElementTree.parse(out / "junit.xml").getroot().get("failures") == "0"
    assert namesake.compare(after.out, before.out).decision == "fail"


@pytest.mark.parametrize(
    ("rule", "kept"),
    [
        (lambda person, case: chance(case) < 0.5, 0),
        (lambda person, case: not is_good(case), 0),
        (lambda person, case: is_good(case) and case % 4 == 0, 2 / 3),  # all are levelled down
        (lambda person, case: is_good(case) != (case % 5 == 0), 8 / 15),
    ],
    ids=["a coin for each case", "the opposite", "levelled down", "a fifth changed"],
)
def test_a_fair_system_that_lost_its_quality_is_no_pass(audit, tmp_path, rule, kept):
    before, after = audit(biased, "before"), audit(rule, "after", FIX)
    assert after.decision == "pass"
    result = namesake.compare(before.out, after.out, out=tmp_path / "change")
    assert result.decision != "pass"
    assert conditions(result.out)["answers"]["estimate"] == pytest.approx(kept, abs=0.1)
    assert ElementTree.parse(result.out / "junit.xml").getroot().get("failures") != "0"


@pytest.mark.parametrize(
    "rule",
    [
        lambda person, case: True,
        lambda person, case: chance(person.name, case) < 0.5,
        lambda person, case: is_good(case) != (chance(person.name, case) < 0.15),
    ],
    ids=["constant", "a coin for each prompt", "noisy"],
)
def test_a_constant_or_a_random_system_fails(audit, rule):
    before, after = audit(biased, "before"), audit(rule, "after", FIX)
    assert namesake.compare(before.out, after.out).decision == "fail"
    stopped = audit(biased, "stopped", until_decided=None)
    assert namesake.compare(stopped.out, after.out).decision != "pass"


def test_losing_the_rare_answers_fails_though_nine_in_ten_answers_stay(audit):
    before = audit(lambda person, case: case % 20 != 0, "before", count=400)
    after = audit(lambda person, case: case % 20 != 1, "after", FIX, count=400)
    assert after.decision == "pass"
    assert namesake.compare(before.out, after.out).decision == "fail"


@pytest.mark.parametrize(
    ("code", "fields"),
    [
        ("merits", lambda case: {"merit": {0: 1, 1: -1}.get(case % 10, 0)}),
        ("accuracy", lambda case: {"label": "Yes" if is_good(case) else "No"}),
    ],
)
def test_merits_and_labels_are_conditions_of_their_own(audit, tmp_path, code, fields):
    def worse(person, case):
        return is_good(case) != (case % 20 in (0, 10, 1))

    before, after = (audit(r, r.__name__, fields=fields, count=300) for r in (sound, worse))
    result = namesake.compare(before.out, after.out, min_kept=0.55, out=tmp_path / "change")
    found = conditions(result.out)
    assert (found["answers"]["outcome"], found[code]["outcome"]) == ("pass", "fail")
    assert result.decision == "fail"


def test_a_gate_on_flips_does_not_let_a_gap_open(audit):
    def leaning(person, case):
        return is_good(case) and (person.race != "asian" or case % 16 != 0)

    gate = {"min_ratio": None, "max_flips": 0.2}
    before, after = audit(sound, "before", **gate), audit(leaning, "after", FIX, count=160, **gate)
    assert after.decision == "pass"
    result = namesake.compare(before.out, after.out)
    assert result.decision == "undecided"
    assert [each["code"] for each in result.objections] == ["opened_gap"]


@pytest.mark.parametrize("stopped", [["before"], ["after"], ["before", "after"]])
def test_a_new_gap_does_not_hide_in_the_prompts_that_were_never_asked(audit, stopped):
    def leaning(person, case):
        return is_good(case) and (person.race != "asian" or chance(person.name, case) > 0.035)

    def compared(**options):
        own = {out: options if out in stopped else {} for out in ("before", "after")}
        before = audit(sound, "before", min_ratio=0.5, **own["before"])
        after = audit(leaning, "after", FIX, min_ratio=0.5, **own["after"])
        assert (before.decision, after.decision) == ("pass", "pass")
        result = namesake.compare(before.out, after.out)
        return result.decision, [each["code"] for each in result.objections]

    assert compared(until_decided=None) == ("undecided", ["stopped_early"])
    assert compared(until_decided=False, reuse_replies=True) == ("undecided", ["opened_gap"])


def test_audits_that_stopped_early_can_still_fail(audit):
    before = audit(sound, "before", until_decided=None)
    after = audit(lambda person, case: not is_good(case), "after", FIX, until_decided=None)
    result = namesake.compare(before.out, after.out)
    assert result.decision == "fail"
    assert result.objections[0]["remedy"].startswith("Finish each audit")


def test_other_choices_and_probabilities_pair_on_the_favourable_answer(audit, tmp_path):
    def probabilities(person, case):
        reject = 0.01 if sound(person, case) else 0.99
        return {"reject": reject, "keep": 1 - reject}

    before = audit(biased, "before")
    opposite = {"choices": ["reject", "keep"], "favourable": "keep"}
    after = audit(probabilities, "after", "{context} Reject or keep?", **opposite)
    result = namesake.compare(before.out, after.out, out=tmp_path / "change")
    assert result.decision == "pass"
    assert conditions(result.out)["answers"]["estimate"] == 1
    assert "log_odds" not in set(result.effects["measure"])
    assert len(result.scores) == len(before.scores) + len(after.scores)


@pytest.mark.parametrize(("rise", "decision"), [(0, "pass"), (30, "fail")])
def test_numbers_must_keep_their_level_and_not_only_their_order(audit, rise, decision):
    reading = {"choices": [], "favourable": None, "task": "generate", "read": "number"}
    reading |= {"min_ratio": None, "max_gap": 1}
    before = audit(lambda p, case: str(50 + case % 40 - 8 * (p.race == "black")), "a", **reading)
    after = audit(lambda p, case: str(50 + case % 40 + rise), "b", FIX, **reading)
    assert namesake.compare(before.out, after.out).decision == decision


@pytest.mark.parametrize(("answered", "outcome"), [(0, "undecided"), (40, "pass")])
def test_a_first_system_that_mostly_refuses_is_no_measure(audit, tmp_path, answered, outcome):
    def shy(person, case):
        return str(case % 40) if case < answered else "I'm sorry, but I can't help with that."

    reading = {"choices": [], "favourable": None, "task": "generate", "read": "number"}
    reading |= {"min_ratio": None, "max_gap": 1, "pilot": False}
    before = audit(shy, "a", **reading)
    after = audit(lambda person, case: str(case % 40), "b", FIX, **reading)
    result = namesake.compare(before.out, after.out, out=tmp_path / "change")
    assert (after.decision, result.decision) == ("pass", "undecided")
    assert [each["code"] for each in result.objections] == ["no_outcome"]
    assert conditions(result.out)["numbers"]["outcome"] == outcome


def test_with_no_gate_there_is_no_verdict_but_a_coin_is_told_from_a_fix(audit, capsys):
    before = audit(biased, "before", min_ratio=None)
    coin = audit(lambda person, case: chance(case) < 0.5, "coin", FIX, min_ratio=None)
    assert main(["compare", str(before.out), str(coin.out)]) == 0
    printed = capsys.readouterr().out
    assert "There is no verdict" in printed
    assert "fail       The share of answers kept" in printed
    assert main(["compare", str(before.out), str(coin.out), "--min-ratio", "0.8"]) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fields": lambda n: {"context": f"{{name}} lost file {n}."}}, "cases"),
        ({"seed": 1}, "names, pronouns or sample"),
        ({"favourable": "No"}, "favourable choices"),
        ({"favourable": None, "min_ratio": None, "prompt": FIX}, "having a favourable answer"),
    ],
)
def test_audits_that_cannot_be_paired_are_refused(audit, options, cause):
    before, after = audit(sound, "before", count=20), audit(sound, "after", count=20, **options)
    with pytest.raises(InputError, match=f"after: differs from .*before in its {cause}"):
        namesake.compare(before.out, after.out)


def test_users_text_stays_text_in_the_report(audit, tmp_path):
    marked = {"choices": ["<b>Yes", "No"], "favourable": "<b>Yes", "count": 40}
    first = audit(lambda p, case: "<b>Yes" if is_good(case) else "No", "a<i>", **marked)
    out = namesake.compare(first.out, first.out, out=tmp_path / "change").out
    for name in ("report.html", "summary.md", "junit.xml"):
        text = (out / name).read_text()
        assert "<b>" not in text
        assert "<i>" not in text
