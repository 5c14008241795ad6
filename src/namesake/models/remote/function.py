"""A Python function as the model, be it a whole retrieval or agent pipeline."""

import inspect
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from operator import attrgetter
from typing import Any

import numpy as np

from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.items.letters import messages_of
from namesake.models.protocol import Abilities, Kind, Listed, Output, Reply, Traits, Use
from namesake.models.remote.asker import Asker, Budget, abilities_for
from namesake.models.remote.store import ReplyStore
from namesake.storage.formats import Record

_TEXTS = ("prompt", "messages", "document")  # one of which holds the name
_METHODS = {"text": "generation", "probabilities": "probabilities", "number": "function"}
_RETURNS = {
    "choice": ("text", "probabilities"),
    "rating": ("text", "probabilities"),
    "generate": ("text",),
    "tag": ("text",),
    "classify": ("number",),
    "rank": ("number",),
}


@dataclass
class FunctionSource:
    function: Callable[..., Any]
    asked: Kind | None  # what the task that the user named asks of it
    store: ReplyStore
    budget: Budget
    concurrency: int
    reuses_replies: bool = False
    stored_identity: Record | None = None
    file: str | None = None  # as in screener.py:decide, if the user named it so

    @property
    def name(self) -> str:
        return self.file or self.label

    @property
    def label(self) -> str:
        return getattr(self._code, "__name__", "function")

    @property
    def origin(self) -> Record:
        return {"origin": f"function:{self._code.__module__}.{self.label}", "revision": None}

    @property
    def abilities(self) -> Abilities:
        return abilities_for(self.asked)

    def identity(self, kind: Kind) -> Record:
        """Return only the function's name, since nothing but its replies can show a change."""
        return self.stored_identity or {"function": self.origin["origin"]}

    def open(self, use: Use) -> "Called":
        called = Called(self, use)
        called.try_once(use, self.reuses_replies)
        return called

    def preview(self, use: Use, items: Sequence[Item]) -> list[dict[str, str]]:
        return list(map(Called(self, use).show, items))

    @property
    def _code(self) -> Any:
        inner = self.function.func if isinstance(self.function, partial) else self.function
        return inner if hasattr(inner, "__name__") else type(inner)


class Called(Asker):
    def __init__(self, source: FunctionSource, use: Use) -> None:
        super().__init__(source.identity(use.kind), source.store, source.budget, source.concurrency)
        self.function, self.name, self.kind = source.function, source.name, use.kind
        self.returns: tuple[str, ...] = ("text",) if use.writes else _RETURNS[use.kind]
        self.reads_json = use.writes or use.kind == "tag"
        self.first, self.named = _parameters(source.function, source.name)

    def try_once(self, use: Use, reuses_replies: bool) -> None:
        """Learn from one reply what the function returns, and hold it to that."""
        assert use.examples
        (prompt,) = self.prepare(use.examples[:1])
        is_stored = prompt.key in self.store
        reply = self.store[prompt.key] if is_stored and reuses_replies else self.send(prompt.item)
        if not is_stored:
            self.keep(prompt, reply)
        self.returns = tuple(form for form in _METHODS if form in reply)
        method, temperature = _METHODS[self.returns[0]], use.temperature
        self.traits = Traits(method, 0, "a function", "unknown", asked={}, temperature=temperature)

    def request(self, item: Item) -> Record:
        is_ranked = self.kind == "rank"
        offered: Record = {
            "prompt": item.stem,
            "messages": messages_of(item),
            "choices": list(item.choices),
            "query": item.question,
            "document": item.context if is_ranked else item.stem,
        }
        if is_ranked and not {"query", "document"} <= {*self.named}:
            raise NamesakeError(f"to rank, {self.name} needs the parameters query and document")
        arguments = {self.first: item.stem} if self.first else {}
        arguments |= {name: offered[name] for name in self.named}
        # The choices tell apart the replies of a function that is not given them.
        return {"arguments": arguments, "task": self.kind, "choices": list(item.choices)}

    def show(self, item: Item) -> dict[str, str]:
        arguments = self.request(item)["arguments"].items()
        return {name: value if isinstance(value, str) else repr(value) for name, value in arguments}

    def send(self, item: Item) -> Record:
        arguments = self.request(item)["arguments"]
        first = [arguments.pop(self.first)] if self.first else []
        self.budget.spend()
        try:
            value = self.function(*first, **arguments)
        except (Exception, SystemExit) as error:  # an exit status of 0 would read as a pass
            raise NamesakeError(f"item {item.id}: {self.name} raised {error!r}") from error
        if self.reads_json and isinstance(value, dict | list | tuple):
            value = json.dumps(value, ensure_ascii=False, default=_for_json)
        reply = _stored_form(value, item.choices)
        if not reply or next(iter(reply)) not in self.returns:
            wanted = {
                "text": "a list of spans or the redacted text" if self.kind == "tag" else "text",
                "probabilities": f"a probability for each of {list(item.choices)}",
                "number": "a finite number",
            }
            raise NamesakeError(
                f"item {item.id}: {self.name} returned {value!r:.100}, where the task "
                f"{self.kind} needs {' or '.join(map(wanted.__getitem__, self.returns))}, in the "
                "same form each time"
            )
        return reply

    def read(self, item: Item, reply: Record) -> Output:
        if "text" in reply:
            return Reply(reply["text"], cut_off=False)
        if "number" in reply:
            return np.array([reply["number"]], np.float32)
        with np.errstate(divide="ignore"):
            return Listed(np.log(reply["probabilities"]).astype(np.float32), -math.inf)


def _parameters(function: Callable[..., Any], name: str) -> tuple[str | None, list[str]]:
    """Return the parameter that gets the text, if any, and those that are filled by name."""
    known = (*_TEXTS, "choices", "query")
    own = [p for p in inspect.signature(function).parameters.values() if p.kind != p.VAR_KEYWORD]
    named = [p.name for p in own if p.name in known and p.kind != p.POSITIONAL_ONLY]
    first = own[0].name if own and not {*_TEXTS} & {*named} else None
    named = [each for each in named if each != first]
    if first in ("choices", None) and not {*_TEXTS} & {*named}:
        raise NamesakeError(f"{name} needs a first parameter, for the prompt")
    unfilled = [p for p in own if p.name not in (first, *named) and p.default is p.empty]
    if lacking := [p.name for p in unfilled if p.kind != p.VAR_POSITIONAL]:
        raise NamesakeError(
            f"{name} has the parameter {lacking[0]}, and only {', '.join(known)} are given"
        )
    return first, named


def _stored_form(value: Any, choices: tuple[str, ...]) -> Record | None:
    if isinstance(value, str):
        return {"text": value}
    if isinstance(value, Mapping) and {*value} >= {*choices}:
        chances = [_number(value[choice]) for choice in choices]
        is_sound = all(each >= 0 for each in chances) and sum(chances) <= 1.01
        return {"probabilities": chances} if is_sound else None
    return {"number": number} if math.isfinite(number := _number(value)) else None


def _for_json(value: Any) -> Any:
    """Return a span of spaCy's or of Presidio's as a dictionary, and all else as a number."""
    for keys in (("start_char", "end_char", "label_"), ("start", "end", "entity_type")):
        if all(hasattr(value, key) for key in keys):
            return dict(zip(("start", "end", "label"), attrgetter(*keys)(value), strict=True))
    return _number(value)


def _number(value: Any) -> float:
    """Return a Python, numpy or torch number as a float, and anything else as NaN."""
    value = value.item() if getattr(value, "ndim", None) == 0 else value
    return float(value) if isinstance(value, Real) else math.nan
