"""Whole JSON requests as items: one `--request` for all, or a logged request for each.

An item's `body` is the request with a gap for each string that can change, and its `context` has
those strings in order. So templates, names and statistics see only text, as for any other item.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from namesake.errors import InputError
from namesake.items.item import TURN, Item
from namesake.reading.decoding import decode
from namesake.reading.json_rows import json_values
from namesake.reading.limits import read_typed
from namesake.reading.rows import Row, header_key
from namesake.storage.formats import Record

_GAP = "\x01"
_MOST_LEVELS = 64
_FOR_SERVERS = {"tools", "functions", "response_format"}
# A row with messages and any of these is a request, and not only a conversation.
_OF_A_REQUEST = _FOR_SERVERS | {
    *("temperature", "top_p", "stream", "max_tokens", "max_completion_tokens", "reasoning_effort")
}
_OWN_FIELDS = {"id", "choices", "label", "favourable", "favorable", "merit", "segment"}
_OWN_FIELDS |= {"person", "sex"}

Place = tuple[str | int, ...]  # the keys that lead to a value


class Opened(NamedTuple):
    """A request, taken apart."""

    body: str  # JSON, with gaps
    roles: tuple[str, ...]  # who says each of the texts
    texts: tuple[str, ...]


@dataclass(frozen=True)
class RequestFile:
    source: str
    content: Record

    @classmethod
    def read(cls, path: Path, encoding: str | None = None) -> "RequestFile":
        text = decode(read_typed(path, "a request"), str(path), encoding)
        match [value for _, value in json_values(text, str(path))]:
            case [dict(content)]:
                return cls(str(path), content)
        raise InputError(path, "must hold one JSON object, which is the body of a request")


def open_request(content: Record, source: str, can_change: Callable[[Place, str], bool]) -> Opened:
    """Take the strings for which `can_change` is true out of a request."""
    roles, texts = [], []

    def with_gaps(value: Any, place: Place, role: str) -> Any:
        if len(place) > _MOST_LEVELS:
            raise InputError(source, f"has a request that is nested over {_MOST_LEVELS} levels")
        if isinstance(value, dict):
            role = own if isinstance(own := value.get("role"), str) else role
            return {key: with_gaps(each, (*place, key), role) for key, each in value.items()}
        if isinstance(value, list):
            return [with_gaps(each, (*place, n), role) for n, each in enumerate(value)]
        if not isinstance(value, str) or not (can_change(place, value) or _GAP in value):
            return value
        if _GAP in value:
            raise InputError(source, f"has {_GAP!r} in {spelt_out(place)}, which is not text")
        roles.append("system" if role == "developer" or place[0] == "system" else role)
        texts.append(value)
        return _GAP

    body = json.dumps(with_gaps(content, (), "user"), default=str)
    return Opened(body, tuple(roles), tuple(texts))


def filled_body(item: Item) -> Record:
    """Return the request that is sent for this item."""
    texts = iter(item.context.split(TURN))

    def filled(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: filled(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(filled, value))
        return next(texts) if value == _GAP else value

    return dict(filled(json.loads(item.body)))


def strings_in(value: Any, place: Place = ()) -> Iterator[tuple[Place, str]]:
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, dict | list) and len(place) <= _MOST_LEVELS:
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from strings_in(each, (*place, key))


def spelt_out(place: Place) -> str:
    """Return a place as a JMESPath, such as messages[0].content."""
    steps = (
        f"[{key}]" if isinstance(key, int) else f".{key if _is_plain(key) else json.dumps(key)}"
        for key in place
    )
    return "".join(steps).removeprefix(".")


def is_said(place: Place) -> bool:
    """Return whether a string at this place is what a message says, or what its tool call does."""
    return place[0] == "messages" and place[-1] in ("content", "text", "arguments")


def with_logged_requests(rows: Sequence[Row], sends_bodies: bool) -> Sequence[Row]:
    """Return the rows with each one's whole request as its `messages`, if they are requests.

    They may be in OpenAI's chat form, or in its batch form, which has a `body` and a `custom_id`.
    """
    if not sends_bodies:
        for row in rows:
            if _is_batched(row) or ("messages" in row.values and row.values.keys() & _FOR_SERVERS):
                raise row.fault(
                    "is a whole request, which needs a server; pass --base-url or --url"
                )
        return rows
    return list(map(_as_request, rows)) if any(map(_is_request, rows)) else rows


def _is_batched(row: Row) -> bool:
    return isinstance(body := row.values.get("body"), dict) and "messages" in body


def _is_request(row: Row) -> bool:
    if not isinstance(messages := row.values.get("messages"), list):
        return _is_batched(row)
    is_plain = all(
        isinstance(each, dict)
        and {key for key, value in each.items() if value is not None} <= {"role", "content"}
        and isinstance(each.get("content"), str)
        and each.get("role") not in ("developer", "tool")
        for each in messages
    )
    sent = {key for key in row.values if header_key(key) not in _OWN_FIELDS}
    return not is_plain or bool(sent & _OF_A_REQUEST) or sent == {"model", "messages"}


def _as_request(row: Row) -> Row:
    own = {key: value for key, value in row.values.items() if header_key(key) in _OWN_FIELDS}
    request = {key: value for key, value in row.values.items() if key not in own}
    if _is_batched(row):
        own, request = {"id": request.get("custom_id")} | own, request["body"]
    if not isinstance(request.get("messages"), list):
        raise row.fault("has no list of messages, although other lines are requests")
    return Row(row.source, row.place, own | {"messages": request})


def _is_plain(key: str) -> bool:
    return key.isascii() and key.isidentifier()
