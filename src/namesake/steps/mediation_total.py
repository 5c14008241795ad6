"""Choose the examples that count, and estimate their total effect."""

from pathlib import Path

from namesake.errors import InputError, NamesakeError
from namesake.patching.texts import load_pairs
from namesake.storage.formats import read_document, write_document
from namesake.storage.tsv import write_tsv
from namesake.studies.mediation.settings import Convention, Keep
from namesake.studies.mediation.totals import example_table, summarise


def run(
    *,
    pairs: Path,
    responses: Path,
    dataset: str,
    model: str,
    convention: Convention,
    keep: Keep,
    random_weights: bool,
    seed: int,
    examples: Path,
    summary: Path,
) -> None:
    measured = read_document(responses, "responses")
    if random_weights and keep == "likely-pronouns":  # no word is likely for an untrained model
        keep = "all"
    table = example_table(load_pairs(pairs), measured.pop("responses"), convention, keep)
    try:
        found = summarise(table, seed)
    except NamesakeError as error:
        raise InputError(responses, str(error)) from None
    write_tsv(examples, table)
    facts = {"dataset": dataset, "model": model, "convention": convention, "keep": keep}
    write_document(summary, "mediation", facts | found | measured)
