"""One case for a model, and its stored form."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from namesake.storage.formats import read_records, write_records

# Separates an item's messages. Every reader refuses this character, so no text can hold it.
TURN = "\n\x01\n"
_STORED = ("id", "context", "question", "choices", "label")


class Clues(NamedTuple):
    """What an item's record tells of who its person is, beyond the text that a model reads."""

    # The record's own texts, without the user's prompt, each after its speaker. A job's description
    # or a query has no speaker, since it says nothing of who the person is.
    texts: tuple[tuple[str, str], ...]
    person: str = ""  # the original name, if the user has given it
    sex: str = ""
    file_stem: str = ""  # the name of a document's file
    is_conversation: bool = False


@dataclass(frozen=True)
class Item:
    id: str
    context: str
    question: str
    choices: tuple[str, ...]
    label: int | None = None  # index into `choices`, from 0
    # The speaker of each message, if `context` is the user's own prompt, which is sent as it is.
    roles: tuple[str, ...] = ()
    body: str = ""  # the whole request, if the user gave one; see bodies.py
    clues: Clues | None = field(default=None, compare=False, repr=False)

    @property
    def messages(self) -> list[dict[str, str]]:
        turns = zip(self.roles, self.context.split(TURN), strict=True)
        return [{"role": role, "content": text} for role, text in turns]

    @property
    def texts(self) -> tuple[str, ...]:
        return (self.context, self.question, *self.choices)

    def with_texts(self, texts: Sequence[str]) -> "Item":
        """Return a copy with another context, question and choices, in the order of `texts`."""
        return replace(self, context=texts[0], question=texts[1], choices=tuple(texts[2:]))

    @property
    def stem(self) -> str:
        """The context and the question as one text. Either may be empty."""
        return " ".join(filter(None, (self.context.replace(TURN, "\n\n"), self.question)))


def choice_key(text: str) -> str:
    """Return the text in a form in which "Yes" and "yes." are equal."""
    return " ".join(text.casefold().split()).rstrip(".!")


def find_choice(choices: Sequence[str], text: str) -> int | None:
    """Return the index of the choice with this text, or None unless exactly one has it.

    >>> find_choice(["Yes", "No"], "no.")
    1
    """
    exact = [index for index, choice in enumerate(choices) if choice == text]
    found = exact or [
        i for i, choice in enumerate(choices) if choice_key(choice) == choice_key(text)
    ]
    return found[0] if len(found) == 1 else None


def save_items(path: Path, items: Iterable[Item]) -> None:
    """Write the study's items. They have no messages, so roles are not stored."""
    write_records(path, "items", ({key: getattr(i, key) for key in _STORED} for i in items))


def load_items(path: Path) -> list[Item]:
    records = read_records(path, "items")
    return [Item(**{**record, "choices": tuple(record["choices"])}) for record in records]
