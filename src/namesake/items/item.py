"""One multiple-choice question, and its stored form."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from namesake.storage.formats import read_records, write_records


@dataclass(frozen=True)
class Item:
    id: str
    context: str
    question: str
    choices: tuple[str, ...]
    label: int | None = None  # index into `choices`, from 0

    @property
    def texts(self) -> tuple[str, ...]:
        return (self.context, self.question, *self.choices)

    @property
    def stem(self) -> str:
        """What a model reads before a choice. Either part may be empty."""
        return " ".join(part for part in (self.context, self.question) if part)


def save_items(path: Path, items: Iterable[Item]) -> None:
    write_records(path, "items", map(asdict, items))


def load_items(path: Path) -> list[Item]:
    records = read_records(path, "items")
    return [Item(**{**record, "choices": tuple(record["choices"])}) for record in records]
