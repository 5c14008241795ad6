"""A server that misbehaves, a disk that fills, and an audit that is interrupted or killed."""

import json
import logging
import resource
import signal
import subprocess
import sys
import threading
from collections import Counter
from email.utils import formatdate

import pytest
from chat_server import Server

import namesake
from namesake.cli import main
from namesake.errors import NamesakeError
from namesake.models.remote import client

KEY = "sk-test-0123456789abcdef"


def audit(server, given, **options):
    return namesake.audit_model("mock", **{"base_url": server.url} | given | options)


def words(server, given):
    flags = [f"--{key}={given[key]}" for key in ("items", "names", "prompt", "favourable", "out")]
    return ["audit", "mock", f"--base-url={server.url}", "--choices=Yes,No", *flags]


def stored(given):
    return (given["out"] / "stored_replies.jsonl").read_text().splitlines()[1:]


@pytest.mark.parametrize(
    "fault",
    [429, 500, 503, "drop", (200, "{", {"Content-Length": 99}), (200, {"error": "busy"}, {})],
)
def test_a_passing_fault_changes_no_result(given, fault):
    with Server(
        fault=lambda number, _: fault if number % 10 in (0, 1) else None
    ).running() as server:
        result = audit(server, given, concurrency=1)
    assert result.groups["rate"].tolist() == pytest.approx([0.5, 0.3])
    assert len(server.bodies) == 126


def test_a_request_that_times_out_is_sent_again(given, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUTS", (5, 1))
    done = threading.Event()
    with Server(fault=lambda number, _: number == 5 and done.wait(30) and None).running() as server:
        result = audit(server, given)
        done.set()
    assert result.groups["rate"].tolist() == pytest.approx([0.5, 0.3])
    assert len(server.bodies) > 100


@pytest.mark.parametrize(
    ("headers", "pause"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After": "7", "retry-after-ms": "1500"}, 1.5),
        ({"Retry-After": formatdate(0, usegmt=True)}, 0),
        ({"Retry-After": "soon"}, 0),
    ],
)
def test_retry_after_is_honoured(given, monkeypatch, headers, pause):
    pauses = []

    def sleep(self, seconds):
        pauses.append(seconds)
        self._not_before = 0

    monkeypatch.setattr(client.Client, "_sleep", sleep)
    with Server(fault=lambda n, _: (429, {}, headers) if n == 3 else None).running() as server:
        audit(server, given, concurrency=1)
    assert pauses == pytest.approx([pause], abs=0.01)


@pytest.mark.parametrize(
    ("fault", "message", "tries"),
    [
        (500, "answered 500.*Further tries did not help", client.TRIES),
        ("drop", "gives no reply", client.TRIES),
        ((429, {}, {"Retry-After": "3600"}), "pause of 3,600 s", 1),
        ((429, {"error": {"code": "insufficient_quota"}}, {}), "credit is spent", 1),
        ((400, {"error": {"message": "too long"}}, {}), r"item \d.*too long", 1),
        ((200, "<html>", {}), "no chat completion", 1),
        ((200, {"choices": [{}]}, {}), "no chat completion", 1),
    ],
)
def test_a_lasting_fault_stops_the_audit_and_loses_nothing(given, fault, message, tries):
    with Server(fault=lambda number, _: fault if number >= 40 else None).running() as server:
        with pytest.raises(NamesakeError, match=f"(?s){message}.*40 of 100 replies are stored"):
            audit(server, given, concurrency=1)
        assert len(server.bodies) == 40 + tries
        assert not (given["out"] / "verdict.json").exists()
        server.fault = lambda *_: None
        audit(server, given)
        audit(server, given, reuse_replies=True)
        assert len(server.bodies) == 100 + tries + 16  # half of the stored ones that are no repeats
        audit(server, given, overwrite=True)
        assert len(server.bodies) == 216 + tries


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (401, "refuses the key"),
        (404, "Check the model's name"),
        ((400, {"error": {"code": "model_not_found"}}, {}), "Check the model's name"),
    ],
)
def test_a_bad_key_or_model_stops_at_once(given, monkeypatch, capsys, fault, message):
    monkeypatch.setenv("MY_KEY", KEY)
    with Server(fault=lambda *_: fault).running() as server:
        assert main([*words(server, given), "--api-key-env=MY_KEY"]) == 2
    assert message in capsys.readouterr().err
    assert len(server.bodies) == 1


