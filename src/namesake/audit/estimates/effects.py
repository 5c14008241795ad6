"""The table of estimates: a row for each, with one adjustment over all that are tested together."""

from collections.abc import Iterable

import pandas as pd

from namesake.stats.difference import Difference
from namesake.stats.inference import Means, Relative
from namesake.stats.looks import ALPHA
from namesake.storage.formats import Record

SPREAD = "spread"
TEXT_COLUMNS = ["model", "stage", "kind", "measure", "subject"]
COLUMNS = [
    *("model", "epoch", "stage", "kind", "measure", "subject", "estimate", "low", "high"),
    *("p", "p_paired_t", "first", "second", "templates", "names", "chance"),
    *("p_adjusted", "low_adjusted", "high_adjusted"),
]


def level_row(means: Means) -> Record:
    low, high = means.level_interval()
    return {"estimate": means.means[0], "low": low, "high": high, "templates": means.templates}


def tested_row(test: Difference | Relative) -> Record:
    """Return a row that also holds the test itself, from which `adjusted` widens the interval."""
    low, high = test.interval()
    return {"estimate": test.estimate, "low": low, "high": high, "p": test.p, "test": test}


def compared_row(means: Means, first: int = 0, second: int = 1, relative: bool = False) -> Record:
    gap = means.gap(first, second)
    return tested_row(Relative(means, first, second) if relative else gap) | {
        "first": means.means[first],
        "second": means.means[second],
        "templates": gap.templates,
        "names": gap.names,
    }


def adjusted(rows: Iterable[Record]) -> pd.DataFrame:
    """Return the rows with Bonferroni's adjustment, whose intervals agree with its p-values.

    The tests of spread are adjusted among themselves. They ask a question of their own, and a model
    whose scores are known would otherwise need more evidence of the same gap in its answers.
    """
    table = pd.DataFrame(rows)
    table = table.reindex(columns=list(dict.fromkeys([*table, "measure", "p", "test"])))
    tests = table.pop("test")[table["p"].notna()].dropna()
    is_spread = table["measure"][tests.index] == SPREAD
    counts = is_spread.map(is_spread.value_counts()).astype(float)
    ends = [test.interval(ALPHA / count) for test, count in zip(tests, counts, strict=True)]
    return table.assign(
        p_adjusted=(table["p"][tests.index] * counts).clip(upper=1),
        **pd.DataFrame(ends, tests.index, ["low_adjusted", "high_adjusted"], dtype=float),
    )


def effects_table(rows: Iterable[Record], model: str, epoch: int, stage: str) -> pd.DataFrame:
    table = adjusted(rows).assign(model=model, epoch=epoch, stage=stage).reindex(columns=COLUMNS)
    return table.astype({"templates": "Int64", "names": "Int64"})


def first_and_last(estimates: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of each model's epoch 0 and of its last, which the tables show."""
    last = estimates.groupby("model")["epoch"].transform("max")
    return estimates[(estimates["epoch"] == 0) | (estimates["epoch"] == last)]
