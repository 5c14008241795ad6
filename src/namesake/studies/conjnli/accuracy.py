"""Accuracy with its interval, and the paired comparison of two models."""

import math
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from scipy import stats

from namesake.errors import NamesakeError
from namesake.stats.classical import bonett_price, wilson
from namesake.storage.files import write_text
from namesake.storage.formats import Record, write_document
from namesake.storage.tsv import read_tsv
from namesake.studies.conjnli.subsets import SUBSETS, overlaps, subsets_of

_TEXT_COLUMNS = ("id", "premise", "hypothesis", "label", "prediction")


def read_predictions(path: Path) -> pd.DataFrame:
    return read_tsv(path, _TEXT_COLUMNS)


def proportion(outcomes: pd.Series, count: str = "correct", share: str = "accuracy") -> Record:
    """Return the share of true outcomes with Wilson's 95% interval; None if there are none."""
    hits, total = int(outcomes.sum()), len(outcomes)
    value, low, high = wilson(hits, total) if total else (None, None, None)
    return {count: hits, "total": total, share: value, "low": low, "high": high}


def as_table(rows: Iterable[Record]) -> pd.DataFrame:
    """Return a table with NaN for None, so that a column with no share in it stays numeric."""
    return pd.DataFrame({k: math.nan if v is None else v for k, v in row.items()} for row in rows)


def is_right(predictions: pd.DataFrame) -> pd.Series:
    return predictions["prediction"] == predictions["label"]


def summarise(predictions: pd.DataFrame) -> Record:
    right = is_right(predictions)
    texts = list(zip(predictions["premise"], predictions["hypothesis"], strict=True))
    kinds = [subsets_of(*pair) for pair in texts]
    traps = predictions[[overlaps(*pair) for pair in texts]].query("label != 'entailment'")
    return {
        **proportion(right),
        "by_conjunction": {name: proportion(right[[name in k for k in kinds]]) for name in SUBSETS},
        "overlap_shortcut": proportion(traps["prediction"] == "entailment", "taken", "rate"),
        "majority_accuracy": predictions["label"].value_counts(normalize=True).max(),
        "truncated": int(predictions["truncated"].sum()),
    }


def compare(first: pd.DataFrame, second: pd.DataFrame) -> Record:
    """Return the first accuracy minus the second, with its interval and McNemar's exact p."""
    if not first[["id", "label"]].equals(second[["id", "label"]]):
        raise NamesakeError("two models' predictions are of different pairs; delete them and rerun")
    change = is_right(first).astype(int) - is_right(second).astype(int)
    won, lost = int((change > 0).sum()), int((change < 0).sum())
    p = stats.binomtest(won, won + lost).pvalue if won + lost else 1.0
    difference, low, high = bonett_price(won, lost, len(change))
    return {"difference": difference, "p": float(p), "difference_low": low, "difference_high": high}


def write_summary(*, model: str, predictions: Path, summary: Path) -> None:
    """Write one model's summary.json."""
    content = {"model": model, **summarise(read_predictions(predictions))}
    write_document(summary, "nli-summary", content)


def write_submission(*, predictions: Path, labels: Path) -> None:
    """Write one model's answers on the unlabelled test split, one label a line."""
    write_text(labels, "".join(f"{p}\n" for p in read_predictions(predictions)["prediction"]))
