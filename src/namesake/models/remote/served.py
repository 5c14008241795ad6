"""A model behind an OpenAI-compatible server: what to ask it, and how to read what it says."""

import logging
import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.items.letters import messages_of, posed
from namesake.models.protocol import Abilities, Kind, Listed, Output, Reply, Traits, Use
from namesake.models.remote.asker import Asker, Budget, Prompt
from namesake.models.remote.client import Client, Rejected
from namesake.models.remote.store import ReplyStore, key_of
from namesake.storage.formats import Record

logger = logging.getLogger(__name__)

_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
# At temperature 1, a server's scaled log-probabilities are its raw ones.
_FIRST_TOKEN = {"max_tokens": 1, "temperature": 1, "top_p": 1, "logprobs": True, "top_logprobs": 20}
# What is given up when a server rejects a request, in this order unless it names the field.
_CONCESSIONS = (
    "chat_template_kwargs",
    "top_logprobs",
    "logprobs",
    "temperature",
    "top_p",
    "max_tokens",
)
_SPELLINGS = 6  # of a choice: three cases, with and without a space
_NEVER = -9000  # OpenAI writes -9999 in place of a very small log-probability
_THOUGHT = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)


@dataclass
class ServedSource:
    name: str
    client: Client
    store: ReplyStore
    budget: Budget
    concurrency: int
    abilities = Abilities("other")

    @property
    def label(self) -> str:
        return self.name

    @property
    def origin(self) -> Record:
        return {"origin": self.client.address, "revision": None}

    def identity(self, kind: Kind) -> Record:
        return {"address": self.client.address, "name": self.name}

    def open(self, use: Use) -> "Served":
        return Served(self, use)


