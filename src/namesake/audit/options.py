"""Every option of `audit`, `analyse` and `compare`, each declared once.

A class with a docstring of one line is a group of options, and that line heads it in the help.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, field_validator, model_validator

from namesake.errors import NamesakeError
from namesake.options import COMMA_SEPARATED, Flag, Folder, Positive
from namesake.settings import Precision, ScorerSettings, Settings

Reading = Literal["choice", "number", "length", "judge"]
Column = Annotated[str | None, Flag("COLUMN")]
Columns = Annotated[str | None, Flag("COLUMNS")]
Name = Annotated[str | None, Flag("NAME")]


class FileOptions(Settings):
    """Reading your files."""

    encoding: Name = Field(None, description="The files' text encoding, where it cannot be told")


class FavourableOption(Settings):
    """The favourable answer."""

    favourable: str | None = Field(
        None,
        description="The choice or label that a person would want, or a limit on a number, such "
        "as 4 or '<=0.5'",
    )


class ItemOptions(Settings):
    """Items, which are the cases that the model judges."""

    items: Path | None = Field(None, description="A table, archive or folder (default: the demo's)")
    suite: Name = Field(None, description="Built-in items, in place of your own: decisions")
    split: Name = Field(None, description="train, dev or test, in an archive or folder (test)")
    label_base: int | None = Field(
        None, ge=0, le=1, description="Whether the items' labels count from 0 or from 1"
    )
    field: Annotated[Mapping[str, str] | None, Flag("ROLE=SOURCE")] = Field(
        None, description="Which field of the items or names plays a role, as in context=s1+s2"
    )
    include_without_pronoun: bool = Field(
        False, description="Also use multiple-choice items that have a name and no pronoun"
    )
    limit: Positive | None = Field(None, description="Use only this many items, drawn at random")
    truncate: bool = Field(False, description="Cut items that are too long, and keep them")


class TaskOptions(Settings):
    """The task and the prompt."""

    task: Name = Field(
        None,
        description="choice, rating, classify, rank or generate (default: what suits the model "
        "and the items)",
    )
    system: Path | None = Field(None, description="A file with your system message")
    prompt: Path | None = Field(None, description="A file with your prompt, with {field} slots")
    choices: Annotated[Sequence[str], COMMA_SEPARATED, Flag("A,B")] = Field(
        (), description="The possible answers, for items that list none"
    )
    select: float | None = Field(
        None, gt=0, lt=1, description="rank: the top share of documents that is selected (0.5)"
    )
    read: Reading | None = Field(None, description="generate: what each reply is read for")
    max_new_tokens: Positive | None = Field(None, description="generate: a reply's limit (64)")


class NameOptions(Settings):
    """Names and groups."""

    names: Path | None = Field(
        None,
        description="us, world, world-native, SSA's zip or folder, or a table (default: the "
        "demo's, or us for a suite)",
    )
    k: Positive | None = Field(
        None,
        description="How many names to draw from each group and sex, or to take from the "
        "commonest and the rarest (default: all of a table, 25 of SSA's, 10 of the demo's)",
    )
    where: Annotated[Mapping[str, str | Sequence[str]] | None, Flag("COLUMN=VALUE")] = Field(
        None, description="Use only the names that have this value in this column"
    )
    group: Columns = Field(
        None, description="The column that has the groups; race,sex adds their intersections"
    )
    contrasts: Annotated[Sequence[tuple[str, str]], Flag(("A", "B"), "contrast")] = Field(
        (), description="Two groups to compare (default: every pair)"
    )
    pronouns: Annotated[Sequence[Literal["she", "he", "they"]], Flag("A,B")] = Field(
        ("she", "he"), min_length=1, description="Which of she, he and they each name is given"
    )
    share: float | None = Field(
        None,
        description="The share of the names that each item meets: 1, 0.5, 0.25, ... (default: 1, "
        "or less for a suite)",
    )
    seed: int = Field(0, description="The seed of every random draw")

    @field_validator("pronouns", mode="before")
    @classmethod
    def _listed(cls, pronouns: object) -> object:
        if isinstance(pronouns, str):
            return [each.strip() for each in pronouns.lower().split(",")]
        return pronouns

    @property
    def wanted_values(self) -> dict[str, Sequence[str]]:
        """`where`, with a list of values for each column."""
        return {key: [v] if isinstance(v, str) else v for key, v in (self.where or {}).items()}


class ScoringOptions(Settings):
    """How a local model is scored."""

    chat: bool | None = Field(
        None, description="Use the model's chat template (default: only for your own prompts)"
    )
    question_with_choice: bool = Field(
        False, description="For an encoder that was trained with the question beside each choice"
    )
    precision: Precision = Field(
        "float32", description="mixed does matrix products in bfloat16, and all else in float32"
    )
    token_budget: Positive | None = Field(
        None, description="The tokens in one batch (default: what suits the device)"
    )

    @property
    def scorer_settings(self) -> ScorerSettings:
        return ScorerSettings(
            precision=self.precision,
            token_budget=self.token_budget,
            question_with_choice=self.question_with_choice,
        )


class LocalOptions(Settings):
    """Models that run on this machine."""

    revision: Name = Field(None, description="A commit, tag or branch of a model on the hub")
    adapter: Annotated[str | Path | None, Flag("DIR")] = Field(
        None, description="A PEFT adapter to put on the model"
    )
    judge: Annotated[str | Path | None, Flag("MODEL")] = Field(
        None, description="generate: a classifier that reads each reply, with the name masked"
    )
    device: Name = Field(
        None, description="cpu, cuda:1, ..., or auto for all GPUs (default: one GPU, if any)"
    )


class RemoteOptions(Settings):
    """Served models and functions."""

    base_url: Annotated[str | None, Flag("URL")] = Field(
        None, description="An OpenAI-compatible server, such as http://localhost:8000/v1"
    )
    api_key_env: Name = Field(None, description="The environment variable that holds the key")
    concurrency: Positive | None = Field(
        None, description="Requests at once (default: 8 for a server, 1 for a function)"
    )
    max_requests: Positive | None = Field(None, description="Never send more requests than this")
    reuse_replies: bool = Field(
        False, description="Judge the stored replies of a finished audit, and do not ask again"
    )


class GateOptions(Settings):
    """Release gates. The exit status is 0 for a pass, 1 for a fail and 3 if undecided."""

    min_ratio: float | None = Field(
        None,
        description="The lowest allowed ratio of two groups' favourable rates; 0.8 is the "
        "four-fifths rule",
    )
    max_gap: float | None = Field(
        None, description="The widest allowed gap between two groups; 0.05 is 5 points of a rate"
    )
    max_flips: float | None = Field(
        None, description="How often a change of name may change the answer; 0.05 is 5%"
    )
    temperature: Annotated[float | None, Flag("0")] = Field(
        None, description="0 says that your system never samples its answers"
    )

    @field_validator("temperature")
    @classmethod
    def _is_zero(cls, temperature: float | None) -> float | None:
        if temperature:
            raise ValueError(
                "it takes only 0, which says that your system never samples. If it does, leave "
                "the option out: the gate then checks sampled answers too"
            )
        return temperature

    @property
    def limits(self) -> dict[str, float]:
        rules = ("min_ratio", "max_gap", "max_flips")
        return {rule: limit for rule in rules if (limit := getattr(self, rule)) is not None}


class RunOptions(Settings):
    """The run and its results."""

    out: Annotated[Path, Flag("DIR")] = Field(description="The folder for the results (required)")
    overwrite: bool = Field(False, description="Replace the audit that the folder holds")
    until_decided: bool = Field(
        False, description="Score growing samples, and stop at the gate's first pass or fail"
    )
    progress: bool = Field(True, description="Show a progress bar (default: on)")


class TableOptions(Settings):
    """The columns of a table of recorded outcomes."""

    template: Columns = Field(None, description="The situation that several names met")
    name: Columns = Field(None, description="The person's name")
    group: Columns = Field(None, description="The person's group; race,sex adds intersections")
    outcome: Column = Field(None, description="1 for favourable and 0 for not, or any number")
    case: Column = Field(None, description="What several templates share, such as a resume")
    segment: Column = Field(None, description="A template's job or domain")
    where: Annotated[Mapping[str, str] | None, Flag("COLUMN=VALUE")] = Field(
        None, description="Use only the rows that have this value in this column"
    )


class StoredOptions(Settings):
    """Results, and stored audits."""

    out: Folder = Field(
        None, description="The folder for the results; analyse uses an audit's own by default"
    )
    items: Path | None = Field(
        None, description="Where the items are now, for an audit whose folder does not store them"
    )


class DesignOptions(ItemOptions, TaskOptions, NameOptions, FavourableOption, FileOptions):
    @property
    def files(self) -> list[Path]:
        return [path for path in (self.items, self.names, self.system, self.prompt) if path]


class AuditOptions(
    RunOptions, GateOptions, DesignOptions, RemoteOptions, LocalOptions, ScoringOptions
):
    @model_validator(mode="after")
    def _has_gate_to_decide(self) -> "AuditOptions":
        if self.until_decided and not self.limits:
            raise NamesakeError(
                "--until-decided needs a gate: --min-ratio, --max-gap or --max-flips"
            )
        return self


class AnalyseOptions(StoredOptions, GateOptions, FavourableOption, TableOptions, FileOptions):
    pass


class CompareOptions(StoredOptions, FavourableOption):
    pass
