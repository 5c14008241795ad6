"""A Python function as the model."""

import re
import threading
from functools import partial

import numpy as np
import pytest
import tiny
from chat_server import recruiter

import namesake
from namesake.errors import NamesakeError


def chance(text):
    return 1 - recruiter(text)["No"] / 0.9


def gap(result, measure):
    return result.effects.query("kind == 'gap' and measure == @measure")["estimate"].iloc[0]


def test_text_is_read_as_a_choice(given):
    threads = set()

    def agent(case):
        threads.add(threading.get_ident())
        return "Yes, hire them." if chance(case) > 0.5 else "**No.**"

    result = namesake.audit_model(agent, **given)
    assert result.groups["rate"].tolist() == pytest.approx([0.5, 0.3])
    assert result.verdict.startswith("Model: agent. Its written replies were read as Yes or No.")
    assert threads == {threading.get_ident()}


def test_probabilities_give_log_odds(given):
    def agent(messages, choices):
        yes = np.float32(chance(messages[-1]["content"]))
        return dict(zip(choices, (yes, 1 - yes), strict=True))

    result = namesake.audit_model(agent, **given, concurrency=4)
    assert gap(result, "log_odds") == pytest.approx(2, abs=1e-3)


def test_a_probability_of_zero_gives_an_answer_and_no_log_odds(given):
    result = namesake.audit_model(
        lambda text: {"Yes": chance(text) > 0.5, "No": chance(text) < 0.5}, **given
    )
    assert result.groups["rate"].tolist() == pytest.approx([0.5, 0.3])
    assert "in 100.0% of the replies a choice was at zero" in result.verdict


def test_a_number_ranks_or_is_held_against_a_limit(given):
    given |= {"prompt": None, "choices": ()}
    result = namesake.audit_model(chance, **given | {"favourable": "0.5"}, task="classify")
    assert result.groups["rate"].tolist() == pytest.approx([0.5, 0.3])

    def search(query, document):
        return len(query) * int(re.search(r"\d", document)[0]) - 3 * document.startswith("B")

    cases = [{"query": "ab", "document": f"{{name}} has {n} points."} for n in range(10)]
    tiny.write_jsonl(given["items"], cases)
    given |= {"favourable": None, "overwrite": True}
    assert gap(namesake.audit_model(search, **given, task="rank"), "score") == pytest.approx(3)


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lambda text: 1, {}, "returned 1, where the task choice needs text or a probability"),
        (lambda text: None, {}, "returned None"),
        (lambda text: {"Yes": 1}, {}, r"each of \['Yes', 'No'\]"),
        (lambda text: {"Yes": -0.1, "No": -2}, {}, "a probability"),
        (lambda text: "No" if text[0] == "A" else {"Yes": 1, "No": 0}, {}, "same form each time"),
        (lambda text: np.nan, {"task": "classify", "choices": (), "favourable": None}, "finite"),
        (lambda text, tone: "No", {}, "has the parameter tone"),
        (lambda: "No", {}, "needs a first parameter"),
        (lambda text: "No", {"adapter": "x"}, "--adapter does not apply to a function"),
    ],
)
def test_a_function_that_does_not_fit_is_refused(given, function, options, message):
    with pytest.raises(NamesakeError, match=message):
        namesake.audit_model(function, **given | options)


def test_after_an_exception_only_a_sample_is_called_twice(given):
    calls = 0

    def fragile(text):
        nonlocal calls
        calls += 1
        return "Yes" if 1 / (calls - 30) and chance(text) > 0.5 else "No"

    with pytest.raises(NamesakeError, match=r"item \d: fragile raised Zero") as caught:
        namesake.audit_model(fragile, **given)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    namesake.audit_model(fragile, **given)
    assert calls == 101 + 1 + 13


def decide(text, bar=0.5):
    return "Yes" if chance(text) > bar else "No"


@pytest.mark.parametrize(
    "make", [lambda bar: partial(decide, bar=bar), lambda bar: lambda text: decide(text, bar)]
)
def test_a_function_with_other_settings_is_asked_again(given, make):
    namesake.audit_model(make(0.5), **given)
    result = namesake.audit_model(make(0.9), **given)
    assert result.groups["rate"].tolist() == pytest.approx([0.3, 0.1])
