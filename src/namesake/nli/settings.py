"""What decides a whole fine-tuning run, besides its data and its first weights."""

from pydantic import Field

from namesake.training.settings import EpochSettings


class FineTuning(EpochSettings):
    epochs: int = Field(3, ge=1, description="Epochs, each with a checkpoint")
    batch_size: int = Field(32, ge=1, description="Examples in a step, over all processes")
    learning_rate: float = Field(2e-5, gt=0, description="AdamW's peak rate; it falls to zero")
    warmup: float = Field(0, ge=0, lt=1, description="Share of the steps in which the rate rises")
    weight_decay: float = Field(0, ge=0, description="AdamW's decay, on weight matrices")
    max_length: int = Field(128, ge=8, description="Tokens to which a training example is cut")
