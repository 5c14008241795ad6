"""Turn the sweeps' mean effects into the study's tables."""

from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import TypedDict, cast

import numpy as np
import pandas as pd

from namesake.patching.mediators import Convention, Kind
from namesake.patching.plans import ALL, NEURON, ranked
from namesake.patching.sums import read_means
from namesake.storage.formats import Record, read_document
from namesake.storage.tsv import write_tsv

# The columns that hold text, in any table of the study.
TEXT_COLUMNS = (
    *("id", "original", "changed", "numerator", "denominator", "original_second"),
    *("changed_second", "group", "dropped", "site", "at", "method", "indirect_method"),
    *("direct_method", "chosen", "input", "token", "query"),
)


class Summary(TypedDict):
    """The fields that later steps read from one model's summary.json on one data set."""

    dataset: str
    model: str
    kind: Kind
    convention: Convention
    keep: str
    total_effect: float
    mean_log_effect: float
    p: float | None
    examples_kept: int
    examples_tested: int
    environment: Record


def read_summary(path: Path) -> Summary:
    return cast(Summary, read_document(path, "mediation"))


def single_heads(means: pd.DataFrame) -> pd.DataFrame:
    return means[means["head"] != ALL]


def head_layers(means: pd.DataFrame) -> pd.DataFrame:
    return means[(means["head"] == ALL) & (means["layer"] != ALL)].drop(columns="head")


def head_selection(
    top: pd.DataFrame, greedy: Sequence[pd.DataFrame], total: float, pool: int | None
) -> pd.DataFrame:
    """Return the joint effect of the best k heads. `layer` and `head` name the last one added."""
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
    """Return every neuron, with its exact effects if it was patched and else their estimates."""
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
    """Return how far the estimates are from the exact indirect effects, where both are known."""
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
    facts = read_summary(summary)
    first, *others = (
        read_means(list(paths), facts["examples_kept"])
        for _, paths in groupby(shards, key=lambda path: path.parent)
    )
    tables: dict[str, Callable[[], pd.DataFrame]] = {
        "heads": lambda: single_heads(first),
        "head_layers": lambda: head_layers(first),
        "head_selection": lambda: head_selection(first, others, facts["total_effect"], greedy_pool),
        "neurons": lambda: neuron_table(first, others[0] if others else None),
        "screening": lambda: screening_error(neuron_table(first, others[0])),
        "neuron_selection": lambda: first,
        "layers": lambda: first,
    }
    write_tsv(table, tables[table.stem]())
