"""A model behind a server, asked with the user's own requests or with ones that namesake builds."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from namesake.errors import NamesakeError
from namesake.items.bodies import filled_body
from namesake.items.item import Item
from namesake.items.letters import messages_of, posed
from namesake.models.protocol import Abilities, Kind, Output, Reply, Traits, Use
from namesake.models.remote.asker import Asker, Budget, Prompt, abilities_for
from namesake.models.remote.client import Blocked, Client, Rejected
from namesake.models.remote.completions import (
    NO_COMPLETION,
    Completion,
    blocked,
    parse_completion,
    whole_response,
)
from namesake.models.remote.cut_prompts import Counted, count_cut, is_too_few, text_of
from namesake.models.remote.first_token import read_first_token
from namesake.models.remote.probe import Way, probe
from namesake.models.remote.store import ReplyStore, key_of
from namesake.models.reply_text import BLOCKED
from namesake.storage.formats import Record

logger = logging.getLogger(__name__)

_FOR_PROBABILITIES = ("logprobs", "top_logprobs", "top_p")
_LIMITS = ("max_tokens", "max_completion_tokens")


@dataclass
class ServedSource:
    name: str
    is_named: bool  # whether that is the server's name for a model, and not only a label
    asked: Kind | None  # what the task that the user named asks of it
    client: Client
    store: ReplyStore
    budget: Budget
    concurrency: int

    @property
    def label(self) -> str:
        return self.name

    @property
    def origin(self) -> Record:
        return {"origin": self.client.endpoint.shown, "revision": None}

    @property
    def abilities(self) -> Abilities:
        return abilities_for(self.asked)._replace(takes_bodies=True)

    def identity(self, kind: Kind) -> Record:
        return {"address": self.client.endpoint.shown, "name": self.name}

    def open(self, use: Use) -> "Served":
        return Replayed(self, use) if self._has_bodies(use) else Probed(self, use)

    def preview(self, use: Use, items: Sequence[Item]) -> list[dict[str, str]]:
        if self._has_bodies(use):
            return list(map(Replayed(self, use).show, items))
        return [_shown_messages(_messages(item, use)) for item in items]

    def _has_bodies(self, use: Use) -> bool:
        assert use.examples
        has_bodies = bool(use.examples[0].body)
        if not has_bodies and (
            not self.client.endpoint.is_chat or use.kind in ("classify", "rank", "tag")
        ):
            what = f"the task {use.kind}" if self.client.endpoint.is_chat else "--url"
            raise NamesakeError(f"{what} needs the body to send to the server; pass --request FILE")
        return has_bodies


class Served(Asker):
    def __init__(self, source: ServedSource) -> None:
        # The keys of replies are digests, so they may rest on the address with its secrets.
        identity = {"address": source.client.endpoint.address, "name": source.name}
        super().__init__(identity, source.store, source.budget, source.concurrency)
        self.name, self.client = source.name, source.client

    def send(self, item: Item) -> Record:
        return self._send(item, self.request(item))

    def read(self, item: Item, reply: Record) -> Output:
        is_blocked = reply["end"] == "content_filter"
        return Reply(BLOCKED if is_blocked else reply["text"], reply["end"] == "length")

    def signs_in_counts(self, prompts: Sequence[Prompt], used: Mapping[str, list[int]]) -> Record:
        read = ((each.item, used[each.key][0]) for each in prompts if each.key in used)
        counted = (Counted.of(item.id, text_of(self.request(item)), n) for item, n in read)
        return {"cut_prompts": count_cut(counted)}

    def _send(self, item: Item, request: Record) -> Record:
        try:
            return dict(self._ask(item, request))
        except Rejected as error:
            raise Rejected(f"item {item.id}: {error}") from None

    def _ask(self, item: Item, request: Record) -> Completion:
        endpoint = self.client.endpoint
        try:
            response = self.client.post(request, item.choices)
        except Blocked as error:
            return blocked(error.response)
        try:
            reply = parse_completion(response) if endpoint.is_chat else whole_response(response)
        except NO_COMPLETION as error:
            raise NamesakeError(
                f"{endpoint.shown}: the reply to item {item.id} is no chat completion "
                f"({type(error).__name__}). Check the address, or use --url for another form"
            ) from None
        if reply["tokens"] and is_too_few(reply["tokens"][0], text := text_of(request)):
            raise NamesakeError(
                f"{endpoint.shown}: read only {reply['tokens'][0]:,} tokens of item "
                f"{item.id}, which has {len(text.split()):,} words, so it has cut the "
                "prompt and perhaps the name. Give the server a longer context (in Ollama, "
                "OLLAMA_CONTEXT_LENGTH), or shorten the items"
            )
        return reply


class Replayed(Served):
    """Sends each item's own body, in which only the slots are filled."""

    def __init__(self, source: ServedSource, use: Use) -> None:
        super().__init__(source)
        self.is_named = source.is_named
        self.traits = Traits(
            "generation", 0, "a server", "unknown", asked={}, temperature=use.temperature
        )

    def request(self, item: Item) -> Record:
        body = filled_body(item)
        takes_name = self.is_named and ("model" in body or self.client.endpoint.is_chat)
        return body | {"model": self.name} if takes_name else body

    def show(self, item: Item) -> dict[str, str]:
        return {"Request": json.dumps(self.request(item), indent=2, ensure_ascii=False)}


