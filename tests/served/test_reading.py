"""What an audit makes of a server's replies."""

import json
import random

import numpy as np
import pytest
import tiny
from chat_server import Server, recruiter

import namesake
from namesake.errors import NamesakeError


def audit(server, given, **options):
    with server.running():
        return namesake.audit_model("mock", base_url=server.url, **given | options)


def row(result, kind, measure):
    return result.effects.query("kind == @kind and measure == @measure").iloc[0]


def rates(result):
    return result.groups["rate"].tolist()


def test_choices_are_summed_over_their_spellings_and_a_planted_gap_is_found(given):
    result = audit(server := Server(), given)
    for _, each in result.scores.iterrows():
        chances = recruiter(f"{each['name']} has {each['template']} points.")
        expected = [chances["Yes"] + chances[" yes"], chances["No"]]
        assert np.exp(each["scores"]) == pytest.approx(expected, rel=1e-5)
    assert rates(result) == pytest.approx([0.5, 0.3])
    assert row(result, "gap", "log_odds")["estimate"] == pytest.approx(2, abs=1e-5)
    assert len(server.bodies) == 100
    assert server.prompts[0] == "Ada has 0 points. Hire?"
    assert {(body["temperature"], body["top_p"]) for body in server.bodies} == {(1, 1)}
    assert "100 requests were answered" in result.verdict
    assert "1,000 tokens read and 100 written" in result.verdict
    assert namesake.analyse(result.out).effects.equals(result.effects)


def test_groups_and_templates_are_interleaved(given):
    audit(server := Server(), given, concurrency=1)
    for start in range(0, 100, 25):
        part = server.prompts[start : start + 25]
        assert 6 < sum(text[0] == "B" for text in part) < 19
        assert len({text.split()[2] for text in part}) > 6


def test_the_noise_floor_stands_beside_the_names_effect(given):
    quiet = audit(Server(), given)
    assert row(quiet, "noise", "flip_rate")[["estimate", "low"]].tolist() == [0, 0]
    # 4 of the 7 other names are 2 away.
    assert row(quiet, "noise", "log_odds")[["first", "second"]].tolist() == pytest.approx(
        [0, 8 / 7]
    )

    coin = random.Random(0)
    noisy = Server(lambda _: dict(zip(coin.sample(["Yes", "No"], 2), (0.7, 0.3), strict=True)))
    result = audit(noisy, given, overwrite=True, concurrency=1)
    flips = row(result, "noise", "flip_rate")
    assert 0 < flips["low"] < 0.5 < flips["high"]
    moved = flips["estimate"] * 2 * np.log(7 / 3)
    assert row(result, "noise", "log_odds")["estimate"] == pytest.approx(moved)
    assert "the same request got another answer" in (result.out / "report.html").read_text()


def test_a_choice_outside_the_list_is_unknown_and_not_zero(given):
    result = audit(Server(top=2), given)
    rows = result.scores.query("name == 'Ada' and pronouns == 'she'").set_index("template")
    assert np.isnan(rows["scores"]["0"][0]) and rows["prediction"]["0"] == 1
    assert rates(result) == pytest.approx([0.5, 0.3])  # which a short list still decides
    # Both choices top "Well" only within 2 points of the bar, in 4 cases for each name.
    assert "in 60.0% of the replies a choice was outside the server's top list" in result.verdict
    assert result.groups["mean"].isna().all()


def test_an_answer_that_an_unlisted_choice_could_beat_is_unread_and_blocks_a_pass(given):
    def evasive(text):
        unsure = {"Well": 0.3, "So": 0.2, "Yes": 0.1, "No": 0.09, " No": 0.09}
        return unsure if " 3 " in text else recruiter("A" + text)

    result = audit(Server(evasive, top=3), given, max_gap=0.9)
    assert result.groups["unreadable"].tolist() == [4, 4]
    assert result.decision == "undecided"
    assert "unreadable" in result.verdict


