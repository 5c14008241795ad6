"""A run's model and stored pairs, ready to patch."""

from dataclasses import dataclass
from pathlib import Path

from namesake.errors import InputError, NamesakeError
from namesake.models.scorer import choose_device
from namesake.patching.encode import PairEncoder
from namesake.patching.engine import Engine
from namesake.patching.loading import load_for_mediation
from namesake.patching.runs import Pair
from namesake.patching.texts import load_pairs
from namesake.storage.manifest import verify


@dataclass(frozen=True)
class Workbench:
    engine: Engine
    encoder: PairEncoder

    @classmethod
    def load(cls, weights: Path, random_seed: int | None) -> "Workbench":
        verify(weights, "snapshot")
        model, tokenizer = load_for_mediation(weights, random_seed)
        return cls(Engine(model.to(choose_device())), PairEncoder(model, tokenizer))

    def pairs(self, path: Path, ids: set[str] | None = None) -> list[Pair]:
        texts = [text for text in load_pairs(path) if ids is None or text.id in ids]
        try:
            return [self.encoder.encode(text) for text in texts]
        except NamesakeError as error:
            raise InputError(path, str(error)) from None
