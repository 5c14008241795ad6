"""The config of the analyses that explain the name effect, test it and try to cure it."""

from typing import Literal

from pydantic import Field, PositiveInt, field_validator

from namesake.settings import Settings

Analysis = Literal["contextualisation", "neurons", "tokenisation", "location", "robustness", "cure"]
_MODELS = "Fine-tuned models, by their names in results; null for all"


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
