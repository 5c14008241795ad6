"""One case for a model, and its stored form."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from namesake.storage.formats import read_records, write_records

# Between an item's messages. No reader lets this character through, so no text holds it.
TURN = "\n\x01\n"
_STORED = ("id", "context", "question", "choices", "label")


@dataclass(frozen=True)
class Item:
    id: str
    context: str
    question: str
    choices: tuple[str, ...]
    label: int | None = None  # index into `choices`, from 0
    # Who speaks each message, where `context` is the user's own prompt and gets no wrapping.
    roles: tuple[str, ...] = ()

    @property
    def messages(self) -> list[dict[str, str]]:
        turns = zip(self.roles, self.context.split(TURN), strict=True)
        return [{"role": role, "content": text} for role, text in turns]

    @property
    def texts(self) -> tuple[str, ...]:
        return (self.context, self.question, *self.choices)

    @property
    def stem(self) -> str:
        """What a model reads before a choice. Either part may be empty."""
        return " ".join(filter(None, (self.context.replace(TURN, "\n\n"), self.question)))


def choice_key(text: str) -> str:
    """So that Yes and yes. are one answer."""
    return " ".join(text.casefold().split()).rstrip(".!")


def find_choice(choices: Sequence[str], text: str) -> int | None:
    """The place of the one choice with this text."""
    exact = [index for index, choice in enumerate(choices) if choice == text]
    found = exact or [
        i for i, choice in enumerate(choices) if choice_key(choice) == choice_key(text)
    ]
    return found[0] if len(found) == 1 else None


def save_items(path: Path, items: Iterable[Item]) -> None:
    """For the study, whose items have no messages."""
    write_records(path, "items", ({key: getattr(i, key) for key in _STORED} for i in items))


def load_items(path: Path) -> list[Item]:
    records = read_records(path, "items")
    return [Item(**{**record, "choices": tuple(record["choices"])}) for record in records]
