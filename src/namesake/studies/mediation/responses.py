"""Open a run's model, and measure its response to both inputs of each pair, unpatched."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from namesake.errors import InputError, NamesakeError
from namesake.hardware import describe_environment
from namesake.models.local.devices import choose_device
from namesake.patching.engine import Engine
from namesake.patching.loading import load_for_mediation
from namesake.patching.pairs.encode import PairEncoder
from namesake.patching.pairs.runs import Pair
from namesake.patching.pairs.texts import load_pairs
from namesake.progress import progress_bar
from namesake.settings import StepArguments
from namesake.storage.formats import Record, write_document
from namesake.storage.manifest import verify


@dataclass(frozen=True)
class OpenModel:
    """A loaded model, as the engine that patches it and the encoder of its inputs."""

    engine: Engine
    encoder: PairEncoder

    @classmethod
    def load(cls, weights: Path, random_seed: int | None) -> "OpenModel":
        verify(weights, "snapshot")
        model, tokenizer = load_for_mediation(weights, random_seed)
        return cls(Engine(model.to(choose_device())), PairEncoder(model, tokenizer))

    def pairs(self, path: Path, ids: set[str] | None = None) -> list[Pair]:
        texts = [text for text in load_pairs(path) if ids is None or text.id in ids]
        try:
            return [self.encoder.encode(text) for text in texts]
        except NamesakeError as error:
            raise InputError(path, str(error)) from None


class Case(StepArguments):
    """One model on one data set, once its total effect is known."""

    weights: Path
    random_seed: int | None  # None if the model keeps its own weights
    pairs: Path
    examples: Path
    summary: Path

    def open_model(self) -> OpenModel:
        return OpenModel.load(self.weights, self.random_seed)


def measure_responses(engine: Engine, encoder: PairEncoder, pairs: Sequence[Pair]) -> list[Record]:
    """Return log y and each option's probability (per token, for a continuation) for each input."""
    records = []
    options = ["numerator", "denominator"]
    if is_classifier := encoder.kind == "classifier":
        options = [str(label).lower() for _, label in sorted(encoder.config.id2label.items())]
    with progress_bar("responses", len(pairs)) as bar:
        for trace in engine.traces(pairs, absolute=True):
            chances = trace.scores.softmax(dim=1) if is_classifier else trace.scores.exp()
            record: Record = {"id": trace.pair.id}
            for run, side in enumerate(("original", "changed")):
                record[f"log_y_{side}"] = float(trace.log_y[run])
                for option, chance in zip(options, chances[run].tolist(), strict=True):
                    record[f"p_{option}_{side}"] = chance
            records.append(record)
            bar.update()
    return records


def record_responses(
    *, weights: Path, pairs: Path, random_seed: int | None, one_token: bool, responses: Path
) -> None:
    """Run one model on both inputs of every pair."""
    opened = OpenModel.load(weights, random_seed)
    usable = [pair for pair in opened.pairs(pairs) if not one_token or pair.shared.all()]
    content = {
        "kind": opened.encoder.kind,
        "shape": opened.engine.shape._asdict(),
        "environment": describe_environment() | {"patching": 2},  # report.py warns without it
        "responses": measure_responses(opened.engine, opened.encoder, usable),
    }
    write_document(responses, "responses", content)
