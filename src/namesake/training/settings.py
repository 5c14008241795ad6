"""What decides an epoch's weights, besides the items and the epoch before."""

from typing import Literal

from pydantic import Field

from namesake.settings import Settings


class EpochSettings(Settings):
    batch_size: int = Field(16, ge=1, description="Items in a step, over all processes")
    learning_rate: float = Field(1e-5, gt=0, description="AdamW's rate, held constant")
    weight_decay: float = Field(0.01, ge=0, description="AdamW's decay, on weight matrices")
    max_grad_norm: float | None = Field(1.0, gt=0, description="Gradient clipping; null for none")
    mixed_precision: Literal["auto", "no"] = Field(
        "auto", description="auto: bfloat16 on a GPU that has it, else float16; float32 on a CPU"
    )
