"""The table of one model's answers on one set of pairs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from namesake.nli.labels import LABELS
from namesake.storage.tsv import read_tsv
from namesake.studies.conjnli.pairs import Pair

_TEXT_COLUMNS = ("id", "premise", "hypothesis", "label", "prediction")


def prediction_table(
    pairs: Sequence[Pair], shares: np.ndarray, labels: Sequence[str], truncated: Sequence[bool]
) -> pd.DataFrame:
    """`shares` has a row for each pair and a column for each of `labels`."""
    table = pd.DataFrame([pair._replace(label=pair.label or "") for pair in pairs])
    table["prediction"] = [labels[index] for index in shares.argmax(axis=1)]
    for label in LABELS:
        table[f"p_{label}"] = shares[:, labels.index(label)]
    return table.assign(truncated=list(map(int, truncated)))


def read_predictions(path: Path) -> pd.DataFrame:
    return read_tsv(path, _TEXT_COLUMNS)
