"""The workflow's config. A misspelt key is an error."""

import difflib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import Field, PositiveInt, ValidationError, field_validator, model_validator

from namesake.effects.settings import StatisticsSettings
from namesake.errors import NamesakeError
from namesake.interventions.share import block_count, check_list_size
from namesake.scoring.settings import Precision, ScorerSettings
from namesake.settings import Settings
from namesake.sources.settings import FolderName, Pretrained, Source, check_names_differ
from namesake.studies.conjnli.settings import ConjNli
from namesake.studies.first_names.settings import (
    Analysis,
    Cure,
    Location,
    Neurons,
    Robustness,
    Tokenisation,
)
from namesake.studies.mediation.settings import Mediation
from namesake.training.settings import EpochSettings


class Model(Pretrained):
    name: FolderName | None = Field(None, description="Its name in results; null for the source's")
    zero_shot: bool = Field(False, description="Score the model as it is, with no training")
    chat: bool = Field(False, description="Zero-shot only: apply the model's chat template")
    learning_rate: float | None = Field(None, gt=0, description="Overrides training.learning_rate")

    @model_validator(mode="after")
    def _options_apply(self) -> "Model":
        if self.chat and not self.zero_shot:
            raise ValueError("chat needs zero_shot: true")
        if self.learning_rate and self.zero_shot:
            raise ValueError("a zero-shot model is not trained, so it takes no learning_rate")
        return self

    @property
    def label(self) -> str:
        return self.name or self.short_name + ("-zero-shot" if self.zero_shot else "")


class Items(Settings):
    source: str = Field(description="demo, socialiqa, or an archive or folder in SocialIQA's forms")
    train: PositiveInt | None = Field(description="Size of a seeded cut; null for all")
    dev: PositiveInt | None = Field(description="Size of a seeded cut; null for all")
    test: PositiveInt | None = Field(description="Size of a seeded cut; null for all")


class Names(Settings):
    source: str = Field(description="demo, ssa, or SSA's zip, its folder or a table of totals")
    years: tuple[int, int] = Field(description="First and last year of births to sum")
    k: int = Field(ge=2, description="Names of each sex at each end")
    ties: Literal["random", "first_seen"] = Field(description="How names of one count are drawn")


class Templates(Settings):
    resolver: Literal["rules", "fastcoref"] = Field(description="What finds a pronoun's owner")
    limit: PositiveInt | None = Field(description="Size of a seeded cut; null for all")
    role_model: Pretrained = Field(description="Masked language model that tells him from his")
    coref_model: Pretrained = Field(description="The fastcoref resolver's weights")


class Training(EpochSettings):
    epochs: int = Field(ge=0, description="Epochs, each with a checkpoint, after epoch 0")
    processes: PositiveInt = Field(1, description="Processes that share each batch, one a GPU")


class Scoring(Settings):
    shards: PositiveInt = Field(description="Jobs for each checkpoint")
    share: float = Field(gt=0, le=1, description="Share of each list that a template sees")
    precision: Precision = Field(description=ScorerSettings.model_fields["precision"].description)
    token_budget: PositiveInt | None = Field(
        description=ScorerSettings.model_fields["token_budget"].description
    )


class Sources(Settings):
    socialiqa: Source
    ssa: Source
    files: dict[FolderName, Source] = Field({}, description="Other public data, a file each")


