"""Which of a model's many comparisons a report leads with."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from namesake.audit.estimates.effects import SPREAD
from namesake.audit.outcomes import MARKS
from namesake.reporting.numbers import LEVEL
from namesake.storage.formats import Record


def leading_row(estimates: pd.DataFrame, main: Collection[str]) -> Record | None:
    """Return the comparison that is always stated: the widest gap, or else the first one.

    It is of the `main` contrasts, which are those between the groups that the user asked for.
    """
    compared = comparisons_in(estimates)
    compared = compared[compared["subject"].isin(main)] if main else compared
    outcomes = compared[
        (compared["kind"] == "gap") & ~compared["measure"].isin(["log_odds", *MARKS])
    ]
    if (outcomes["measure"] == "score").any():  # which is finer than a rate made from it
        outcomes = outcomes[outcomes["measure"] == "score"]
    if {"error", "rate"} & set(compared["measure"]) == {"error"}:
        # Where one answer is right, which choice is picked is of less interest.
        outcomes = outcomes[outcomes["p_adjusted"] < LEVEL]
    if len(outcomes := outcomes.dropna(subset="estimate")):
        return dict(strongest(outcomes))
    return dict(compared.iloc[0]) if len(compared) else None


def widest_gap(estimates: pd.DataFrame, measure: str, main: Collection[str]) -> Any:
    """Return the row of the widest gap in this measure, or None where no groups are compared."""
    gaps = estimates[(estimates["kind"] == "gap") & (estimates["measure"] == measure)]
    gaps = gaps[gaps["subject"].isin(main)].dropna(subset="estimate")
    return gaps.loc[gaps["estimate"].abs().idxmax()] if len(gaps) else None


def comparisons_in(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the comparisons that share one adjustment, which are all but those of spread."""
    return rows[rows["kind"].isin(["direct", "gap", "across"]) & (rows["measure"] != SPREAD)]


def spreads_in(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[(rows["kind"] == "direct") & (rows["measure"] == SPREAD)]


def strongest(rows: pd.DataFrame) -> pd.Series:
    """Return the largest of the rows that are clear, or of all if none is."""
    clear = rows[rows["p_adjusted"] < LEVEL]
    rows = clear if len(clear) else rows
    return rows.loc[rows["estimate"].abs().idxmax()]
