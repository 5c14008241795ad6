"""Write one model's answers on the unlabelled test split, one label a line."""

from pathlib import Path

from namesake.conjnli.predictions import read_predictions
from namesake.storage.files import write_text


def run(*, predictions: Path, labels: Path) -> None:
    write_text(labels, "".join(f"{p}\n" for p in read_predictions(predictions)["prediction"]))