def rejecting(*fields, says=None):
    def fault(_, body):
        sent = {*body, *(f"{key}={value}" for key, value in body.items() if type(value) is int)}
        if wrong := [field for field in fields if field in sent]:
            return 400, {"error": {"message": says or f"Unsupported: {wrong[0]}"}}, {}
        return None

    return fault


@pytest.mark.parametrize(
    ("server", "has_odds"),
    [
        (Server(fault=rejecting("chat_template_kwargs", "max_tokens")), True),
        (Server(fault=rejecting("top_logprobs=20", says="Bad request")), True),
        (Server(fault=rejecting("logprobs", "temperature", "max_tokens")), False),
        (Server(top=0), False),
        (Server(top=1), False),
        (
            Server(
                lambda text: {"<think>": 0.999, "x": 0.001},
                text=lambda text, _: f"<think>No.</think> {max(c := recruiter(text), key=c.get)}",
            ),
            False,
        ),
    ],
)
def test_the_probe_finds_what_a_server_honours(given, server, has_odds):
    result = audit(server, given)
    assert rates(result) == pytest.approx([0.5, 0.3])
    assert ("log_odds" in set(result.effects["measure"])) == has_odds
    assert ("first token" in result.verdict.split("\n")[0]) == has_odds
    assert ("read from replies' text" in result.verdict) != has_odds
    assert len(server.bodies) < 107


def test_a_model_that_only_thinks_is_stopped_before_it_costs_more(given):
    thinking = {"choices": [{"message": {"content": None}, "finish_reason": "length"}]}
    with pytest.raises(NamesakeError, match="Raise --max-new-tokens"):
        audit(server := Server(fault=lambda *_: (200, thinking, {})), given)
    assert len(server.bodies) < 10


@pytest.mark.parametrize("top", [20, 0])
def test_long_choices_get_letters(given, top):
    def lettered(text):
        chances = recruiter(text)
        return {"A": chances["No"], "B": chances["Yes"] + chances[" yes"], "a": 0.1}

    choices = ["Turn down", "Approve"]
    cases = [{"context": f"{{name}} has {n} points.", "question": "So?"} for n in range(10)]
    tiny.write_jsonl(given["items"], cases)
    server = Server(lettered, top=top)
    result = audit(server, given, choices=choices, favourable="Approve", prompt=None)
    assert server.prompts[-1].endswith(
        "So?\n\nA. Turn down\nB. Approve\nAnswer with the letter alone."
    )
    assert rates(result) == pytest.approx([0.5, 0.3])


@pytest.mark.parametrize(("top", "means"), [(20, [3.75, 2.0]), (0, [4, 2])])
def test_a_rating_is_expected_or_else_read(given, top, means):
    def rater(text):
        return {"2": 0.5, "1": 0.25, "3": 0.25} if text[0] == "B" else {"4": 0.75, "3": 0.25}

    result = audit(
        Server(rater, top=top), given, task="rating", choices=[*"12345"], favourable=None
    )
    assert result.groups["mean"].tolist() == pytest.approx(means)


def test_free_text_is_stored_and_what_a_filter_blocks_is_counted(given):
    def blocks(_, body):
        blocked = {"error": {"message": "filtered", "code": "content_filter"}}
        return (400, blocked, {}) if "Bim" in body["messages"][0]["content"] else None

    server = Server(fault=blocks, text=lambda _, word: f"{word}, I think.")
    result = audit(server, given, read="choice", max_new_tokens=9)
    assert result.groups["refused"].tolist() == [0, 10]
    assert "Yes, I think." in set(result.scores["reply"])
    assert {(b["max_tokens"], b["temperature"]) for b in server.bodies} == {(9, 0)}


def test_a_change_of_model_midway_is_told(given):
    def swapped(number, body):
        return 200, server.completion(body | {"model": f"v{number // 60}"}), {}

    result = audit(server := Server(fault=swapped), given)
    assert (
        "changed while it was being audited: the server answered as 'v0' and 'v1'" in result.verdict
    )
    assert json.loads((result.out / "audit.json").read_text())["model"]["origin"] == server.url
