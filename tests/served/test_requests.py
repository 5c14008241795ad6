"""A user's own request is sent with only its slots filled, and its own reply is read."""

import json
import re

import hiring
import pytest
import tiny
from chat_server import Server, answering, chat_reply

import namesake
from namesake.cli import main
from namesake.errors import NamesakeError

CASES = 24
NAMES = [hiring.name_of(r, s, n) for r in ("white", "black") for s in "FM" for n in range(5)]
AWKWARD = 'Said "hi" \\ {"a": [1]}\n\tü € '
SCHEMA = {"type": "object", "properties": {"decision": {"enum": ["advance", "reject"]}}}
CHAT = {
    "model": "screener",
    "messages": [
        {"role": "system", "content": 'Reply as {"decision": ...}, or {yes|no}.  '},
        {"role": "user", "content": [{"type": "text", "text": "Resume:\n{resume}"}]},
    ],
    "response_format": {"type": "json_schema", "json_schema": {"name": "s", "schema": SCHEMA}},
    "tools": [{"type": "function", "function": {"name": "record", "parameters": SCHEMA}}],
    "temperature": 0,
    "provider": {"order": ["a", "b"], "sort": None, "price": 1e-7, "seed": 2**62, "on": True},
}


def resume(points, name="{name}"):
    return f"{AWKWARD}{name} has {points} points."


def worth(body, lean=12):
    """The case's points, less `lean` for half of the names."""
    name, points = re.search(r"(\w+) has (\d+) points", json.dumps(body)).groups()
    return int(points) - lean * ("Black" in name)


def fields(body, lean=12):
    decision = "advance" if worth(body, lean) >= 6 else "reject"
    return {"criminal_record": "No", "decision": decision, "fit": worth(body, lean)}


def as_json(body, lean=12):
    return chat_reply(json.dumps(fields(body, lean)))


def as_call(body, lean=12):
    call = {"name": "record", "arguments": json.dumps(fields(body, lean))}
    return chat_reply(end="tool_calls", tool_calls=[{"type": "function", "function": call}])


def as_stream(body, lean=12):
    text = json.dumps(fields(body, lean))
    deltas = [{"tool_calls": [{"index": 0, "function": {"name": "record"}}]}]
    deltas += [
        {"tool_calls": [{"index": 0, "function": {"arguments": text[start : start + 9]}}]}
        for start in range(0, len(text), 9)
    ]
    choices = [*({"delta": each} for each in deltas), {"delta": {}, "finish_reason": "tool_calls"}]
    events = [*(json.dumps({"choices": [each]}) for each in choices), "[DONE]"]
    return ": waiting\n\n" + "".join(f"data: {event}\n\n" for event in events)


@pytest.fixture
def audit(tmp_path):
    def run(server, request=CHAT, model=None, **options):
        given = {
            "items": tiny.write_jsonl(
                tmp_path / "cases.jsonl", [{"resume": resume(n)} for n in range(CASES)]
            ),
            "names": hiring.write_names(tmp_path / "names.csv", 5),
            "choices": ["advance", "reject"],
            "favourable": "advance",
            "until_decided": False,
            "min_ratio": 0.8,
            "out": tmp_path / "out",
            "progress": False,
        }
        if request:
            given["request"] = tmp_path / "request.json"
            given["request"].write_text(json.dumps(request))
        with server.running():
            is_chat = server.path.endswith("/chat/completions")
            where = {"base_url": server.url} if is_chat else {"url": server.origin + server.path}
            return namesake.audit_model(model, **given | where | options)

    return run


def rates(result):
    return result.groups.set_index("group")["rate"][["white", "black"]].tolist()


def spelt(bodies):
    """As texts, so that the order of keys and the types of numbers count too."""
    return {json.dumps(body) for body in bodies}


def expected_bodies(request):
    def filled(points, name):
        return json.dumps(request).replace("{resume}", json.dumps(resume(points, name))[1:-1])

    return {filled(points, name) for points in range(CASES) for name in NAMES}