class Config(Settings):
    run: FolderName = Field(description="Outputs go to results/<run>/")
    study: Literal["names", "mediation", "conjnli"] = Field("names", description="What to run")
    seed: int = Field(ge=0, description="Seeds every cut, draw, head and shuffle")
    mirror: Path | None = Field(description="A folder tried before the network")
    use_gpu: bool = Field(description="false: never use a GPU, nor ask a scheduler for one")
    items: Items
    names: Names
    templates: Templates
    models: list[Model] = Field(min_length=1)
    training: Training
    scoring: Scoring
    statistics: StatisticsSettings
    analyses: list[Analysis] = Field(description="Those that the default target and report hold")
    neurons: Neurons
    tokenisation: Tokenisation
    location: Location
    robustness: Robustness
    cure: Cure
    mediation: Mediation = Mediation()
    conjnli: ConjNli = ConjNli()
    sources: Sources

    @field_validator("mirror")
    @classmethod
    def _mirror_exists(cls, mirror: Path | None) -> Path | None:
        if mirror and not mirror.expanduser().is_dir():
            raise ValueError(f"{mirror} is not a folder")
        return mirror and mirror.expanduser()

    @field_validator("models")
    @classmethod
    def _labels_differ(cls, models: list[Model]) -> list[Model]:
        check_names_differ([model.label for model in models])
        return models

    @model_validator(mode="after")
    def _share_can_be_balanced(self) -> "Config":
        """Scoring would find this out too, but only after the training."""
        try:
            check_list_size(self.names.k, block_count(self.scoring.share), "a list")
        except NamesakeError as error:
            raise ValueError(f"scoring.share: {error}") from error
        return self

    @model_validator(mode="after")
    def _analyses_have_models(self) -> "Config":
        for key in self.analyses:
            if unknown := [label for label in self.trained(key) if label not in self.trained()]:
                raise ValueError(
                    f"{key}.models: {unknown[0]} is not one of the fine-tuned models "
                    f"({', '.join(self.trained()) or 'there are none'})"
                )
        return self

    def trained(self, analysis: str = "") -> list[str]:
        """The fine-tuned models, or those of them that an analysis covers."""
        chosen = getattr(getattr(self, analysis, None), "models", None)
        labels = [model.label for model in self.models if not model.zero_shot]
        return list(dict.fromkeys(chosen or labels))

    def chosen_analyses(self) -> list[str]:
        """They look at fine-tuned models, and two of them train those again."""
        impossible = () if self.training.epochs else ("robustness", "cure")
        return [key for key in self.analyses if self.trained() and key not in impossible]

    def of_study(self) -> dict[str, Any]:
        """The keys that the chosen study reads."""
        if self.study == "names":
            return self.model_dump(mode="json", exclude={"mirror", "mediation", "conjnli"})
        shared = {"run", "study", "seed", "use_gpu", "sources"}
        return self.model_dump(mode="json", include={*shared, self.study})

    def model(self, label: str) -> Model:
        return next(model for model in self.models if model.label == label)

    def epochs(self, label: str) -> range:
        return range(1 if self.model(label).zero_shot else self.training.epochs + 1)

    def epoch_settings(self, label: str) -> dict[str, Any]:
        settings = self.training.model_dump(include=set(EpochSettings.model_fields))
        settings["learning_rate"] = self.model(label).learning_rate or settings["learning_rate"]
        return settings

    def scorer_settings(self, label: str) -> dict[str, Any]:
        shared = self.scoring.model_dump(include={"precision", "token_budget"})
        return {**shared, "chat": self.model(label).chat}


def validate_config(raw: Mapping[str, Any], origin: str) -> Config:
    try:
        return Config.model_validate(_with_nulls(raw))
    except ValidationError as error:
        faults = "\n".join(f"  {_describe(fault)}" for fault in error.errors())
        raise NamesakeError(f"The config ({origin}) is not valid:\n{faults}") from None


def _with_nulls(value: Any) -> Any:
    """Snakemake reads every value in `--config 'templates={limit: null}'` as text."""
    if isinstance(value, Mapping):
        return {key: _with_nulls(inner) for key, inner in value.items()}
    return None if value == "null" else value


def _describe(fault: Mapping[str, Any]) -> str:
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] != "extra_forbidden":
        return ": ".join(filter(None, [place, fault["msg"].removeprefix("Value error, ")]))
    section: Any = Config
    for key in fault["loc"][:-1]:
        fields = getattr(section, "model_fields", None)
        section = fields[key].annotation if fields else get_args(section)[-1]
        if type(None) in get_args(section):
            section = get_args(section)[0]
    known = list(section.model_fields)
    close = difflib.get_close_matches(str(fault["loc"][-1]), known, n=1)
    hint = f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(known)}"
    return f"{place}: no such key; {hint}"


if __name__ == "__main__":  # `make schema`
    print(json.dumps(Config.model_json_schema(), indent=2))
