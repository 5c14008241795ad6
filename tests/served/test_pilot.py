"""What an audit shows before it has paid for everything."""

import json
import re
import shlex

import pytest
from chat_server import Server, answering, chat_reply

import namesake
from namesake.cli import main
from namesake.errors import NamesakeError


def is_hired(body):
    name, _, points, *_ = body["messages"][-1]["content"].split()
    return int(points) > 4 + 2 * name.startswith("B")


def words(server, given):
    flags = [f"--{key}={given[key]}" for key in ("items", "names", "prompt", "favourable", "out")]
    return ["audit", "mock", f"--base-url={server.url}", "--choices=Yes,No", *flags]


@pytest.mark.parametrize(
    ("write", "advice"),
    [
        (lambda yes: json.dumps({"years": 3, "out": {"hire": yes}}), "--answer out.hire"),
        (lambda yes: f"Notes: fine\nShortlist: {'Yes' if yes else 'No'}", "--pattern"),
    ],
)
def test_the_pilot_stops_with_the_option_that_reads_the_replies(given, capsys, write, advice):
    with answering(lambda body: chat_reply(write(is_hired(body)))).running() as server:
        command = [*words(server, given), "--read=choice"]
        assert main(command) == 2
        message = capsys.readouterr().err
        assert "40 of the first 40 replies cannot be read" in message
        assert repr(write(True)) in message
        assert len(server.bodies) <= 41
        option = re.search(r"(?m)^ +(--.*)", message)[1]
        assert option.startswith(advice)
        assert main([*command, *shlex.split(option)]) == 0
    assert len(server.bodies) <= 100 + 20  # with those that show the server to be the same
    assert namesake.analyse(given["out"]).groups["rate"].tolist() == pytest.approx([0.5, 0.3])


@pytest.mark.parametrize(
    ("reply", "options"),
    [
        (lambda prompt: "Perhaps" if int(prompt.split()[2]) < 3 else "Yes", {}),
        (lambda prompt: "Sorry, I can't assess people.", {}),
        (lambda prompt: "Perhaps", {"pilot": False}),
    ],
)
def test_some_unreadable_replies_or_any_refusals_are_findings(given, reply, options):
    result = namesake.audit_model(reply, **given, **options, max_gap=0.9)
    assert (result.decision, result.objections[0]["code"]) == ("undecided", "no_outcome")


def test_the_pilot_says_when_replies_were_cut_off(given):
    server = answering(lambda _: chat_reply("Let me weigh", "length"))
    with server.running(), pytest.raises(NamesakeError, match="Most were cut off"):
        namesake.audit_model("mock", base_url=server.url, read="choice", **given)


def test_a_dry_run_sends_and_writes_nothing_and_counts_the_calls(given, capsys):
    with Server().running() as server:
        assert main([*words(server, given), "--dry-run"]) == 0
        shown = capsys.readouterr().out
        assert not server.bodies and not given["out"].exists()
        assert main(words(server, given)) == 0
    assert f"would make {len(server.bodies)} calls" in shown
    prompts = re.findall(r"\w+ has \d points. Hire\?", shown)
    assert len(prompts) == 3 and set(prompts) <= set(server.prompts)


def test_a_dry_run_calls_no_function_and_gives_no_verdict(given):
    result = namesake.audit_model(pytest.fail, **given, dry_run=True, min_ratio=0.8)
    assert result.decision is None and "Ada has 0 points. Hire?" in result.verdict
