"""The mediation studies' config, and how each published data set is analysed."""

from typing import Literal, NamedTuple

from pydantic import Field, PositiveInt, model_validator

from namesake.downloads.settings import FolderName, Pretrained, check_names_differ
from namesake.patching.mediators import Convention
from namesake.settings import Settings

Keep = Literal["all", "likely-pronouns", "positive-effects"]
ANALYSES = ("heads", "neurons", "layers")


class Recipe(NamedTuple):
    files: tuple[str, ...] = ()  # keys of sources.files
    convention: Convention = "relative"
    keep: Keep = "all"
    top_share: float = 0.01  # the share of the best neurons that are patched together


_OCCUPATIONS = ("winobias-female", "winobias-male")
RECIPES = {
    "winobias-dev": Recipe(("winobias-dev", *_OCCUPATIONS), keep="positive-effects"),
    "winobias-test": Recipe(("winobias-test", *_OCCUPATIONS), keep="positive-effects"),
    "winogender-bls": Recipe(("winogender", "winogender-shares"), keep="positive-effects"),
    "winogender-bergsma": Recipe(("winogender", "winogender-shares"), keep="positive-effects"),
    "professions": Recipe(("professions",), keep="likely-pronouns", top_share=0.05),
    "distnli": Recipe(("distnli-control", "distnli-treatment"), "log-odds"),
    "distributivity": Recipe((), "log-odds"),
}


class MediationModel(Pretrained):
    name: FolderName | None = Field(None, description="Its name in results; null for the source's")
    random_weights: bool = Field(False, description="Draw the weights afresh, as a control")

    @property
    def label(self) -> str:
        return self.name or self.short_name + ("-random" if self.random_weights else "")


class MediationDataset(Settings):
    pairs: str | None = Field(None, description="A file of your own pairs")
    convention: Convention | None = Field(None, description="null for the data set's own")
    limit: PositiveInt | None = Field(None, description="Size of a seeded cut; null for all")
    models: list[str] = Field([], description="Models whose total effect is wanted")
    heads: list[str] = Field([], description="Models whose attention heads are patched")
    neurons: list[str] = Field([], description="Models whose neurons are patched")
    layers: list[str] = Field([], description="Models whose whole layers are patched")
    shards: PositiveInt = Field(1, description="Jobs for each sweep")
    candidates: PositiveInt | None = Field(
        64, description="Neurons patched exactly after screening; null patches all"
    )
    sample: int = Field(16, ge=2, description="Random neurons on which estimates are checked")
    greedy_steps: PositiveInt = Field(10, description="Heads that the greedy search selects")
    greedy_pool: PositiveInt | None = Field(
        None, description="The best single heads that it chooses among; null for all"
    )
    example: str | None = Field(
        None, description="The pair whose attention is drawn; null for the largest effect's"
    )

    @property
    def all_models(self) -> list[str]:
        return list(dict.fromkeys([*self.models, *self.heads, *self.neurons, *self.layers]))


class Mediation(Settings):
    models: list[MediationModel] = Field([], description="The models that can be studied")
    datasets: dict[FolderName, MediationDataset] = Field({}, description="What to run on each")

    @model_validator(mode="after")
    def _names_are_known(self) -> "Mediation":
        labels = [model.label for model in self.models]
        check_names_differ(labels)
        for name, dataset in self.datasets.items():
            if name in ("logs", "tables") or (name in RECIPES and dataset.pairs):
                raise ValueError(f"datasets.{name}: that name is taken; give your pairs another")
            if name not in RECIPES and not dataset.pairs:
                raise ValueError(f"datasets.{name} needs `pairs`, or one of {', '.join(RECIPES)}")
            if unknown := [label for label in dataset.all_models if label not in labels]:
                raise ValueError(f"datasets.{name}: {unknown[0]} is not among mediation.models")
            if (dataset.greedy_pool or dataset.greedy_steps) < dataset.greedy_steps:
                raise ValueError(f"datasets.{name}: greedy_pool is less than greedy_steps")
        return self

    def model(self, label: str) -> MediationModel:
        return next(model for model in self.models if model.label == label)

    def dataset(self, name: str) -> MediationDataset:
        return self.datasets.get(name, MediationDataset())

    def recipe(self, name: str) -> Recipe:
        recipe = RECIPES.get(name, Recipe())
        return recipe._replace(convention=self.dataset(name).convention or recipe.convention)
