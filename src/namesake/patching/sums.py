"""Effects summed over examples, so that memory does not grow with them and shards add up."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from namesake.errors import InputError
from namesake.storage.formats import read_document, write_document


class Sums:
    def __init__(self, labels: pd.DataFrame) -> None:
        self.labels = labels.reset_index(drop=True)
        self.examples: list[str] = []
        self.totals: dict[str, np.ndarray] = {}

    def add(self, example: str, indirect: np.ndarray, direct: np.ndarray | None) -> None:
        terms = {"indirect": indirect, "squares": indirect**2}
        self._absorb([example], terms if direct is None else terms | {"direct": direct})

    def means(self) -> pd.DataFrame:
        count = len(self.examples)
        mean = self.totals["indirect"] / count
        spread = np.maximum(self.totals["squares"] - count * mean**2, 0)
        return self.labels.assign(
            indirect_effect=mean,
            direct_effect=self.totals.get("direct", np.nan) / count,
            indirect_sd=np.sqrt(spread / (count - 1)) if count > 1 else np.nan,
        )

    def save(self, path: Path) -> None:
        content = {
            "examples": self.examples,
            "labels": json.loads(self.labels.to_json(orient="split", index=False)),
            "sums": {name: total.tolist() for name, total in self.totals.items()},
        }
        write_document(path, "sweep", content)

    def _absorb(self, examples: list[str], terms: dict[str, np.ndarray]) -> None:
        self.examples += examples
        for name, term in terms.items():
            self.totals[name] = self.totals.get(name, 0) + term


def read_means(shards: Sequence[Path], examples: int) -> pd.DataFrame:
    """Return the mean effects over a sweep's shards, which must hold each example once."""
    documents = [read_document(path, "sweep") for path in shards]
    sums = Sums(pd.DataFrame(**documents[0]["labels"]))
    for path, document in zip(shards, documents, strict=True):
        if document["labels"] != documents[0]["labels"]:
            raise InputError(path, f"has other mediators than {shards[0]}; delete both and rerun")
        sums._absorb(document["examples"], {k: np.array(v) for k, v in document["sums"].items()})
    if not len(sums.examples) == len(set(sums.examples)) == examples:
        cause = f"does not hold each of the {examples} examples once; delete it and rerun"
        raise InputError(shards[0].parent, cause)
    return sums.means()
