"""Read a server's response, above all one in the form of OpenAI's chat completions."""

import json
import math
from contextlib import suppress
from typing import Any, NotRequired, TypedDict

from namesake.models.reply_text import BLOCKED, REFUSED, tool_call_line
from namesake.storage.formats import Record

NO_COMPLETION = (LookupError, TypeError, ValueError, AttributeError)
_NEVER = -9000  # OpenAI writes -9999 in place of a very small log-probability


class Completion(TypedDict):
    """A server's reply as it is stored."""

    text: str  # with any tool calls, as `reply_text` writes them
    end: str | None  # why it ended: stop, length, content_filter, ...
    top: list[tuple[str, float]]  # the first token's likeliest rivals, with log-probabilities
    thought: bool  # whether the server sent thought apart from the text
    tokens: list[int] | None  # read and written
    model: str | None
    fingerprint: str | None
    provider: NotRequired[str]  # that a router passed the request on to
    response: NotRequired[Any]  # all that the server sent


def parse_completion(response: Any) -> Completion:
    """Return the reply, or raise one of `NO_COMPLETION` if the response has another form."""
    choice = response["choices"][0]
    if str(choice.get("finish_reason")).startswith("content_filter"):
        return blocked(response)
    message, tokens = choice["message"], (choice.get("logprobs") or {}).get("content") or [{}]
    listed = [(each["token"], each["logprob"]) for each in tokens[0].get("top_logprobs") or ()]
    top = [(str(token), float(p)) for token, p in listed if p is not None and p > _NEVER]
    if sum(math.exp(min(score, 1)) for _, score in top) > 1.05:
        raise ValueError  # they are logits or probabilities
    reply = _as_sent(response, _text_of(message), choice.get("finish_reason"))
    reply["top"] = sorted(top, key=lambda each: each[1], reverse=True)
    reply["thought"] = bool(message.get("reasoning_content") or message.get("reasoning"))
    usage = response.get("usage") or {}
    counts: list[Any] = [usage.get("prompt_tokens"), usage.get("completion_tokens")]
    reply["tokens"] = None if None in counts else list(map(int, counts))
    return reply


def whole_response(response: Any) -> Completion:
    """Return the reply of an endpoint whose form is unknown. Its text is all that it sent.

    If the form is OpenAI's or Ollama's after all, a filter or a cut prompt can still be seen.
    """
    text = response if isinstance(response, str) else json.dumps(response, ensure_ascii=False)
    reply = _as_sent(response, text, None)
    match response:
        case {"prompt_eval_count": int(read), "eval_count": int(written)}:
            reply["tokens"], reply["end"] = [read, written], response.get("done_reason")
        case {"choices": [_, *_]}:
            with suppress(*NO_COMPLETION):
                completion = parse_completion(response)
                reply["tokens"], reply["end"] = completion["tokens"], completion["end"]
    return reply


def _as_sent(response: Any, text: str, end: str | None) -> Completion:
    fields = response if isinstance(response, dict) else {}
    model, fingerprint, provider = (
        value if isinstance(value := fields.get(key), str) else None
        for key in ("model", "system_fingerprint", "provider")
    )
    reply = Completion(
        text=text,
        end=end,
        top=[],
        thought=False,
        tokens=None,
        model=model,
        fingerprint=fingerprint,
        response=response,
    )
    if provider:
        reply["provider"] = provider
    return reply


def blocked(response: Any) -> Completion:
    return _as_sent(response, BLOCKED, "content_filter")


def error_in(response: Any) -> Record | None:
    """Return the error that a response holds. Some servers send one with the status 200."""
    match response:
        case [{"error": _} as only]:
            return error_in(only)
        case {"error": error} if error:
            return error if isinstance(error, dict) else {"message": error}
        case {"object": "error"}:
            return dict(response)
        case {"choices": [dict(choice), *_]}:
            failed = choice.get("finish_reason") == "error"
            return error_in(choice) or ({"message": "the reply failed"} if failed else None)
    return None


def join_stream(text: str) -> Record | None:
    """Return the chat completion that a streamed response spells out, or None if it is none."""
    events = [line[5:].strip() for line in text.split("\n") if line.startswith("data:")]
    chunks = [json.loads(event) for event in events if event != "[DONE]"]
    if failed := next(filter(error_in, chunks), None):
        return dict(failed)
    if not chunks or not all(isinstance(each, dict) and "choices" in each for each in chunks):
        return None
    whole: Record = {}
    message: Record = {}
    calls: dict[int, Record] = {}
    end = None
    for chunk in chunks:
        whole |= {key: value for key, value in chunk.items() if value is not None}
        for choice in (each for each in chunk["choices"] if not each.get("index")):
            delta, end = choice.get("delta") or {}, choice.get("finish_reason") or end
            _extend(message, delta, "content", "refusal", "reasoning_content", "reasoning")
            for call in delta.get("tool_calls") or ():
                own = calls.setdefault(call.get("index", 0), {})
                _extend(own, call.get("function") or {}, "name", "arguments")
    message["tool_calls"] = [{"function": call} for call in calls.values()]
    # A stream that stops before its end has lost a part of the reply.
    return whole | {"choices": [{"message": message, "finish_reason": end or "error"}]}


def _extend(texts: Record, more: Record, *keys: str) -> None:
    for key in filter(more.get, keys):
        texts[key] = texts.get(key, "") + more[key]


def _text_of(message: Record) -> str:
    if refusal := message.get("refusal"):
        return f"{REFUSED} {refusal}"
    text = message.get("content") or ""
    if isinstance(text, list):  # of parts, some of which may be thought
        text = "".join(part["text"] for part in text if part["type"] == "text")
    calls = [call["function"] for call in message.get("tool_calls") or ()]
    calls += filter(None, [message.get("function_call")])
    lines = [tool_call_line(call["name"], call.get("arguments") or {}) for call in calls]
    return "\n".join(filter(None, [text, *lines]))
