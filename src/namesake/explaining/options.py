"""The options of `explain`."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from namesake.audit.options import Name
from namesake.options import Flag, Positive
from namesake.settings import Settings


class ExplainOptions(Settings):
    """What is explained, and how."""

    contrast: Annotated[tuple[str, str] | None, Flag(("A", "B"))] = Field(
        None, description="The two groups whose gap is explained (default: the clearest gap)"
    )
    pairs: Positive = Field(200, description="How many pairs of prompts to patch")
    heads: Positive = Field(8, description="How many attention heads to single out")
    model: Annotated[str | Path | None, Flag("MODEL")] = Field(
        None, description="Where the audit's model is now, if it has moved"
    )
    device: Name = Field(None, description="cpu, cuda:1, ... (default: a GPU, if any)")
    progress: bool = Field(True, description="Show a progress bar (default: on)")
