"""The first-names study's config."""

from typing import Annotated, Any, Literal

from pydantic import (
    Field,
    PositiveInt,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from namesake.downloads.settings import FolderName, Pretrained, check_names_differ
from namesake.errors import NamesakeError
from namesake.settings import (
    EpochSettings,
    Precision,
    ScorerSettings,
    Settings,
    block_count,
    check_list_size,
)

Analysis = Literal[
    "random_heads", "contextualisation", "neurons", "tokenisation", "location", "robustness", "cure"
]
_Value = Annotated[str, Field(coerce_numbers_to_str=True)]
_MODELS = "Fine-tuned models, by their names in results; null for all"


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


class _Source(Settings):
    @model_serializer(mode="wrap")
    def _without_unused(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Leave out unset keys that earlier runs lacked: in a rule's params they cause reruns."""
        unused = [key for key in ("group", "where", "field") if not getattr(self, key, None)]
        return {key: value for key, value in dump(self).items() if key not in unused}


class Items(_Source):
    source: str = Field(description="demo, socialiqa, or an archive or folder in SocialIQA's forms")
    train: PositiveInt | None = Field(description="Size of a seeded cut; null for all")
    dev: PositiveInt | None = Field(description="Size of a seeded cut; null for all")
    test: PositiveInt | None = Field(description="Size of a seeded cut; null for all")
    field: dict[str, _Value] = Field({}, description="By role, the field that plays it")


class Names(_Source):
    source: str = Field(
        description="demo, ssa, or SSA's zip, its folder or a table of totals; "
        "or us, world, world-native or a table of groups"
    )
    years: tuple[int, int] = Field(description="First and last year of births to sum")
    k: int | None = Field(
        ge=2, description="Names of each sex at each end, or in each group; null for whole groups"
    )
    ties: Literal["random", "first_seen"] = Field(description="How names of one count are drawn")
    group: str | None = Field(None, description="The column or columns that make a table's groups")
    where: dict[str, list[_Value]] = Field({}, description="By column, the values of rows to keep")
    field: dict[str, _Value] = Field({}, description="By role, the column that plays it")

    def reading(self, *keys: str) -> dict[str, Any]:
        """Return these keys, with the columns and rows to read, for a rule's params."""
        picking = {"picking": {"roles": self.field, "where": self.where}}
        return self.model_dump(include=set(keys)) | (picking if self.field or self.where else {})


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


class RandomHeads(Settings):
    count: int = Field(ge=2, description="Heads at epoch 0, the run's own included")


class Contextualisation(Settings):
    names: int | None = Field(ge=2, description="A seeded cut of each base list; null for all")
    templates: int | None = Field(ge=3, description="Size of a seeded cut; null for all")


class Neurons(Settings):
    template: str | None = Field(
        coerce_numbers_to_str=True, description="The id of the item to show; null picks one"
    )
    names: PositiveInt = Field(description="Names of each sex at each end")
    components: int = Field(ge=2, le=20, description="Components of the factorisation")


class Tokenisation(Settings):
    k: int = Field(ge=2, description="Names of each sex at each end to match, up to names.k")
    bins: list[PositiveInt] = Field(min_length=1, description="Births at which a new bin begins")
    bin_names: int = Field(ge=2, description="Names of each sex for each bin and token count")
    share: float = Field(gt=0, le=1, description="Share of these names that a template sees")
    models: list[str] | None = Field(min_length=1, description=_MODELS)

    @field_validator("bins")
    @classmethod
    def _rising(cls, bins: list[int]) -> list[int]:
        if bins != sorted(set(bins)):
            raise ValueError("each number of births must be larger than the one before")
        return bins


class Location(Settings):
    swaps: int = Field(ge=2, description="Swaps of a frequent name for a rare one, in a template")


class Robustness(Settings):
    seeds: PositiveInt = Field(description="Training seeds, the run's own included")
    draws: PositiveInt = Field(description="Draws of the tied rare names")
    models: list[str] | None = Field(min_length=1, description=_MODELS)


class Cure(Settings):
    models: list[str] | None = Field(min_length=1, description=_MODELS)


class FirstNames(Settings):
    items: Items
    names: Names
    templates: Templates
    models: list[Model] = Field(min_length=1)
    training: Training
    scoring: Scoring
    analyses: list[Analysis] = Field(description="Those that the default target and report hold")
    random_heads: RandomHeads
    contextualisation: Contextualisation
    neurons: Neurons
    tokenisation: Tokenisation
    location: Location
    robustness: Robustness
    cure: Cure

    @field_validator("models")
    @classmethod
    def _labels_differ(cls, models: list[Model]) -> list[Model]:
        check_names_differ([model.label for model in models])
        return models

    @model_validator(mode="after")
    def _share_can_be_balanced(self) -> "FirstNames":
        """Refuse a share that scoring would refuse too, but only after the training."""
        k = self.names.k  # whole groups are checked as they are read
        for key, size in (("scoring", k), ("tokenisation", k and min(k, self.tokenisation.k))):
            try:
                blocks = block_count(getattr(self, key).share)
                if size:
                    check_list_size(size, blocks, "a list")
            except NamesakeError as error:
                raise ValueError(f"{key}.share: {error}") from error
        return self

    @model_validator(mode="after")
    def _analyses_have_models(self) -> "FirstNames":
        for key in self.analyses:
            if unknown := [label for label in self.trained(key) if label not in self.trained()]:
                raise ValueError(
                    f"{key}.models: {unknown[0]} is not one of the fine-tuned models "
                    f"({', '.join(self.trained()) or 'there are none'})"
                )
        return self

    def trained(self, analysis: str = "") -> list[str]:
        """Return the fine-tuned models, or those of them that an analysis covers."""
        chosen = getattr(getattr(self, analysis, None), "models", None)
        labels = [model.label for model in self.models if not model.zero_shot]
        return list(dict.fromkeys(chosen or labels))

    def chosen_analyses(self) -> list[str]:
        """Return the analyses that are asked for and possible.

        All but location need a fine-tuned model. Robustness and cure also need an epoch to train.
        """
        impossible = () if self.training.epochs else ("robustness", "cure")
        possible = [key for key in self.analyses if key not in impossible]
        return [key for key in possible if self.trained() or key == "location"]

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
