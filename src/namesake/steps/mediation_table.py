"""Add up the shards of the sweeps behind one table."""

from collections.abc import Callable
from itertools import groupby
from pathlib import Path

import pandas as pd

from namesake.patching.sums import read_means
from namesake.storage.formats import read_document
from namesake.storage.tsv import write_tsv
from namesake.studies.mediation import tables as results


def run(*, summary: Path, shards: list[Path], table: Path, greedy_pool: int | None = None) -> None:
    facts = read_document(summary, "mediation")
    first, *others = (
        read_means(list(paths), facts["examples_kept"])
        for _, paths in groupby(shards, key=lambda path: path.parent)
    )
    tables: dict[str, Callable[[], pd.DataFrame]] = {
        "heads": lambda: results.single_heads(first),
        "head_layers": lambda: results.head_layers(first),
        "head_selection": lambda: results.head_selection(
            first, others, facts["total_effect"], greedy_pool
        ),
        "neurons": lambda: results.neuron_table(first, others[0] if others else None),
        "screening": lambda: results.screening_error(results.neuron_table(first, others[0])),
        "neuron_selection": lambda: first,
        "layers": lambda: first,
    }
    write_tsv(table, tables[table.stem]())