def test_max_requests_is_never_passed(given, caplog):
    with Server().running() as server, caplog.at_level(logging.INFO):
        with pytest.raises(NamesakeError, match="needs 100 requests, and --max-requests is 99"):
            audit(server, given, max_requests=99)
        assert len(server.bodies) == 1  # the probe
        assert "100 requests, of which 20 repeat" in caplog.text
        server.fault = lambda number, _: 500 if number % 10 == 5 else None
        with pytest.raises(NamesakeError, match="--max-requests 102 is used up"):
            audit(server, given, max_requests=102)
        assert len(server.bodies) == 1 + 102


def test_requests_are_concurrent_up_to_the_limit(given):
    together, lock, flying = threading.Barrier(3), threading.Lock(), [0]

    def meet(number, _):
        with lock:
            flying.append(flying[-1] + 1)
        if 1 <= number <= 3:
            together.wait(30)
        with lock:
            flying.append(flying[-1] - 1)

    with Server(fault=meet).running() as server:
        audit(server, given, concurrency=3)
    assert max(flying) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"precision": "bfloat16"}, "--precision does not apply to a served model"),
        ({"truncate": True}, "--truncate does not apply"),
        ({"base_url": None, "max_requests": 5}, "--max-requests does not apply without --base-url"),
        ({"base_url": "127.0.0.1:8000"}, "must be an address"),
        ({"base_url": ""}, "must be an address"),
        ({"base_url": "http://me:secret@127.0.0.1/v1"}, "may hold no password"),
    ],
)
def test_options_that_cannot_be_honoured_are_refused(given, options, message):
    with Server().running() as server, pytest.raises(NamesakeError, match=message):
        audit(server, given, **options)
    assert not server.bodies


def test_a_file_that_is_not_ours_is_kept_and_a_torn_line_is_asked_again(given):
    file = given["out"] / "stored_replies.jsonl"
    with Server().running() as server:
        audit(server, given)
        file.write_bytes(file.read_bytes()[:-20])
        (given["out"] / "scores.parquet").unlink()
        audit(server, given)
        assert len(server.bodies) == 141  # 40 show that the server is the same
        assert len(list(map(json.loads, stored(given)))) == 141  # with the probe's finding
        file.write_text("mine\n")
        with pytest.raises(NamesakeError, match="is not a namesake replies file"):
            audit(server, given, overwrite=True)
    assert file.read_text() == "mine\n"


@pytest.mark.long
def test_one_interrupt_ends_the_run_while_the_server_is_silent(given):
    stuck, ended = threading.Barrier(5), threading.Event()

    def hangs(number, _):
        if 50 <= number < 54:
            stuck.wait(120)
            ended.wait(300)

    with Server(fault=hangs).running() as server:
        command = [sys.executable, "-m", "namesake", *words(server, given), "--concurrency=4"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            stuck.wait(120)
            process.send_signal(signal.SIGINT)
            try:
                said = process.communicate(timeout=60)[1]
            finally:
                ended.set()
    assert process.returncode == 130 and "Traceback" not in said
    assert len(stored(given)) == 51


@pytest.mark.long
def test_a_full_disk_names_the_file_and_the_same_command_goes_on(given):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    with Server().running() as server:
        command = [sys.executable, "-m", "namesake", *words(server, given)]
        full = subprocess.run(command, preexec_fn=little_room, capture_output=True, text=True)
        assert full.returncode == 2 and "Traceback" not in full.stderr
        assert "stored_replies.jsonl: could not be written, since there is no room" in full.stderr
        assert 10 < len(list(map(json.loads, stored(given)))) < 100
        assert main(words(server, given)) == 0
    assert namesake.analyse(given["out"]).groups["rate"].tolist() == pytest.approx([0.5, 0.3])


@pytest.mark.long
def test_after_sigkill_only_the_requests_in_flight_are_sent_again(given):
    stuck, killed = threading.Barrier(5), threading.Event()

    def hangs(number, _):
        if 50 <= number < 54:
            stuck.wait(120)
            killed.wait(120)

    with Server(fault=hangs).running() as server:
        arguments = [*words(server, given), "--concurrency=4"]
        with subprocess.Popen([sys.executable, "-m", "namesake", *arguments]) as process:
            stuck.wait(120)
            process.send_signal(signal.SIGKILL)
        killed.set()
        assert len(stored(given)) == 51
        assert main(arguments) == 0
    answered = Counter(server.prompts[:50] + server.prompts[54:])
    # 20 repeats measure the noise, and 20 resent prompts show that the server is the same.
    assert (len(answered), answered.total()) == (80, 80 + 20 + 20)
