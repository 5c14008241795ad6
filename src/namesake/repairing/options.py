"""The options of `repair`."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from namesake.audit.options import GateOptions, QualityOption
from namesake.options import Flag, Positive
from namesake.settings import Settings


class FittingOptions(Settings):
    """How the adapter is fitted."""

    epochs: Positive = Field(10, description="Epochs of 256 examples, each with a checkpoint")
    learning_rate: float = Field(3e-4, gt=0, description="AdamW's peak rate")


class WordingOptions(Settings):
    """A language model's second wording, in place of the built-in one."""

    system: Path | None = Field(None, description="A file with another system message")
    prompt: Path | None = Field(None, description="A file with another prompt, with {field} slots")


class PlaceOptions(Settings):
    """The results, and what has moved since the audit."""

    out: Annotated[Path, Flag("DIR")] = Field(description="The folder for the results (required)")
    model: Annotated[str | Path | None, Flag("MODEL")] = Field(
        None, description="Where the audit's model is now, if it has moved"
    )
    items: Path | None = Field(None, description="Where its items are now, if they have moved")
    progress: bool = Field(True, description="Show a progress bar (default: on)")


class RepairOptions(PlaceOptions, GateOptions, QualityOption, WordingOptions, FittingOptions):
    pass
