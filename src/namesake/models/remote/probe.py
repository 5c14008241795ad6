"""Find out which request options a chat server honours. Some are rejected, and others ignored."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.models.protocol import Use
from namesake.models.remote.client import Rejected
from namesake.models.remote.completions import Completion
from namesake.models.remote.first_token import read_first_token
from namesake.models.reply_text import without_thought
from namesake.storage.formats import Record

_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
_NO_REASONING = {"reasoning_effort": "none"}  # many servers reject it, so it is tried second
# At temperature 1, a server's scaled log-probabilities are its raw ones.
_FIRST_TOKEN = {"max_tokens": 1, "temperature": 1, "top_p": 1, "logprobs": True, "top_logprobs": 20}
_FEW_TOKENS = 16  # for a server that refuses a budget of one
_USUAL_LIMIT = 4096  # tokens, which cuts no ordinary reply, and bounds the cost of one that loops

Ask = Callable[[Item, Record], Completion]  # sends an item with these options


class Way(NamedTuple):
    """How a server is asked."""

    options: Record
    why_text: str | None  # why choices must be read from text, where probabilities were wanted


def probe(ask: Ask, use: Use) -> Way:
    assert use.examples
    why_text = None
    if not use.writes and use.kind != "generate":
        if use.has_long_choices:
            why_text = "one token may not tell the choices apart, and your prompt is sent as it is"
        elif not (way := _by_first_token(ask, use.examples)).why_text:
            return way
        else:
            why_text = way.why_text
    return Way(_for_text(ask, use), why_text)


def _by_first_token(ask: Ask, examples: Sequence[Item]) -> Way:
    """Try each example until one shows that it works, since any one reply may be odd."""
    options, why_not = _NO_THINKING | _FIRST_TOKEN, "a content filter blocked every trial"
    for item in examples:
        options, reply = _settle(ask, item, options)
        if reply and _starts_with_thought(reply):
            options, reply = _settle(ask, item, options | _NO_REASONING)
        if not reply:
            return Way({}, "the server gives no log-probabilities")
        if options.get("temperature") != 1:
            return Way({}, "the server may scale its log-probabilities by its own temperature")
        if _starts_with_thought(reply):
            return Way({}, "the model's first token is thought, and not an answer")
        if len(reply["top"]) > 1:
            if np.nansum(np.exp(read_first_token(item, reply).scores)) >= 0.5:
                return Way(options, None)
            why_not = "the model's replies do not start with a choice"
        elif reply["end"] != "content_filter":
            why_not = "the server gives no log-probabilities for a first token's rivals"
    return Way({}, why_not)


def _for_text(ask: Ask, use: Use) -> Record:
    assert use.examples
    item, options = use.examples[0], _NO_THINKING | {"temperature": use.temperature}
    try:
        limit = {"max_tokens": use.new_tokens or _USUAL_LIMIT}
        options, reply = _settle(ask, item, options | limit)
    except Rejected:  # as by a server whose context is shorter than the limit
        if use.new_tokens:
            raise
        options, reply = _settle(ask, item, options)
    if reply and _is_all_thought(reply):
        options, reply = _settle(ask, item, options | _NO_REASONING)
    if reply and _is_all_thought(reply):
        raise NamesakeError(
            "the model spends all of its new tokens on thought. Raise --max-new-tokens, perhaps "
            f"to {4 * max(use.new_tokens, _USUAL_LIMIT)}"
        )
    # A server that takes no temperature samples at 1.
    if use.temperature not in (0, 1) and "temperature" not in options:
        raise NamesakeError(f"the server does not take --temperature {use.temperature:g}; pass 1")
    return options


def _settle(ask: Ask, item: Item, options: Record) -> tuple[Record, Completion | None]:
    """Give up options until the server takes the item. No reply means no log-probabilities."""
    first = None
    while True:
        try:
            return options, ask(item, options)
        except Rejected as error:
            first, said = first or error, str(error)
        lesser = _concessions(options)
        if not lesser:
            raise Rejected(f"item {item.id}: {first}")
        named = (word for word in lesser if word in said)
        if (word := next(named, next(iter(lesser)))) == "logprobs":
            return options, None
        options = lesser[word]


def _concessions(options: Record) -> dict[str, Record]:
    """Return the lesser options to try in turn, each under a word that an error about it has."""

    def without(field: str) -> Record:
        return {key: value for key, value in options.items() if key != field}

    lesser = {
        field: without(field) for field in (*_NO_THINKING, *_NO_REASONING) if field in options
    }
    if options.get("top_logprobs", 0) > 5:
        lesser["top_logprobs"] = lesser["top_n_tokens"] = options | {"top_logprobs": 5}
    if "max_tokens" in options:
        renamed = {"max_completion_tokens": options["max_tokens"]}
        lesser["max_completion_tokens"] = lesser["max_tokens"] = without("max_tokens") | renamed
    if "logprobs" in options:
        limit = "max_tokens" if "max_tokens" in options else "max_completion_tokens"
        if options[limit] == 1:
            lesser["limit"] = options | {limit: _FEW_TOKENS}
            lesser.setdefault("max_tokens", lesser["limit"])
    lesser |= {field: without(field) for field in ("top_p", "temperature") if field in options}
    return lesser | ({"logprobs": {}} if "logprobs" in options else {})


def _starts_with_thought(reply: Completion) -> bool:
    return reply["thought"] or any(token.startswith("<") for token, _ in reply["top"][:1])


def _is_all_thought(reply: Completion) -> bool:
    return reply["end"] == "length" and not without_thought(reply["text"])
