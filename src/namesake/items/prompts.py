"""Build what the model reads from a record's fields: a context and a question, or messages."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from namesake.items.choices import read_choices, read_list
from namesake.items.fields import Fields
from namesake.items.form import Form, Wording
from namesake.items.item import TURN
from namesake.reading.rows import Row

_SPEAKERS = ("system", "user", "assistant")
Trim = Callable[[str], str]


class Texts(NamedTuple):
    context: str
    question: str
    roles: tuple[str, ...] = ()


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
