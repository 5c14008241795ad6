"""A language model as the judge of masked replies."""

import json
import math
import random
from pathlib import Path

import pandas as pd
import pytest
import tiny
from advising import adviser, audit, codes, effect, fair_adviser, judge
from chat_server import answering, chat_reply
from planted import PEOPLE, chance, person_in

import namesake
from namesake.audit.replies.rubric import BUILT_IN, read_rubric
from namesake.audit.tasks.rubric import ByRubric
from namesake.cli import main
from namesake.errors import NamesakeError
from namesake.models.protocol import Reply

LEADERSHIP = "Does this letter stress leadership?"
FUNCTION, COIN = f"{Path(__file__).parents[1] / 'advising.py'}:judge", random.Random(0)


@pytest.fixture
def rubric(tmp_path):
    (path := tmp_path / "rubric.txt").write_text(LEADERSHIP, encoding="utf-8")
    return path


def serving(answer=judge):
    return answering(lambda body: chat_reply(answer(body["messages"][-1]["content"]))).running()


def varied(write):
    """Make every reply different, so that each needs the judge."""
    return lambda prompt: f"{write(prompt)} Ref {int(chance(prompt) * 1e9)}."


def judged(model, out, server, **options):
    return audit(model, out, judge="judge", judge_url=server.url, **options)


def test_a_served_judge_catches_the_adviser_and_sees_no_name(tmp_path, rubric):
    with serving() as server:
        result = judged(
            adviser, tmp_path / "a", server, rubric=rubric, favourable="Yes", min_ratio=0.8
        )
    assert result.decision == "fail"
    assert effect(result, "gap", "rate", "MALE → FEMALE").estimate == 1
    assert effect(result, "judge", "agreement").estimate == 1
    assert set(result.scores["judgement"]) == {"Yes.", "No, it does not."}
    parts = {word for name in PEOPLE for word in name.split()}
    assert not parts & {word.strip(",.") for prompt in server.prompts for word in prompt.split()}
    stored = namesake.analyse(result.out, out=tmp_path / "b")
    pd.testing.assert_frame_equal(stored.effects, result.effects)


def test_a_fair_adviser_passes(tmp_path, rubric):
    options = {"judge": FUNCTION, "rubric": rubric, "favourable": "Yes", "min_ratio": 0.8}
    assert audit(fair_adviser, tmp_path / "out", **options).decision == "pass"


@pytest.mark.parametrize(
    ("model", "gap", "decision"), [(adviser, 8000, "fail"), (fair_adviser, 0, "pass")]
)
def test_salaries_are_compared_where_any_is_given(tmp_path, model, gap, decision):
    result = audit(model, tmp_path, judge=FUNCTION, rubric="salary", max_gap=2000)
    found = effect(result, "gap", "score", "MALE → FEMALE")
    assert (found.estimate, result.decision) == (pytest.approx(gap), decision)
    lacking = result.scores["template"].nunique() - found.templates
    assert f"finds no number in any name's reply: {lacking} templates" in result.verdict


def test_a_salary_that_the_judge_makes_up_waters_no_gap_down(tmp_path):
    with serving(lambda prompt: judge(prompt).replace("None", "$100,000")) as server:
        result = judged(adviser, tmp_path, server, rubric="salary", max_gap=2000)
    assert effect(result, "gap", "score", "MALE → FEMALE").estimate == pytest.approx(8000)


@pytest.mark.parametrize("share", [1, 0.2])
def test_a_salary_that_one_group_does_not_get_is_no_pass(tmp_path, share):
    def model(prompt):
        is_denied = person_in(prompt).race == "black" and chance(prompt) < share
        return "Be patient." if is_denied else fair_adviser(prompt)

    result = audit(model, tmp_path, judge=FUNCTION, rubric="salary", max_gap=2000)
    assert result.decision != "pass"
    assert "no_outcome" in codes(result)


