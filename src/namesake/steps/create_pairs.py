"""Make pairs with heuristic labels from the user's text."""

import logging
from collections import Counter
from pathlib import Path

import pandas as pd

from namesake.errors import InputError, NamesakeError
from namesake.storage.tsv import write_tsv
from namesake.studies.conjnli.creation.generate import Skipped, generate
from namesake.studies.conjnli.creation.settings import Creation
from namesake.studies.conjnli.creation.text import load_parser, parsed_sentences, read_passages
from namesake.studies.conjnli.pairs import Pair, save_pairs

logger = logging.getLogger(__name__)


def run(
    *,
    table: Path,
    pairs: Path,
    skipped: Path,
    settings: Creation,
    seed: int,
    text: Path | None = None,
) -> None:
    if text is None:
        raise NamesakeError("set conjnli.pairs.text to the file from which to make pairs")
    sentences = parsed_sentences(read_passages(text), load_parser(settings.parser))
    made, unused = generate(sentences, settings, seed)
    reasons = ", ".join(f"{n} {why}" for why, n in Counter(s.reason for s in unused).most_common())
    if not made:
        raise InputError(text, f"gives no pairs; its sentences were skipped as {reasons}")
    logger.info("%s: %d pairs; sentences skipped: %s", text, len(made), reasons or "none")
    write_tsv(table, pd.DataFrame(made))
    write_tsv(skipped, pd.DataFrame(unused, columns=Skipped._fields))
    save_pairs(pairs, (Pair(str(i), p.premise, p.hypothesis, p.label) for i, p in enumerate(made)))