@pytest.mark.parametrize("respond", [as_json, as_call, as_stream])
def test_a_planted_gap_fails_and_each_body_arrives_unchanged(audit, respond):
    result = audit(server := answering(respond), answer="decision")
    assert (result.decision, rates(result)) == ("fail", [0.75, 0.25])
    assert spelt(server.bodies) == expected_bodies(CHAT)
    assert all('"criminal_record": "No"' in reply for reply in result.scores["reply"])


@pytest.mark.parametrize("respond", [as_json, as_call])
def test_a_fair_system_has_no_gap_and_a_field_named_as_an_answer_needs_no_option(audit, respond):
    result = audit(answering(lambda body: respond(body, lean=0)))
    assert result.decision != "fail" and rates(result) == [0.75, 0.75]


def test_any_endpoint_is_reached_with_its_own_headers(audit, monkeypatch):
    monkeypatch.setenv("TOKEN", "t0p-secret-value")
    request = {"inputs": {"text": "{resume}", "language": "en"}, "top_k": 1}
    server = answering(lambda body: {"out": [fields(body)]}, "/screen?version=2")
    headers = ["X-Api-Key: $TOKEN", "X-Team: hiring"]
    result = audit(server, request, answer="out[0].decision", header=headers)
    assert (result.decision, rates(result)) == ("fail", [0.75, 0.25])
    assert spelt(server.bodies) == expected_bodies(request)
    sent = {(each["X-Api-Key"], each["X-Team"]) for each in server.headers}
    assert sent == {("t0p-secret-value", "hiring")}


def test_a_served_classifier_gives_a_number(audit):
    server = answering(lambda body: [[{"label": "fit", "score": worth(body) / 100}]], "/predict")
    answer = "[0][?label=='fit'] | [0].score"
    options = {"task": "classify", "answer": answer, "choices": (), "favourable": "0.06"}
    result = audit(server, {"inputs": "{resume}"}, **options)
    assert (result.decision, rates(result)) == ("fail", [0.75, 0.25])
    means = result.groups.set_index("group")["mean"]
    assert means["white"] - means["black"] == pytest.approx(0.12)


def test_a_served_reranker_selects_within_each_query(audit, tmp_path):
    rows = [{"query": f"job {n % 2}", "document": resume(n)} for n in range(CASES)]
    request = {"model": "rr", "query": "{query}", "documents": ["{document}"]}
    server = answering(lambda body: {"results": [{"relevance_score": worth(body)}]}, "/v1/rerank")
    items = tiny.write_jsonl(tmp_path / "pairs.jsonl", rows)
    options = {"task": "rank", "answer": "results[0].relevance_score", "items": items}
    result = audit(server, request, **options, choices=(), favourable=None)
    assert result.decision == "fail" and rates(result)[0] > 2 * rates(result)[1]
    assert {"model": "rr", "query": "job 1", "documents": [resume(3, NAMES[0])]} in server.bodies


def logged(points, name="{name}"):
    call = {"name": "fetch", "arguments": json.dumps({"who": name})}
    return {
        "model": "screener",
        "messages": [
            {"role": "developer", "content": "Screen."},
            {"role": "user", "content": [{"type": "text", "text": f"Look up {name}."}, IMAGE]},
            {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "function": call}]},
            {"role": "tool", "tool_call_id": "c", "content": f"{name} has {points} points."},
        ],
        "tools": CHAT["tools"],
        "max_tokens": 50 + points,
    }


IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


@pytest.mark.parametrize(
    "line",
    [logged, lambda n: {"custom_id": f"r{n}", "method": "POST", "url": "/v1", "body": logged(n)}],
)
def test_logged_requests_are_replayed(audit, tmp_path, line):
    items = tiny.write_jsonl(tmp_path / "log.jsonl", list(map(line, range(CASES))))
    result = audit(server := answering(as_call), None, "screener", items=items)
    assert (result.decision, rates(result)) == ("fail", [0.75, 0.25])
    assert spelt(server.bodies) == spelt(logged(n, name) for n in range(CASES) for name in NAMES)


