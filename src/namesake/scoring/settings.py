"""What decides a score, besides the model and the item."""

from typing import Literal

from pydantic import Field

from namesake.settings import Settings

Precision = Literal["float32", "bfloat16", "float16"]


class ScorerSettings(Settings):
    precision: Precision = Field(
        "float32", description="Rounding noise in a lower precision can pass for a name effect"
    )
    token_budget: int | None = Field(
        None, ge=1, description="Tokens computed in a batch; null picks one for the device"
    )
    chat: bool = False
    question_with_choice: bool = False
