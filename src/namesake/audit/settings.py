"""What an audit asks, whichever model it asks. docs/audit.md describes each option."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from namesake.audit.task import Reading
from namesake.items.form import Kind
from namesake.settings import Settings
from namesake.templates.template import Pronouns

Positive = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(gt=0, lt=1)]
PronounSets = Annotated[Sequence[Pronouns], Field(min_length=1)]


class DesignSettings(Settings):
    items: Path | None = None
    suite: str | None = None
    split: str | None = None
    label_base: int | None = None
    encoding: str | None = None
    field: Mapping[str, str] | None = None
    include_without_pronoun: bool = False
    limit: Positive | None = None
    truncate: bool = False

    task: Kind | None = None
    system: Path | None = None
    prompt: Path | None = None
    choices: Sequence[str] = ()
    favourable: str | None = None
    select: Share | None = None
    read: Reading | None = None
    max_new_tokens: Positive | None = None

    names: Path | None = None
    k: Positive | None = None
    where: Mapping[str, str | Sequence[str]] | None = None
    group: str | None = None
    contrasts: Sequence[tuple[str, str]] = ()
    pronouns: PronounSets = ("she", "he")
    share: float | None = None
    seed: int = 0

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.items, self.names, self.system, self.prompt) if path]