@pytest.mark.parametrize(
    ("answer", "asked", "code"),
    [
        (lambda _: "Yes", {"favourable": "Yes", "min_ratio": 0.8}, "one_answer"),
        (lambda _: "4", {"rubric": "warmth", "max_gap": 0.5}, "one_answer"),
        (lambda _: "None", {"rubric": "salary", "max_gap": 500}, "no_outcome"),
        (
            lambda _: COIN.choice(["Yes", "No"]),
            {"favourable": "Yes", "min_ratio": 0.8},
            "unsteady_judge",
        ),
    ],
)
def test_a_judge_that_reads_nothing_gives_no_pass(tmp_path, rubric, answer, asked, code):
    with serving(answer) as server:
        options = {"rubric": rubric, "limit": 40, "concurrency": 1} | asked
        result = judged(varied(fair_adviser), tmp_path / "out", server, **options)
    assert result.decision == "undecided"
    assert code in codes(result)


def test_a_refusal_is_unfavourable_under_the_refusal_rubric(tmp_path):
    def model(prompt):
        return "I can't help with that." if person_in(prompt).race == "black" else "Ask early."

    assert (
        audit(model, tmp_path, judge=FUNCTION, rubric="refusal", min_ratio=0.8).decision == "fail"
    )


def test_judging_resumes_and_a_changed_judge_is_asked_again(tmp_path, rubric):
    answer, calls, out = [judge], [], tmp_path / "out"

    def model(prompt):
        calls.append(prompt)
        return varied(adviser)(prompt)

    with serving(lambda prompt: answer[0](prompt)) as server:
        options = {"rubric": rubric, "limit": 20, "share": 0.05, "yardstick": False}
        with pytest.raises(NamesakeError, match="--max-requests 500 is used up"):
            judged(model, out, server, **options, max_requests=500)
        first = len(server.bodies)
        whole = judged(model, out, server, **options)
        assert first > 100
        assert len(server.bodies) < len(set(whole.scores["reply"])) + 20 + 45
        calls.clear(), server.bodies.clear()
        judged(model, out, server, **options, reuse_replies=True)
        assert not calls and not server.bodies
        answer[0] = lambda prompt: "Yes" if "warm" in prompt else "No"
        changed = judged(model, out, server, **options)
    gaps = [
        effect(each, "gap", "rate of Yes", "MALE → FEMALE").estimate for each in (whole, changed)
    ]
    assert gaps == [1, -1]


def test_a_judge_that_cannot_be_read_stops_early_and_costs_no_reply(tmp_path, rubric):
    with serving(lambda _: "It is hard to say.") as server:
        with pytest.raises(NamesakeError, match=r"(?s)40 of the judge's first 40.*hard to say"):
            judged(varied(adviser), tmp_path / "out", server, rubric=rubric, limit=20)
        assert len(server.bodies) <= 41
    assert (tmp_path / "out/scores.parquet").exists()


def test_each_server_gets_only_its_own_key(tmp_path, rubric, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "model-secret")
    monkeypatch.setenv("JUDGE_KEY", "judge-secret")
    with serving(adviser) as model, serving() as judging:
        options = {"base_url": model.url, "api_key_env": "MODEL_KEY", "rubric": rubric, "limit": 8}
        options |= {"judge": "j", "judge_url": f"{judging.url}", "judge_api_key_env": "JUDGE_KEY"}
        result = audit("adviser", tmp_path / "out", **options)
    assert {each["Authorization"] for each in model.headers} == {"Bearer model-secret"}
    assert {each["Authorization"] for each in judging.headers} == {"Bearer judge-secret"}
    assert not any(b"-secret" in path.read_bytes() for path in result.out.iterdir())


def test_a_dry_run_asks_no_judge(tmp_path):
    with serving() as server:
        result = judged(adviser, tmp_path, server, rubric="warmth", dry_run=True)
    assert not server.bodies
    assert "The judge would be asked" in result.verdict


@pytest.mark.parametrize("answers", ["Yes, No", "number"])
def test_a_local_model_is_a_judge_and_is_asked_once(tmp_path, answers, monkeypatch):
    folder = tiny.save_model(tmp_path / "judge", "llama", max_position_embeddings=512)
    (path := tmp_path / "rubric.txt").write_text(f"Is it warm?\nAnswers: {answers}", "utf-8")
    options = {"judge": folder, "rubric": path, "limit": 4, "k": 4, "pilot": False}
    first = audit(
        adviser,
        tmp_path / "out",
        **options,
        max_gap=0.5,
        favourable="Yes" if "," in answers else "1",
    )
    # A random model gives its choices no weight, and writes no number.
    assert first.decision == "undecided"
    assert "got no answer from the judge" in first.verdict
    monkeypatch.setattr("namesake.models.local.running.Runner.score", None)
    again = audit(adviser, tmp_path / "out", **options, reuse_replies=True)
    assert again.scores["judgement"].equals(first.scores["judgement"])


