"""Record where the top heads attend, on one example."""

from pathlib import Path

from namesake.errors import InputError
from namesake.patching.plans import ranked
from namesake.storage.formats import read_document
from namesake.storage.tsv import read_tsv, write_tsv
from namesake.studies.mediation.attention import attention_table
from namesake.studies.mediation.tables import TEXT_COLUMNS
from namesake.studies.mediation.workbench import Workbench

_HEADS = 3


def run(
    *,
    weights: Path,
    pairs: Path,
    examples: Path,
    summary: Path,
    heads: Path,
    random_seed: int | None,
    example: str | None,
    table: Path,
) -> None:
    total = read_document(summary, "mediation")["total_effect"]
    if example is None:
        kept = read_tsv(examples, TEXT_COLUMNS).query("dropped == ''")
        example = kept.sort_values("total_effect", ascending=total < 0)["id"].iloc[0]
    bench = Workbench.load(weights, random_seed)
    if not (found := bench.pairs(pairs, {str(example)})):
        raise InputError(pairs, f"has no pair {example!r}; {examples} lists the ids")
    top = ranked(read_tsv(heads), total)[:_HEADS]
    (trace,) = bench.engine.traces(found)
    write_tsv(table, attention_table(trace, top, bench.encoder.tokenizer))
