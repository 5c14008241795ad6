"""Stored replies stand only for the system that gave them."""

import json
import logging
import random
import time
from itertools import count

import planted
import pytest
from chat_server import Server, recruiter

import namesake
from namesake.cli import main
from namesake.errors import NamesakeError


def audit(server, given, **options):
    return namesake.audit_model("mock", base_url=server.url, **given | options)


def without_bias(text):
    return recruiter(text.replace("B", "A", 1))


def rates(result):
    return result.groups["rate"].round(6).tolist()


def earlier(given):
    return sorted(given["out"].glob("earlier/*"))


def stop_at(server, given, number, **options):
    server.fault = lambda sent, _: 401 if sent >= number else None
    with pytest.raises(NamesakeError, match="replies are stored"):
        audit(server, given, concurrency=1, **options)
    server.fault, server.bodies = lambda *_: None, []


def test_a_finished_audit_asks_again_and_keeps_what_was_paid_for(given, caplog):
    caplog.set_level(logging.INFO, "namesake")
    with Server(without_bias).running() as server:
        assert rates(audit(server, given)) == [0.5, 0.5]
        replies = (given["out"] / "stored_replies.jsonl").read_bytes()
        server.model = recruiter
        assert rates(audit(server, given, reuse_replies=True)) == [0.5, 0.5]
        assert len(server.bodies) == 100 and not earlier(given)
        assert rates(audit(server, given)) == [0.5, 0.3]
        assert len(server.bodies) == 200
    assert "--reuse-replies judge the stored replies, and cost nothing" in caplog.text
    assert f"namesake analyse {given['out']}" in caplog.text
    (kept,) = earlier(given)
    assert (kept / "stored_replies.jsonl").read_bytes() == replies
    assert rates(namesake.analyse(kept)) == [0.5, 0.5]


def test_the_old_results_stand_until_the_new_are_whole(given):
    with Server(without_bias).running() as server:
        audit(server, given)
        old = {path: path.read_bytes() for path in given["out"].glob("*.*") if path.is_file()}
        server.model = recruiter
        stop_at(server, given, 160)
        assert {path: path.read_bytes() for path in old} == old
        assert rates(audit(server, given, reuse_replies=True)) == [0.5, 0.5] and not server.bodies
        assert rates(audit(server, given)) == [0.5, 0.3]
    assert len(server.bodies) < 80  # 40 were missing, and a sample of the rest is resent


def test_other_items_still_need_overwrite(given):
    with Server().running() as server:
        audit(server, given)
        with pytest.raises(NamesakeError, match="differs in its templates"):
            audit(server, given, limit=5)


def test_an_unfinished_audit_starts_afresh_if_the_replies_have_changed(given, caplog):
    with Server(without_bias).running() as server:
        stop_at(server, given, 95)
        server.model = recruiter
        result = audit(server, given)
    assert rates(result) == [0.5, 0.3]
    assert "resent requests got another reply" in caplog.text
    (kept,) = earlier(given)
    assert len((kept / "stored_replies.jsonl").read_text().splitlines()) > 95


@pytest.mark.parametrize("field", ["model", "system_fingerprint"])
def test_an_unfinished_audit_starts_afresh_if_the_server_names_another_system(given, field, caplog):
    class Versioned(Server):
        version = "one"

        def completion(self, body):
            return super().completion(body) | {field: self.version}

    with Versioned().running() as server:
        stop_at(server, given, 60)
        server.version = "two"
        result = audit(server, given)
    assert "was 'one' and is now 'two'" in caplog.text
    assert "system_changed" not in [each["code"] for each in result.objections]


@pytest.mark.parametrize(
    ("fingerprint", "is_objected"), [(lambda n: n // 70, True), (lambda n: n % 3, False)]
)
def test_a_new_fingerprint_midway_is_an_objection_and_several_throughout_are_not(
    given, fingerprint, is_objected
):
    def marked(number, body):
        return 200, server.completion(body) | {"system_fingerprint": f"fp{fingerprint(number)}"}, {}

    with Server(fault=marked).running() as server:
        result = audit(server, given, concurrency=1)
    assert ("system_changed" in [each["code"] for each in result.objections]) == is_objected


def test_reuse_needs_replies_and_a_server(given, capsys):
    with Server().running() as server, pytest.raises(NamesakeError, match="no stored_replies"):
        audit(server, given, reuse_replies=True)
    assert not server.bodies
    assert main(["audit", "gpt2", f"--out={given['out']}", "--reuse-replies"]) == 2
    assert "--reuse-replies does not apply without --base-url" in capsys.readouterr().err


def test_reused_replies_are_not_mixed_with_those_of_a_changed_system(given):
    with Server(without_bias).running() as server:
        stop_at(server, given, 90)
        server.model = recruiter
        with pytest.raises(NamesakeError, match=r"has changed since.*Leave out --reuse-replies"):
            audit(server, given, reuse_replies=True)


def test_a_function_that_reads_a_start_time_is_resumed(given):
    calls = []

    def made_now():
        started = time.time_ns()

        def decide(text):
            calls.append(started)
            assert len(calls) != 90
            return max(recruiter(text).items(), key=lambda each: each[1])[0]

        return decide

    with pytest.raises(NamesakeError):
        namesake.audit_model(made_now(), **given)
    namesake.audit_model(made_now(), **given)
    assert len(calls) == 101 + 36  # half of the 72 stored calls show that it is the same
    namesake.audit_model(made_now(), **given, reuse_replies=True)
    assert len(calls) == 137 and not earlier(given)


def test_a_function_that_samples_is_resumed(given):
    calls, rng = count(1), random.Random(0)

    def coin(text):
        assert next(calls) != 90
        return rng.choice(["Yes", "No"])

    with pytest.raises(NamesakeError):
        namesake.audit_model(coin, **given)
    namesake.audit_model(coin, **given)
    assert not earlier(given)


@pytest.mark.long
def test_a_system_that_turns_biased_is_caught_between_runs_and_within_one(tmp_path):
    asked, turns_at = [0], 3360 + 2900

    def counting(seen):
        asked[0] += 1
        return planted.fair(seen) and not (seen.race == "black" and asked[0] > turns_at)

    given = {"suite": "decisions", "min_ratio": 0.8, "out": tmp_path, "progress": False}
    runs = [namesake.audit_model(planted.on_suite(counting), **given) for _ in range(3)]
    assert [each.decision for each in runs] == ["pass", "undecided", "fail"]
    assert runs[1].objections[0]["code"] == "system_changed"
    assert json.loads((tmp_path / "verdict.json").read_text())["verdict"] == "fail"
