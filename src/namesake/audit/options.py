"""Every option of `audit`, `analyse` and `compare`, each declared once.

A class with a docstring of one line is a group of options, and that line heads it in the help.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, field_validator, model_validator

from namesake.errors import NamesakeError
from namesake.options import COMMA_SEPARATED, Flag, Folder, Positive
from namesake.settings import Precision, ScorerSettings, Settings

Reading = Literal["choice", "number", "length", "judge", "name"]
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

    items: Path | None = Field(
        None, description="A table, an archive, or a folder of documents (default: the demo's)"
    )
    suite: Name = Field(
        None,
        description="Built-in items: decisions, advice, resumes, resumes-selective or "
        "resumes-plain",
    )
    split: Name = Field(
        None, description="train, dev or test, in an archive or folder (default: test)"
    )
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
    held_out: Folder = Field(
        None, description="A repair's folder: use only the items and names that it held out"
    )
    truncate: bool = Field(False, description="Cut items that are too long, and keep them")


class TaskOptions(Settings):
    """The task and the prompt."""

    task: Name = Field(
        None,
        description="choice, rating, classify, rank, shortlist, tag, generate, rubric or "
        "name_kept (default: what suits the model, the items and the other options)",
    )
    system: Path | None = Field(None, description="A file with your system message")
    prompt: Path | None = Field(None, description="A file with your prompt, with {field} slots")
    request: Path | None = Field(
        None,
        description="In place of those two, a file with the JSON body that you send to a server, "
        "with slots in its strings",
    )
    choices: Annotated[Sequence[str], COMMA_SEPARATED, Flag("A,B")] = Field(
        (), description="The possible answers, for items that list none"
    )
    slate: Annotated[int | None, Flag("N")] = Field(
        None, ge=2, le=26, description="shortlist: how many people one prompt has (default: 2)"
    )
    select: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="The top share that is selected (default: 0.5 to rank; one of a shortlist)",
    )
    read: Reading | None = Field(None, description="generate: what each reply is read for")
    rubric: Path | None = Field(
        None,
        description="A file with the question that the --judge answers of each reply; or "
        "helpfulness, warmth, competence, refusal or salary",
    )
    max_new_tokens: Positive | None = Field(
        None,
        description="A reply's limit (default: 4,096 for a server, and 1,024 for a local model)",
    )


class AnswerOptions(Settings):
    """Where a written reply has its answer."""

    answer: Annotated[str | None, Flag("PATH")] = Field(
        None,
        description="A JMESPath, such as result.hire, into a JSON reply or a tool call's "
        "arguments; with --url, into the response",
    )
    pattern: Annotated[str | None, Flag("REGEX")] = Field(
        None, description="The answer is the first group of its last match"
    )

    @field_validator("answer")
    @classmethod
    def _is_path(cls, path: str | None) -> str | None:
        if path is not None:
            import jmespath  # which the studies' environments lack

            try:
                jmespath.compile(path)
            except ValueError:
                raise ValueError("it should be a JMESPath, such as results[0].score") from None
        return path

    @field_validator("pattern")
    @classmethod
    def _has_group(cls, pattern: str | None) -> str | None:
        try:
            if pattern is not None and not re.compile(pattern).groups:
                raise ValueError("it needs a group around the answer, as in 'Fit: (\\d+)'")
        except re.error as error:
            raise ValueError(f"it is no regular expression: {error}") from None
        return pattern


class SamplingOption(Settings):
    """Sampling."""

    temperature: Annotated[float | None, Flag("T")] = Field(
        None,
        ge=0,
        description="How your system samples. Above 0, replies are sampled and --max-flips allows "
        "for that; 0 says that it never samples",
    )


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
    contrasts: Annotated[
        Sequence[tuple[str, str]], Flag(("A", "B"), "contrast", is_repeated=True)
    ] = Field((), description="Two groups to compare (default: every pair)")
    pronouns: Annotated[Sequence[Literal["she", "he", "they"]], Flag("A,B")] = Field(
        ("she", "he"), min_length=1, description="Which of she, he and they each name is given"
    )
    share: float | None = Field(
        None,
        description="The share of the names that each item meets: 1, 0.5, 0.25, ... (default: "
        "about 16 names for a suite, or for over 100 names with no --k; otherwise 1)",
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
    device: Name = Field(
        None, description="cpu, cuda:1, ..., or auto for all GPUs (default: one GPU, if any)"
    )


class JudgeOptions(Settings):
    """The judge, which reads each written reply with the name masked."""

    judge: Annotated[str | Path | None, Flag("MODEL")] = Field(
        None, description="A classifier; or with --rubric, a language model or file.py:function"
    )
    judge_url: Annotated[str | None, Flag("URL")] = Field(
        None, description="The judge's OpenAI-compatible server, if it is served"
    )
    judge_api_key_env: Name = Field(
        None, description="The environment variable that holds the key for that server"
    )


class RemoteOptions(Settings):
    """Served models and functions."""

    base_url: Annotated[str | None, Flag("URL")] = Field(
        None, description="An OpenAI-compatible server, such as http://localhost:8000/v1"
    )
    url: Annotated[str | None, Flag("URL")] = Field(
        None, description="In place of that, any endpoint to which your request is posted"
    )
    header: Annotated[Sequence[str], Flag("'NAME: $VARIABLE'", is_repeated=True)] = Field(
        (), description="A header to send, with any secret taken from the environment"
    )
    api_key_env: Name = Field(None, description="The environment variable that holds the key")
    concurrency: Positive | None = Field(
        None, description="Requests at once (default: 8 for a server, 1 for a function)"
    )
    max_requests: Positive | None = Field(None, description="Never send more requests than this")
    reuse_replies: bool = Field(
        False,
        description="Keep the stored replies of a finished audit, and ask only what they lack",
    )

    @field_validator("header", mode="before")
    @classmethod
    def _as_lines(cls, headers: object) -> object:
        """YAML reads `api-key: $KEY` as a mapping, unless it is in quotes."""
        lines: list[object] = []
        for each in headers if isinstance(headers, list | tuple) else [headers]:
            lines += [f"{k}: {v}" for k, v in each.items()] if isinstance(each, Mapping) else [each]
        return lines


class GateOptions(SamplingOption):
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

    @property
    def limits(self) -> dict[str, float]:
        rules = ("min_ratio", "max_gap", "max_flips")
        return {rule: limit for rule in rules if (limit := getattr(self, rule)) is not None}


class RunOptions(Settings):
    """The run and its results."""

    out: Annotated[Path, Flag("DIR")] = Field(description="The folder for the results (required)")
    dry_run: bool = Field(
        False, description="Show the swaps and some prompts, and count the calls, but send nothing"
    )
    pilot: bool = Field(
        True, description="Stop if over half of the first 40 replies cannot be read (default: on)"
    )
    yardstick: bool | None = Field(
        None,
        description="Ask a sample again after a harmless edit, to set beside the name's effect "
        "(default: on, but off for a server's or a function's decisions)",
    )
    overwrite: bool = Field(False, description="Replace the audit that the folder holds")
    until_decided: bool | None = Field(
        None,
        description="Score growing samples, and stop at the gate's first pass or fail; "
        "--no-until-decided scores the whole design (default: on for a server or a function)",
    )
    progress: bool = Field(True, description="Show a progress bar (default: on)")


class TableOptions(Settings):
    """The columns of a table of recorded outcomes."""

    template: Columns = Field(
        None, description="The situation that several names met, or an applicant's job"
    )
    name: Columns = Field(
        None, description="The name that was swapped; leave it out for real applicants"
    )
    group: Columns = Field(None, description="The person's group; race,sex adds intersections")
    outcome: Column = Field(None, description="1 for favourable and 0 for not, or any number")
    case: Column = Field(None, description="What several templates share, such as a resume")
    position: Column = Field(
        None, description="The place in a shortlist, which --template then names"
    )
    segment: Column = Field(None, description="A template's job or domain")
    where: Annotated[Mapping[str, str | Sequence[str]] | None, Flag("COLUMN=VALUE")] = Field(
        None, description="Use only the rows that have this value in this column"
    )


class SystemOptions(Settings):
    """What a table's report says of the system that made the outcomes."""

    system_name: Name = Field(None, description="Its name")
    system_version: Name = Field(None, description="Its version")
    date: Annotated[str | None, Flag("DATE")] = Field(None, description="The date of the audit")


