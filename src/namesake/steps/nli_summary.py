"""Write one model's summary.json."""

from pathlib import Path

from namesake.conjnli.accuracy import summarise
from namesake.conjnli.predictions import read_predictions
from namesake.stored import write_document


def run(*, model: str, predictions: Path, summary: Path) -> None:
    content = {"model": model, **summarise(read_predictions(predictions))}
    write_document(summary, "nli-summary", content)
