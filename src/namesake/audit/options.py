"""What an audit asks, whichever model it asks. docs/audit.md describes each option."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from namesake.audit.tasks.protocol import Reading
from namesake.items.form import Kind
from namesake.settings import Settings
from namesake.templates.template import Pronouns

Positive = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(gt=0, lt=1)]
PronounSets = Annotated[Sequence[Pronouns], Field(min_length=1)]


class DesignSettings(Settings):
    items: Path | None = Field(None, description="A table, archive or folder; null for the demo's")
    suite: str | None = Field(None, description="Built-in items, in place of items: decisions")
    split: str | None = Field(None, description="Of an archive or folder of items; null for test")
    label_base: int | None = Field(None, description="Whether labels count from 0 or from 1")
    encoding: str | None = Field(None, description="Of the files, where it cannot be told")
    field: Mapping[str, str] | None = Field(None, description="By role, the field that plays it")
    include_without_pronoun: bool = Field(False, description="Also use stories with a name alone")
    limit: Positive | None = Field(None, description="Size of a seeded cut of the templates")
    truncate: bool = Field(False, description="Cut items that are too long, not leave them out")

    task: Kind | None = Field(None, description="null lets the model and the items decide")
    system: Path | None = Field(None, description="A file with a system message")
    prompt: Path | None = Field(None, description="A file with your prompt, with {field} slots")
    choices: Sequence[str] = Field((), description="For items that have none")
    favourable: str | None = Field(None, description="The answer that a person would want")
    select: Share | None = Field(None, description="rank: the top share of a pool that is selected")
    read: Reading | None = Field(None, description="generate: what a reply is read for")
    max_new_tokens: Positive | None = Field(None, description="generate: of a reply; null for 64")

    names: Path | None = Field(None, description="us, world, world-native, SSA's files or a table")
    k: Positive | None = Field(None, description="Names of each sex at each end, or in each group")
    where: Mapping[str, str | Sequence[str]] | None = Field(
        None, description="By column, the values of the names to use"
    )
    group: str | None = Field(None, description="The column of the groups, or several: race,sex")
    contrasts: Sequence[tuple[str, str]] = Field((), description="Groups to compare, if not all")
    pronouns: PronounSets = Field(("she", "he"), description="Those that each name is given")
    share: float | None = Field(None, description="Share of the names that each template sees")
    seed: int = Field(0, description="For every draw")

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.items, self.names, self.system, self.prompt) if path]
