"""Write one model's summary.json."""

from pathlib import Path

from namesake.conjnli.predictions import read_predictions
from namesake.storage.formats import write_document
from namesake.studies.conjnli.accuracy import summarise


def run(*, model: str, predictions: Path, summary: Path) -> None:
    content = {"model": model, **summarise(read_predictions(predictions))}
    write_document(summary, "nli-summary", content)