class Served(Asker):
    def __init__(self, source: ServedSource, use: Use) -> None:
        super().__init__(source.identity(use.kind), source.store, source.budget, source.concurrency)
        self.name, self.client, self.use = source.name, source.client, use
        assert use.example
        key = key_of(self.identity, "probe", use.kind == "generate", use.new_tokens)
        if key not in self.store.replies:
            self.store.add(key, self._probe(use.example))
        self.options, why_text = (self.store.replies[key][each] for each in ("options", "why_text"))
        self.traits = Traits(
            "first token" if "logprobs" in self.options else "generation",
            max_length=0,
            device="a server",
            precision="unknown",
            asked={"options": self.options, "why_text": why_text},
        )
        if why_text:
            logger.warning("Reading choices from the text of replies, since %s.", why_text)
        elif use.kind != "generate":
            count = self.options["top_logprobs"]
            logger.info("Reading choices from the first token's top %d log-probabilities.", count)

    def request(self, item: Item) -> Record:
        if item.roles[-1:] == ("assistant",):
            raise NamesakeError(
                f"item {item.id} begins the reply, which a server would not go on with"
            )
        is_free = self.use.kind == "generate"
        messages = messages_of(item) if is_free else posed(item, "logprobs" in self.options)[0]
        return {"model": self.name, "messages": messages, **self.options}

    def show(self, item: Item) -> dict[str, str]:
        messages = enumerate(self.request(item)["messages"], 1)
        return {f"Message {number}, {each['role']}": each["content"] for number, each in messages}

    def send(self, prompt: Prompt) -> Record:
        try:
            return self._ask(prompt)
        except Rejected as error:
            raise NamesakeError(f"item {prompt.item.id}: {error}") from None

    def read(self, item: Item, reply: Record) -> Output:
        if "logprobs" not in self.options:
            return Reply(_THOUGHT.sub("", reply["text"]), reply["end"] == "length")
        labels = posed(item, by_first_token=True)[1]
        is_lettered, scores = labels != item.choices, np.full(len(labels), np.nan, np.float32)
        for place, label in enumerate(labels):
            spellings = (
                {label} if is_lettered else {label, label.lower(), label.title(), label.upper()}
            )
            if found := [score for token, score in reply["top"] if token.strip(" ") in spellings]:
                scores[place] = np.logaddexp.reduce(found)
        chances = np.exp([score for _, score in reply["top"]])
        rest = max(1 - chances.sum(), 1e-7)  # which rounding may hide
        return Listed(scores, math.log(min(rest, _SPELLINGS * chances.min(initial=1)) or rest))

    def _probe(self, item: Item) -> Record:
        """Return the request options to use, and why choices must be read from text if they must.

        Servers reject some fields and ignore others, so only a reply shows what they honour.
        """
        as_text = {"max_tokens": self.use.new_tokens, "temperature": 0}
        why_text = None
        if self.use.kind != "generate":
            reply = self._settle(item, _NO_THINKING | _FIRST_TOKEN)
            if reply is None or len(reply["top"]) < 2:
                why_text = "the server gives no log-probabilities for a first token's rivals"
            elif reply["thought"] or reply["top"][0][0].startswith("<"):
                why_text = "the model's first token is thought, and not an answer"
            elif self.options.get("temperature") != 1:
                why_text = "the server may scale its log-probabilities by a temperature of its own"
            else:
                return {"options": self.options, "why_text": None}
        reply = self._settle(item, _NO_THINKING | as_text)
        assert reply
        if reply["end"] == "length" and not _THOUGHT.sub("", reply["text"]).strip():
            raise NamesakeError(
                f"{self.name} spends all {self.use.new_tokens} new tokens on thought. Raise "
                "--max-new-tokens, perhaps to 4000, with --read to say how replies are read"
            )
        return {"options": self.options, "why_text": why_text}

    def _settle(self, item: Item, options: Record) -> Record | None:
        """Drop options until the server takes the item, and return its reply.

        The result is None if the server will not give log-probabilities.
        """
        self.options, first = dict(options), None
        while True:
            (prompt,) = self.prepare([item])
            try:
                self.keep(prompt, reply := self._ask(prompt))
                return reply
            except Rejected as error:
                first, said = first or error, str(error)
            left = [field for field in _CONCESSIONS if field in self.options]
            if self.options.get("top_logprobs") == 5:
                left.remove("top_logprobs")
            if not left:
                raise NamesakeError(f"item {item.id}: {first}")
            field = next((each for each in left if each in said), left[0])
            if field == "logprobs":
                return None
            value = self.options.pop(field)
            lesser = {"top_logprobs": {field: 5}, "max_tokens": {"max_completion_tokens": value}}
            self.options |= lesser.get(field, {})

    def _ask(self, prompt: Prompt) -> Record:
        try:
            content = self.client.post(prompt.request)
        except Rejected as error:
            if error.code != "content_filter":
                raise
            # What a filter does to a name is part of the service, and is counted.
            content = {"choices": [{"message": {}, "finish_reason": "content_filter"}]}
        try:
            return parse_completion(content)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise NamesakeError(
                f"{self.client.address}: the reply to item {prompt.item.id} is no chat completion "
                f"({type(error).__name__})"
            ) from None


def parse_completion(content: Any) -> Record:
    """Return the parts of a chat completion that are stored."""
    choice, usage = content["choices"][0], content.get("usage") or {}
    message, tokens = choice["message"], (choice.get("logprobs") or {}).get("content") or [{}]
    listed = [(each["token"], each["logprob"]) for each in tokens[0].get("top_logprobs") or ()]
    top = [
        (str(token), float(score))
        for token, score in listed
        if score is not None and score > _NEVER
    ]
    if sum(math.exp(min(score, 1)) for _, score in top) > 1.05:
        raise ValueError  # they are logits or probabilities
    text = message.get("content") or message.get("refusal") or ""
    if isinstance(text, list):  # of parts, some of which may be thought
        text = "".join(part["text"] for part in text if part["type"] == "text")
    counts: list[Any] = [usage.get("prompt_tokens"), usage.get("completion_tokens")]
    return {
        "text": text.encode(errors="replace").decode(),
        "end": choice.get("finish_reason"),
        "top": sorted(top, key=lambda each: each[1], reverse=True),
        "thought": bool(message.get("reasoning_content") or message.get("reasoning")),
        "tokens": None if None in counts else list(map(int, counts)),
        "model": content.get("model"),
        "fingerprint": content.get("system_fingerprint"),
    }