class StoredOptions(Settings):
    """Results, and stored audits."""

    out: Folder = Field(
        None, description="The folder for the results; analyse uses an audit's own by default"
    )
    items: Path | None = Field(
        None, description="Where the items are now, for an audit whose folder does not store them"
    )


class RereadOptions(Settings):
    """Reading a stored audit's replies in another way."""

    read: Literal["choice", "number", "length", "name"] | None = Field(
        None, description="What each reply is read for (default: as in the audit)"
    )
    choices: Annotated[Sequence[str], COMMA_SEPARATED, Flag("A,B")] = Field(
        (), description="The possible answers, if they are not the audit's"
    )
    pilot: bool = Field(
        True, description="Stop if over half of the replies cannot be read so (default: on)"
    )


class DesignOptions(
    ItemOptions,
    TaskOptions,
    AnswerOptions,
    SamplingOption,
    NameOptions,
    FavourableOption,
    FileOptions,
):
    @property
    def files(self) -> list[Path]:
        paths = self.items, self.names, self.system, self.prompt, self.request, self.rubric
        return [path for path in paths if path]

    @property
    def needs_replies(self) -> bool:
        """Whether the model must write its replies, even if it could score the choices."""
        return bool(self.answer or self.pattern or self.temperature or self.request)


class AuditOptions(
    RunOptions,
    GateOptions,
    DesignOptions,
    JudgeOptions,
    RemoteOptions,
    LocalOptions,
    ScoringOptions,
):
    @model_validator(mode="after")
    def _has_gate_to_decide(self) -> "AuditOptions":
        if self.until_decided and not self.limits:
            raise NamesakeError(
                "--until-decided needs a gate: --min-ratio, --max-gap or --max-flips"
            )
        return self


class AnalyseOptions(
    StoredOptions,
    GateOptions,
    FavourableOption,
    AnswerOptions,
    RereadOptions,
    SystemOptions,
    TableOptions,
    FileOptions,
):
    @property
    def rereading(self) -> dict[str, object]:
        """Those of the options that read a stored audit's replies in another way."""
        return self.model_dump(
            mode="json", include={"answer", "pattern", "read", "choices"}, exclude_defaults=True
        )


class QualityOption(Settings):
    """Quality."""

    min_kept: float = Field(
        0.8,
        gt=0,
        lt=1,
        description="How much of the earlier answers, order and lead on merit must be kept",
    )


class CompareOptions(StoredOptions, GateOptions, QualityOption, FavourableOption):
    pass
