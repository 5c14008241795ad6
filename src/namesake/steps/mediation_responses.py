"""Run one model on both inputs of every pair."""

from pathlib import Path

from namesake.hardware import describe_environment
from namesake.storage.formats import write_document
from namesake.studies.mediation.responses import measure_responses
from namesake.studies.mediation.workbench import Workbench


def run(
    *, weights: Path, pairs: Path, random_seed: int | None, one_token: bool, responses: Path
) -> None:
    bench = Workbench.load(weights, random_seed)
    usable = [pair for pair in bench.pairs(pairs) if not one_token or pair.shared.all()]
    content = {
        "kind": bench.encoder.kind,
        "shape": bench.engine.shape._asdict(),
        "environment": describe_environment(),
        "responses": measure_responses(bench.engine, bench.encoder, usable),
    }
    write_document(responses, "responses", content)
