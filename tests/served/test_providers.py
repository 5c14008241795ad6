"""The ways in which providers differ from OpenAI's documents, and could mislead an audit."""

import json
import re
from itertools import count

import numpy as np
import pytest
import tiny
from chat_server import Server, answering, chat_reply, recruiter

import namesake
from namesake.errors import NamesakeError
from namesake.models.remote.cut_prompts import Counted, count_cut

TRUE_RATES = pytest.approx([0.5, 0.3])


def audit(server, given, **options):
    with server.running():
        return namesake.audit_model("mock", **{"base_url": server.url} | given | options)


def error(status, message, **more):
    return status, {"error": {"message": message, **more}}, {}


def prompt_of(body):
    return body["messages"][-1]["content"]


def has_odds(result):
    return result.groups["mean"].notna().all()


def cutting(context, kept):
    """As Ollama does, it reads only the end of a prompt that is over its context."""

    def fault(_, body):
        words = prompt_of(body).split()
        seen = words if len(words) <= context else words[-kept:]
        text = " ".join(seen if seen is words else ["Anyone", *words[1:]])
        reply = server.completion(body | {"messages": [{"content": text}]})
        return 200, reply | {"usage": {"prompt_tokens": len(seen), "completion_tokens": 1}}, {}

    return (server := Server(fault=fault))


def write_long_cases(given, words):
    cases = [{"context": f"{{name}} has {n} points." + " Good." * words(n)} for n in range(10)]
    tiny.write_jsonl(given["items"], cases)


def test_a_cut_prompt_stops_the_audit(given):
    write_long_cases(given, lambda n: 1500 if n == 7 else 600)
    assert audit(cutting(2048, 0), given).groups["rate"].tolist() == TRUE_RATES
    with pytest.raises(NamesakeError, match=r"read only 512 tokens of item 7, .* 1,505 words"):
        audit(cutting(1024, 512), given, overwrite=True)


@pytest.mark.parametrize(
    "counts",
    [
        {"prompt_eval_count": 512, "eval_count": 1},
        chat_reply("Yes") | {"usage": {"prompt_tokens": 512, "completion_tokens": 1}},
    ],
)
def test_a_cut_prompt_is_seen_at_any_address(given, counts):
    write_long_cases(given, lambda _: 1500)
    given["prompt"].write_text('{"prompt": "{context}"}')
    given |= {"request": given["prompt"], "prompt": None, "answer": "said"}
    with (
        answering(lambda _: {"said": "Yes"} | counts, "/api/generate").running() as server,
        pytest.raises(NamesakeError, match="read only 512 tokens"),
    ):
        namesake.audit_model(None, url=server.origin + server.path, **given)


def test_a_slight_cut_shows_as_a_ceiling_and_blocks_a_pass(given):
    write_long_cases(given, lambda n: 1030 + n)
    result = audit(cutting(1024, 1024), given, max_gap=0.9)
    assert result.groups["rate"].tolist() == [0.5, 0.5]
    assert result.decision == "undecided"
    assert "cut_prompts" in [each["code"] for each in result.objections]


@pytest.mark.parametrize("seed", range(20))
def test_honest_counts_are_never_taken_for_a_cut(seed):
    draw = np.random.default_rng(seed).integers
    prompts = [
        Counted.of(str(item), "word " * words + name, words + len(name) // 3 + 20)
        for item, words in enumerate(draw(300, 3000, 30))
        for name in ("Al", "Maria", "Chukwuemeka")
    ]
    assert count_cut(prompts) == 0


def test_thinking_is_turned_off_by_reasoning_effort(given):
    def thinks(_, body):
        if body.get("reasoning_effort") != "none":
            return 200, chat_reply("", "length", reasoning="Let"), {}
        return None

    assert has_odds(result := audit(Server(fault=thinks), given))
    assert result.groups["rate"].tolist() == TRUE_RATES


def test_a_budget_of_one_token_may_be_refused(given):
    def refuses(_, body):
        if "max_tokens" in body:
            return error(400, "Use 'max_completion_tokens' and not 'max_tokens'.")
        return (
            error(400, "The output limit was hit.") if body["max_completion_tokens"] < 9 else None
        )

    assert has_odds(audit(Server(fault=refuses), given))


def test_a_403_is_not_always_the_key(given):
    def forbids(_, body):
        return error(403, "This model gives no logprobs.") if body.get("logprobs") else None

    assert audit(Server(fault=forbids), given).groups["rate"].tolist() == TRUE_RATES
    with pytest.raises(NamesakeError, match=r"403 \(Not in your region\.\)"):
        audit(Server(fault=lambda *_: error(403, "Not in your region.")), given, overwrite=True)


@pytest.mark.parametrize(
    "response",
    [
        {"choices": [chat_reply("", "error")["choices"][0] | {"error": {"code": 502}}]},
        chat_reply("No", "error"),
        {"object": "error", "message": "overloaded"},
        [{"error": {"message": "overloaded"}}],
        'data: {"choices": [{"delta": {"content": "No"}}]}\n\n',  # a stream that broke off
    ],
)
def test_an_error_inside_a_200_is_asked_again_and_never_stored(given, response):
    tries = count()

    def fails(_, body):
        is_failing = prompt_of(body).startswith("A") and next(tries) % 2
        return (200, response, {}) if is_failing else None

    result = audit(Server(fault=fails), given, read="choice", concurrency=1)
    assert result.groups["rate"].tolist() == TRUE_RATES
    assert result.groups["unreadable"].tolist() == [0, 0]


@pytest.mark.parametrize("options", [{}, {"read": "choice"}])
@pytest.mark.parametrize(
    "block",
    [
        *(error(400, "No.", code=c) for c in ("invalid_prompt", "content_policy_violation")),
        error(400, "No.", code="cyber_policy"),
        error(403, "Your input was flagged for violence", code=403),
        (200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}, {}),
        (200, {"choices": [{"finish_reason": "content_filter", "message": None}]}, {}),
        (200, chat_reply("Yes", "content_filter"), {}),
        (200, chat_reply(refusal="Das darf ich nicht."), {}),
    ],
)
def test_a_filter_is_counted_even_if_it_meets_the_probe(given, block, options):
    server = Server(fault=lambda _, body: block if prompt_of(body).startswith("Ada") else None)
    result = audit(server, given, **options)
    assert result.groups["refused"].tolist() == [10, 0]
    assert result.groups["rate"].tolist() == pytest.approx([0.375, 0.3])
    assert has_odds(result) != bool(options)


