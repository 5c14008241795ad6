"""The workflow's config. A misspelt key is an error."""

import difflib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import Field, ValidationError, field_validator, model_validator

from namesake.errors import NamesakeError
from namesake.settings import (
    EpochSettings,
    Settings,
    StatisticsSettings,
    block_count,
    check_list_size,
)
from namesake.sources.settings import FolderName, Source, check_names_differ
from namesake.studies.conjnli.settings import ConjNli
from namesake.studies.first_names.settings import (
    Analysis,
    Cure,
    Items,
    Location,
    Model,
    Names,
    Neurons,
    Robustness,
    Scoring,
    Templates,
    Tokenisation,
    Training,
)
from namesake.studies.mediation.settings import Mediation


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