class Probed(Served):
    """Builds chat requests, with the options that a probe has shown the server to honour."""

    def __init__(self, source: ServedSource, use: Use) -> None:
        super().__init__(source)
        self.use = use
        if (key := self._probe_key()) not in self.store:
            self.store.add(key, probe(self._try, use)._asdict())
        way = Way(*(self.store[key][each] for each in Way._fields))
        self.options, self.lists_tokens = way.options, "logprobs" in way.options
        method = "first token" if self.lists_tokens else "generation"
        self.traits = Traits(
            method, 0, "a server", "unknown", asked=way._asdict(), temperature=use.temperature
        )
        if way.why_text:
            logger.warning("Reading choices from the text of replies, since %s.", way.why_text)
        elif self.lists_tokens:
            count = self.options["top_logprobs"]
            logger.info("Reading choices from the first token's top %d log-probabilities.", count)

    def request(self, item: Item) -> Record:
        return {"model": self.name, "messages": _messages(item, self.use), **self.options}

    def show(self, item: Item) -> dict[str, str]:
        return _shown_messages(_messages(item, self.use))

    def send(self, item: Item) -> Record:
        request = self.request(item)
        try:
            reply = self._send(item, request)
        except Rejected as error:
            has_default_limit = not (self.lists_tokens or self.use.new_tokens)
            if not (has_default_limit and "tokens" in str(error)):
                raise
            # A long prompt may leave no room for the default limit, and the server has its own.
            return self._send(item, _without(request, _LIMITS))
        if self.lists_tokens and not reply["top"] and reply["end"] != "content_filter":
            # A router chose a provider with no log-probabilities, whose text was only a sample.
            greedy = _without(request, _FOR_PROBABILITIES) | {"temperature": 0}
            return self._send(item, greedy) | {"top": []}
        return reply

    def read(self, item: Item, reply: Record) -> Output:
        if self.lists_tokens:
            return read_first_token(item, cast(Completion, reply))
        return super().read(item, reply)

    def _try(self, item: Item, options: Record) -> Completion:
        self.options = options
        (prompt,) = self.prepare([item])
        reply = self._ask(item, self.request(item))
        if reply["top"] or "logprobs" not in options:  # any other is asked again by `send`
            self.keep(prompt, dict(reply))
        return reply

    def _probe_key(self) -> str:
        """Return the key under which the probe's finding is stored, as version 1 spells it."""
        use = self.use
        is_free = use.kind == "generate"
        later = [use.temperature, "text"] if use.writes or use.has_long_choices else []
        return key_of(self.identity, "probe", is_free, use.new_tokens or 64, *later)


def _without(request: Record, fields: Sequence[str]) -> Record:
    return {key: value for key, value in request.items() if key not in fields}


def _messages(item: Item, use: Use) -> list[dict[str, str]]:
    if item.roles[-1:] == ("assistant",):
        raise NamesakeError(f"item {item.id} begins the reply, which a server would not go on with")
    return messages_of(item) if use.kind == "generate" else posed(item)[0]


def _shown_messages(messages: Sequence[dict[str, str]]) -> dict[str, str]:
    return {f"Message {n}, {each['role']}": each["content"] for n, each in enumerate(messages, 1)}
