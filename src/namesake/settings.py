"""The base of every stage's settings.

Each stage defines its own, so that a new key in one stage does not rerun the others.
"""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
