"""The tables that sweeps' means make."""

from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from namesake.patching.plans import ALL, NEURON, ranked
from namesake.patching.sums import read_means
from namesake.storage.formats import read_document
from namesake.storage.tsv import write_tsv
from namesake.studies.mediation import tables as results

# Of every table of the study, for reading them back.
TEXT_COLUMNS = (
    *("id", "original", "changed", "numerator", "denominator", "original_second"),
    *("changed_second", "group", "dropped", "site", "at", "method", "indirect_method"),
    *("direct_method", "chosen", "input", "token", "query"),
)


def single_heads(means: pd.DataFrame) -> pd.DataFrame:
    return means[means["head"] != ALL]


def head_layers(means: pd.DataFrame) -> pd.DataFrame:
    return means[(means["head"] == ALL) & (means["layer"] != ALL)].drop(columns="head")


def head_selection(
    top: pd.DataFrame, greedy: Sequence[pd.DataFrame], total: float, pool: int | None
) -> pd.DataFrame:
    """`layer` and `head` are those of the head that was added last."""
    steps = pd.concat([top[:1], *(ranked(step, total)[:1] for step in greedy)])
    every = int(top["k"].max())
    table = pd.concat(
        [
            top.assign(method="top-k", pool=every),
            steps.assign(method="greedy", pool=min(pool or every, every)),
        ]
    )
    return table[["method", "pool", "k", "layer", "head", "indirect_effect", "indirect_sd"]]


def neuron_table(exact: pd.DataFrame, estimates: pd.DataFrame | None) -> pd.DataFrame:
    """Every neuron, with its exact effects where there are any and its estimates elsewhere."""
    known = exact.set_index(NEURON)
    if estimates is None:
        return known.assign(indirect_method="exact", direct_method="exact").reset_index()
    table = estimates.set_index(NEURON)
    known = known.reindex(table.index)
    methods = {
        f"{kind}_method": np.where(known[f"{kind}_effect"].isna(), "estimated", "exact")
        for kind in ("indirect", "direct")
    }
    merged = known[table.columns].fillna(table).assign(**methods)
    extra = {"indirect_estimate": table["indirect_effect"], "chosen": known["chosen"].fillna("")}
    return merged.assign(**extra).reset_index()


def screening_error(neurons: pd.DataFrame) -> pd.DataFrame:
    """How far the estimates are from the exact indirect effects, where both are known."""
    rows = []
    for chosen, own in neurons[neurons["chosen"] != ""].groupby("chosen"):
        exact, estimate = own["indirect_effect"], own["indirect_estimate"]
        varies = exact.nunique() > 1 and estimate.nunique() > 1
        rows.append(
            {
                "chosen": chosen,
                "neurons": len(own),
                "rms_effect": np.sqrt((exact**2).mean()),
                "rms_error": np.sqrt(((estimate - exact) ** 2).mean()),
                "max_error": (estimate - exact).abs().max(),
                "correlation": exact.corr(estimate) if varies else np.nan,
            }
        )
    return pd.DataFrame(rows)


def write_sweep_table(
    *, summary: Path, shards: list[Path], table: Path, greedy_pool: int | None = None
) -> None:
    """Add up the shards of the sweeps behind one table."""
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
