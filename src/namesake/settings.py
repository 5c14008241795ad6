"""The settings of the stages that the studies share.

Snakemake's own environment reads the config, so settings need nothing but pydantic.
"""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from namesake.errors import NamesakeError

Precision = Literal["float32", "mixed", "bfloat16", "float16"]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class StepArguments(Settings):
    """Arguments of a workflow's step that belong together. Its rule still gives them one by one."""


class EpochSettings(Settings):
    batch_size: int = Field(16, ge=1, description="Items in a step, over all processes")
    learning_rate: float = Field(1e-5, gt=0, description="AdamW's rate, held constant")
    weight_decay: float = Field(0.01, ge=0, description="AdamW's decay, on weight matrices")
    max_grad_norm: float | None = Field(1.0, gt=0, description="Gradient clipping; null for none")
    mixed_precision: Literal["auto", "always", "no"] = Field(
        "auto",
        description="auto: bfloat16 on a GPU that has it, else float16; always: on a CPU too",
    )


class FineTuning(EpochSettings):
    epochs: int = Field(3, ge=1, description="Epochs, each with a checkpoint")
    batch_size: int = Field(32, ge=1, description="Examples in a step, over all processes")
    learning_rate: float = Field(2e-5, gt=0, description="AdamW's peak rate; it falls to zero")
    warmup: float = Field(0, ge=0, lt=1, description="Share of the steps in which the rate rises")
    weight_decay: float = Field(0, ge=0, description="AdamW's decay, on weight matrices")
    max_length: int = Field(128, ge=8, description="Tokens to which a training example is cut")


class ScorerSettings(Settings):
    precision: Precision = Field(
        "float32", description="Rounding noise in a lower precision can pass for a name effect"
    )
    token_budget: int | None = Field(
        None, ge=1, description="Tokens computed in a batch; null picks one for the device"
    )
    chat: bool = False
    question_with_choice: bool = False

    @property
    def is_mixed(self) -> bool:
        return self.precision == "mixed"

    @property
    def dtype(self) -> str:
        """The type in which the weights are held."""
        return "float32" if self.is_mixed else self.precision


def block_count(share: float) -> int:
    if not 0 < share <= 1 or abs(round(1 / share) * share - 1) > 0.05:
        raise NamesakeError(
            f"the share must be 1 over a whole number (1, 0.5, 0.33, 0.25, ...), not {share}"
        )
    return round(1 / share)


def check_list_size(size: int, blocks: int, label: str) -> None:
    if blocks > 1 and size < 2 * blocks:
        raise NamesakeError(
            f"a share of 1/{blocks} leaves a template fewer than 2 of the {size} names in "
            f"{label}; raise the share or add names"
        )
