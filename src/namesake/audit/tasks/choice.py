"""The task `choice`: the model picks one of each item's answers."""

from dataclasses import dataclass
from typing import Self

from namesake.audit.tasks.protocol import Task


@dataclass(frozen=True)
class Choice(Task):
    name = "choice"
    needs_pronoun = True  # as in the first-names study, whose items are stories
    measures_whole_reply = False

    read: str | None = None  # "choice" if the answer is read from text, which has no log-odds

    def reading_text(self) -> Self:
        return type(self)(read="choice")

    @property
    def measure(self) -> str | None:
        return None if self.read else "log_odds"