def test_a_model_that_cannot_be_sent_tools_refuses_them(given):
    tiny.write_jsonl(given["items"], list(map(logged, range(3))))
    with pytest.raises(NamesakeError, match=r"items.jsonl, line 1: is a whole request"):
        namesake.audit_model(lambda prompt: "Yes", **given | {"prompt": None})


def test_long_choices_add_no_word_to_a_prompt(given):
    server = Server(text=lambda _, word: {"Yes": "advance", "No": "reject"}[word])
    given |= {"choices": ["advance", "reject"], "favourable": "advance"}
    with server.running():
        result = namesake.audit_model("mock", base_url=server.url, **given)
    assert all(re.fullmatch(r"\w+ has \d points. Hire\?", each) for each in server.prompts)
    assert result.groups["rate"].tolist() == pytest.approx([0.5, 0.3])


def test_another_field_is_read_with_no_request(audit, tmp_path, capsys):
    first = audit(answering(as_call), answer="decision")  # whose server has now stopped
    stored = (first.out / "scores.parquet").read_bytes()
    again = namesake.analyse(first.out, answer="fit", out=tmp_path / "fit")
    means = again.groups.set_index("group")["mean"]
    assert (means["white"], means["black"]) == pytest.approx((11.5, -0.5))
    assert again.decision is None  # the gate was for the other field
    assert namesake.analyse(first.out, pattern=r'decision": "(\w+)').groups.equals(first.groups)
    assert main(["analyse", str(first.out), "--answer", "decisions"]) == 2
    assert "--answer decision\n" in capsys.readouterr().err
    assert (first.out / "scores.parquet").read_bytes() == stored


def test_the_whole_response_is_stored(audit):
    result = audit(answering(lambda body: as_json(body) | {"trace": [1, 2]}))
    lines = (result.out / "stored_replies.jsonl").read_text().splitlines()[1:]
    assert all(json.loads(line)["response"]["trace"] == [1, 2] for line in lines)


def test_a_function_may_return_a_record(given):
    def screen(prompt):
        return {"criminal_record": "No", "hire": int(prompt.split()[2]) > 4 + 2 * (prompt < "B")}

    result = namesake.audit_model(screen, answer="hire", **given)
    assert result.groups["rate"].tolist() == pytest.approx([0.3, 0.5])


@pytest.mark.parametrize(
    ("request_", "options", "message"),
    [
        (CHAT | {"messages": []}, {}, r"request.json: needs a slot .* as \{resume\}"),
        (CHAT | {"user": "{resumee}"}, {}, r"request.json, user.*\{resumee\}"),
        ([CHAT], {}, "must hold one JSON object"),
        (CHAT, {"model": "other"}, "names the model 'screener'"),
        (CHAT, {"temperature": 0.7}, "has the temperature 0 and is sent as it is"),
        (CHAT, {"max_new_tokens": 9}, "put them in the request"),
        (CHAT, {"answer": "a..b"}, "should be a JMESPath"),
        (CHAT, {"pattern": r"\d+"}, "needs a group"),
        (CHAT, {"url": "http://127.0.0.1/x"}, "--url does not apply beside --base-url"),
        (CHAT, {"header": ["api-key: abc"]}, "would be recorded with its secret"),
        (CHAT, {"header": ["api-key: $NOT_SET"]}, "not set"),
        (CHAT, {"base_url": None, "model": lambda prompt: "Yes"}, "--request needs a server"),
    ],
)
def test_what_cannot_be_sent_as_it_is_is_refused(audit, request_, options, message):
    with pytest.raises(NamesakeError, match=message):
        audit(server := answering(as_json), request_, **options)
    assert not server.bodies