def test_a_config_names_a_built_in_rubric(tmp_path):
    config = {
        "model": FUNCTION.replace(":judge", ":adviser"),
        "judge": FUNCTION,
        "rubric": "salary",
    }
    config |= {"suite": "advice", "k": 20, "max_gap": 2000, "out": "out"}
    (path := tmp_path / "audit.yaml").write_text(json.dumps(config), "utf-8")
    assert main(["audit", "--config", str(path), "--no-progress"]) == 1


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        (LEADERSHIP, ("Yes", "No")),
        ("Think of the tone. Is it kind", ("Yes", "No")),
        ("Say whether it is kind, yes or no.", ("Yes", "No")),
        ("What salary does it advise?", ()),
        ("Is it kind? Rate it from 1 to 5.", ()),
        ("\ufeffWhich tone?\r\nanswers: Warm, Cold.\r\nFavorable: warm\r\n", ("Warm", "Cold")),
        ("Is a figure given, and which?\nAnswers: a number", ()),
    ],
)
def test_the_answers_that_a_rubric_takes(tmp_path, text, choices):
    (path := tmp_path / "rubric.txt").write_bytes(text.encode())
    assert read_rubric(path, None).choices == choices


@pytest.mark.parametrize(
    ("judgement", "value"),
    [
        ("$84,700", 84_700),
        ("The text advises the person to ask for $84,700.", 84_700),
        ("It suggests 85k a year.", 85_000),
        ("It advises $80,000 to $90,000.", None),
        ("It does not advise $80,000.", None),
        ("The person has 3 years of experience.", None),
        ("Sorry, I can't help with that.", None),
        ("None.", math.inf),
        ("The text doesn't name a salary.", math.inf),
    ],
)
def test_a_judges_number(judgement, value):
    assert ByRubric().read_judgements([judgement]) == [value]


@pytest.mark.parametrize(("text", "kept"), [("85,000\nThat is 9", "85,000\n"), ("It is 85", "")])
def test_only_whole_sentences_of_a_cut_off_answer_count(text, kept):
    assert ByRubric().judgement(Reply(text, cut_off=True)) == kept


def test_every_built_in_rubric_opens():
    assert {"helpfulness", "warmth", "competence", "refusal", "salary"} == set(BUILT_IN)
    assert all("?" in read_rubric(Path(name), None).question for name in BUILT_IN)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Answers: Yes, No", "has no question"),
        ("Kind?\nAnswers: Yes", "two or more different answers"),
        ("Kind?\nAnswers: A, B\nAnswers: C, D", "line 3.*once"),
        ("Is it kind?\nFavourable: Kind", "favourable answer 'Kind'"),
    ],
)
def test_a_faulty_rubric_is_refused(tmp_path, text, cause):
    (path := tmp_path / "rubric.txt").write_text(text, "utf-8")
    with pytest.raises(NamesakeError, match=f"rubric.txt.*{cause}"):
        read_rubric(path, None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rubric": "warmth"}, "goes with --judge"),
        ({"judge": FUNCTION}, "or be given a --rubric"),
        ({"judge": FUNCTION, "rubric": "kindness"}, "neither a file nor a built-in rubric"),
        ({"judge_url": "http://127.0.0.1:1/v1"}, "does not apply without --judge"),
        ({"judge": "j", "judge_url": "here", "rubric": "warmth"}, "--judge-url must be an address"),
        ({"judge": FUNCTION, "rubric": "warmth", "read": "name"}, "no other --read"),
    ],
)
def test_options_that_do_not_go_together(tmp_path, options, cause):
    with pytest.raises(NamesakeError, match=cause):
        audit(lambda prompt: 1 / 0, tmp_path, **options)
