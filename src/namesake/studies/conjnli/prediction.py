"""Predict a label for each pair."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import torch

from namesake.errors import InputError
from namesake.storage.manifest import verify
from namesake.storage.tsv import write_tsv
from namesake.studies.conjnli.pairs import Pair, load_pairs
from namesake.studies.conjnli.predicate_aware import features_for, load_any
from namesake.studies.conjnli.settings import LABELS
from namesake.training.epoch import infer

logger = logging.getLogger(__name__)


def prediction_table(
    pairs: Sequence[Pair], shares: np.ndarray, labels: Sequence[str], truncated: Sequence[bool]
) -> pd.DataFrame:
    """Tabulate the probabilities `shares`, which have a row a pair and a column a label."""
    table = pd.DataFrame([pair._replace(label=pair.label or "") for pair in pairs])
    table["prediction"] = [labels[index] for index in shares.argmax(axis=1)]
    for label in LABELS:
        table[f"p_{label}"] = shares[:, labels.index(label)]
    return table.assign(truncated=list(map(int, truncated)))


def write_predictions(
    *,
    weights: Path,
    kind: Literal["snapshot", "checkpoint"],
    pairs: list[Path],
    tables: list[Path],
    features: list[Path] | None = None,
    labels: list[str] | None = None,
) -> None:
    """Write one model's answers on each set of pairs."""
    verify(weights, kind)
    model = load_any(weights, labels)
    for index, (path, table) in enumerate(zip(pairs, tables, strict=True)):
        asked = load_pairs(path)
        examples = model.encode(asked)
        if vectors := features_for(model, features[index] if features else None, path):
            examples = [e._replace(features=v) for e, v in zip(examples, vectors, strict=True)]
        logits = torch.stack(infer(model, examples, torch.Tensor.double, path.stem))
        if not logits.isfinite().all():
            raise InputError(weights, f"gives outputs that are not numbers on {path}")
        truncated = [example.truncated for example in examples]
        if any(truncated):
            logger.warning("%s: %d pairs were cut to the model's length", path, sum(truncated))
        write_tsv(
            table, prediction_table(asked, logits.softmax(1).numpy(), model.labels, truncated)
        )