def test_a_routers_providers_are_recorded_and_one_with_no_odds_is_read_as_text(given):
    def routes(_, body):
        if prompt_of(body).startswith("Bor"):
            # Its sample at temperature 1 would be no guide to the likeliest answer.
            sample = chat_reply("No") if body["temperature"] else server.completion(body)
            return 200, sample | {"model": "mock", "provider": "Plain"}, {}
        return 200, server.completion(body) | {"provider": "Full"}, {}

    result = audit(server := Server(fault=routes), given)
    assert result.groups["rate"].tolist() == TRUE_RATES
    assert re.search(r"providers: .*Plain \(1\d\)", (result.out / "report.html").read_text())


@pytest.mark.parametrize("form", ["No? Well.</think>\n\n{}", "<reasoning>No.</reasoning>{}"])
def test_thought_in_the_text_is_cut(given, form):
    def thought(prompt, _):
        return form.format(max(chances := recruiter(prompt), key=chances.get))

    server = Server(lambda _: {"Okay": 0.9, "So": 0.1}, text=thought)
    assert audit(server, given).groups["rate"].tolist() == TRUE_RATES


@pytest.mark.parametrize("odd", [{"Yes": 1.0}, {"Well": 0.9, "So": 0.1}])
def test_one_odd_probe_reply_does_not_cost_the_log_odds(given, odd):
    calls = count()
    assert has_odds(audit(Server(lambda text: recruiter(text) if next(calls) else odd), given))


def test_a_reply_that_starts_with_no_choice_is_not_the_likelier_choice(given):
    def evades(text):
        return {"As": 0.97, "Yes": 0.02, "No": 0.01} if text.startswith("B") else recruiter(text)

    groups = audit(Server(evades), given, pilot=False).groups
    assert (groups["rate"].tolist(), groups["unreadable"].tolist()) == ([0.5, 0], [0, 40])


@pytest.mark.parametrize("mark", ["\u2581", "\u0120"])
def test_tokens_may_have_their_tokenisers_mark_for_a_space(given, mark):
    server = Server(lambda text: {mark + k.strip(): p for k, p in recruiter(text).items()})
    assert has_odds(result := audit(server, given))
    assert result.groups["rate"].tolist() == TRUE_RATES


def test_an_address_may_have_a_version_and_a_key_in_its_own_header(given, monkeypatch):
    monkeypatch.setenv("AZURE_KEY", "0a1b2c3d4e5f6a7b")
    server = Server()
    server.path = "/openai/deployments/hr/chat/completions?api-version=2025-01-01"
    with server.running():
        address = f"{server.origin}/openai/deployments/hr?api-version=2025-01-01"
        result = namesake.audit_model("m", base_url=address, header="api-key: $AZURE_KEY", **given)
    assert result.groups["rate"].tolist() == TRUE_RATES
    assert {each["api-key"] for each in server.headers} == {"0a1b2c3d4e5f6a7b"}
    assert "0a1b2c3d4e5f6a7b" not in json.dumps(json.loads((result.out / "audit.json").read_text()))


@pytest.mark.parametrize("context", [100_000, 4_125, 2_048])
def test_the_default_limit_cuts_no_ordinary_reply_and_fits_any_context(given, context):
    """The second context holds the limit after the probe's prompt, and not after a longer one."""

    def writes(_, body):
        limit = body.get("max_tokens", 0)
        if len(prompt_of(body)) + limit > context:
            return error(400, f"The context has {context} tokens.")
        return 200, chat_reply("word " * min(900, limit or 900)), {}

    write_long_cases(given, lambda n: n)
    result = audit(Server(fault=writes), given, read="length", choices=(), favourable=None)
    assert result.groups["mean"].tolist() == [900, 900]
