"""A model after one epoch, as a step that scores or probes it is given it."""

from pathlib import Path

from namesake.models.local.scorer import Scorer
from namesake.settings import ScorerSettings, StepArguments
from namesake.storage.formats import Record
from namesake.storage.manifest import verify


class Checkpoint(StepArguments):
    weights: Path
    model: str
    epoch: int = 0
    zero_shot: bool = False  # whether the weights are the pretrained model's own

    def verified_manifest(self) -> Record:
        return verify(self.weights, "snapshot" if self.zero_shot else "checkpoint")

    def open_in_float32(self, token_budget: int | None = None, chat: bool = False) -> Scorer:
        """Load the model, whatever the run's precision, since a probe reads small differences."""
        self.verified_manifest()
        return Scorer.load(self.weights, ScorerSettings(token_budget=token_budget, chat=chat))
