"""Read one set of pairs, and cut it to size."""

import logging
from pathlib import Path
from typing import Literal

from namesake.nli.read import read_pairs, read_published
from namesake.seeding import subset
from namesake.storage.manifest import data_file
from namesake.studies.conjnli.pairs import load_pairs, save_pairs

logger = logging.getLogger(__name__)

_MNLI_MEMBERS = {
    "mnli_train": "train.tsv",
    "mnli_matched": "dev_matched.tsv",
    "mnli_mismatched": "dev_mismatched.tsv",
}


def run(
    *,
    name: str,
    origin: Literal["published", "generated", "own"],
    source: Path,
    pairs: Path,
    limit: int | None,
    seed: int,
) -> None:
    labelled = name != "test"
    if origin == "published":
        found = read_published(data_file(source), labelled, _MNLI_MEMBERS.get(name))
    else:
        found = load_pairs(source) if origin == "generated" else read_pairs(source, labelled)
    kept = subset(found, limit, seed, "pairs", name)
    logger.info("%s: kept %d of the %d pairs in %s", name, len(kept), len(found), source)
    save_pairs(pairs, kept)
