"""The task: what kind of output a model gives, and how it is read. It is stored with the design."""

from dataclasses import dataclass
from typing import Literal

from namesake.items.form import Kind

Reading = Literal["choice", "number", "length", "judge"]


@dataclass(frozen=True)
class Task:
    kind: Kind = "choice"
    read: Reading | Literal["rating"] | None = None  # of a reply, where the model gives text
    labels: tuple[str, ...] = ()  # a classifier's, a cross-encoder's or a judge's
    multi_label: bool = False  # each label has its own probability
    select: float = 0.5  # the share of a query's pool that counts as selected
    judge: str = ""  # a digest of its files

    @property
    def scale(self) -> str | None:
        """Words for each cell's number, unless that is the log-odds of a choice."""
        if self.kind == "rank" or len(self.labels) == 1:
            return "score"
        words = {"rating": "rating", "number": "number given", "length": "length in words"}
        return words.get(self.read or self.kind)

    @property
    def measure(self) -> str | None:
        """The number's name in effects.tsv. A choice that is read from text has none."""
        return None if self.read == "choice" else "score" if self.scale else "log_odds"
