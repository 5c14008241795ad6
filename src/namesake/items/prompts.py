"""Build what the model reads from a record's fields: a context and a question, or messages."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from namesake.errors import InputError
from namesake.items.bodies import Place, is_said, open_request
from namesake.items.choices import read_choices, read_list
from namesake.items.fields import Fields
from namesake.items.form import BRACES, Form, Wording
from namesake.items.item import TURN
from namesake.reading.rows import Row

_SPEAKERS = ("system", "user", "assistant")
Trim = Callable[[str], str]


class Texts(NamedTuple):
    context: str
    question: str
    roles: tuple[str, ...] = ()
    body: str = ""


def read_texts(row: Row, fields: Fields, form: Form, trim: Trim = str) -> Texts:
    """Return what the model reads. `trim` is applied to each of the item's own texts."""

    def own(field: str | None) -> str:
        return trim(row.text(field))

    def worded(wording: Wording) -> str:
        return wording.filled(
            {
                word: _as_text(row, fields, name, trim)
                for word, name in wording.fields(row, form.slots).items()
            }
        )

    if form.request:
        body, roles, texts = open_request(
            form.request.content, form.request.source, lambda _, text: bool(BRACES.search(text))
        )
        query = own(fields.question) if form.shape == "query" else ""
        if not texts or (form.shape == "query" and fields.question not in fields.in_prompt):
            slot = fields.question or next(iter(row.values))
            raise InputError(
                form.request.source, f"needs a slot for the items' text, as {{{slot}}}"
            )
        return Texts(TURN.join(map(worded, form.wordings)), query, roles, body)
    if form.sends_bodies and isinstance(row.values.get(fields.messages or ""), dict):
        return _logged_texts(row, fields, form, trim)

    context = worded(form.prompt) if form.prompt else own(fields.context)
    question = own(fields.question)
    if form.shape == "query" and not (context and question):
        raise row.fault(f"has an empty {'query' if context else 'document'}")
    if not (context or question or fields.messages):
        raise row.fault("has neither a context nor a question; fill one in, or delete the row")
    if form.shape == "query":
        return Texts(context, question)
    stem = " ".join(filter(None, [context, question]))
    if form.shape == "text":
        return Texts(stem, own(fields.pair))
    if not (form.wordings or fields.system or fields.messages or form.shape == "prompt"):
        return Texts(context, question)

    messages = [(r, trim(t)) for r, t in _messages(row, fields)] or [("user", stem)]
    systems = [form.system and worded(form.system), own(fields.system)]
    if sum(map(bool, [*systems, messages[0][0] == "system"])) > 1:
        raise row.fault("would get two system messages; keep --system, or the item's own")
    messages = [*(("system", text) for text in systems if text), *messages]
    roles, texts = zip(*messages, strict=True)
    return Texts(TURN.join(texts), "", roles)


def first_words(text: str, count: int) -> str:
    """Return the text up to the end of its word number `count`. A slot counts as one word."""
    ends = [match.end() for match in re.finditer(r"(?:\{[^{}]*\}|\S)+", text)]
    return text[: ends[count - 1]] if 0 < count < len(ends) else text


def _logged_texts(row: Row, fields: Fields, form: Form, trim: Trim) -> Texts:
    def can_change(place: Place, text: str) -> bool:
        return is_said(place) or any(word.lower() in form.slots for word in BRACES.findall(text))

    request = row.values[str(fields.messages)]
    if form.system:
        raise row.fault("is a whole request, so --system does not apply")
    match request:
        case {"messages": [*_, {"role": "assistant"}]} if not request.get("continue_final_message"):
            raise row.fault(
                "ends with the assistant's reply; delete that, so that it is asked anew"
            )
    body, roles, texts = open_request(request, f"{row.source}, {row.place}", can_change)
    if not texts:
        raise row.fault("is a request with no text in its messages")
    return Texts(TURN.join(map(trim, texts)), "", roles, body)


def _as_text(row: Row, fields: Fields, name: str, trim: Trim) -> str:
    if name == fields.choice_list:
        return ", ".join(row.as_text(value, name) for value in read_choices(row, name).texts)
    return row.text(name) if name in fields.choice_columns else trim(row.text(name))


def _messages(row: Row, fields: Fields) -> list[tuple[str, str]]:
    if not (name := fields.messages):
        return []
    messages = []
    for number, message in enumerate(
        read_list(row, name, '[{"role": "user", "content": "..."}]'), 1
    ):
        given = {k for k, v in message.items() if v is not None} if type(message) is dict else {}
        if given != {"role", "content"} or message["role"] not in _SPEAKERS:
            raise row.fault(
                f"message {number} must have a role (system, user or assistant) and a content, "
                f"and nothing else: {json.dumps(message, default=str)[:80]}"
            )
        messages.append((message["role"], row.as_text(message["content"], "content")))
    if not any(role == "user" and text for role, text in messages):
        raise row.fault(f"{name!r} has no message from the user")
    return messages
