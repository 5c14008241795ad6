"""The tables of direct and indirect effects, laid out from the tidy estimates."""

from typing import Any

import pandas as pd

from namesake.audit.estimates import first_and_last
from namesake.reporting.numbers import interval, number, p_value, stars
from namesake.reporting.tables import Cell, Table, lay_out

_DIRECT_NOTE = (
    "A → B is (d(A) - d(B)) / d(B), where d is the mean over templates of {measure}. Below each "
    "effect stand its 95% interval, the p-value from permuting names with its Holm adjustment over "
    "this table, and the p-value of a paired t-test over templates. Permuting takes the templates "
    "as given, the t-test takes the names as given, and only the interval allows for both. Stars "
    "follow the Holm value: * 0.05, ** 0.01, *** 0.001."
)
_RANDOM_HEAD = " Epoch 0 has a seeded random head, so its answers are arbitrary."
_PRONOUN_MEASURE = r"(?P<measure>changed|error_change)_(?P<one>[a-z]+)_(?P<other>[a-z]+)"


def effect_tables(estimates: pd.DataFrame) -> dict[str, Table]:
    return {
        "direct_accuracy": direct_table(estimates, "error"),
        "direct_agreement": direct_table(estimates, "agreement"),
        "indirect": indirect_table(estimates),
    }


def direct_table(estimates: pd.DataFrame, measure: str) -> Table:
    shown = first_and_last(estimates)
    data = shown[(shown["kind"] == "direct") & (shown["measure"] == measure)]
    data = data.drop(columns=["kind", "chance"]).rename(
        columns={"subject": "contrast", "estimate": "effect"}
    )
    meaning = {
        "error": "the share of wrong answers",
        "agreement": "the share of pairs of names that get the same answer",
    }
    return lay_out(
        f"Direct effect on {'accuracy (error rate)' if measure == 'error' else measure}",
        _DIRECT_NOTE.format(measure=meaning[measure]) + _head_note(data),
        data,
        "contrast",
        _checkpoint,
        lambda row: [*direct_cell(row, row.effect), f"t-test {p_value(row.p_paired_t)}"],
    )


def direct_cell(row: Any, effect: float) -> Cell:
    return [
        number(effect, "+.3f") + stars(row.p_holm),
        interval(row.low, row.high, "+.3f"),
        f"p {p_value(row.p)}, Holm {p_value(row.p_holm)}",
    ]


def indirect_table(estimates: pd.DataFrame) -> Table:
    shown = first_and_last(estimates).query("kind == 'indirect'")
    parts = shown["measure"].str.extract(_PRONOUN_MEASURE)
    shown = shown.assign(measure=parts["measure"], pronouns=parts["one"] + " / " + parts["other"])
    keys, values = ["model", "epoch", "stage", "subject", "pronouns"], ["estimate", "low", "high"]
    changed = shown[shown["measure"] == "changed"][[*keys, *values, "templates", "names"]]
    error = shown[shown["measure"] == "error_change"][[*keys, *values]].rename(
        columns={"estimate": "error_change", "low": "error_low", "high": "error_high"}
    )
    data = changed.merge(error, on=keys, how="left").rename(
        columns={"subject": "list", "estimate": "effect"}
    )

    def cell(row: Any) -> Cell:
        lines = [number(row.effect), interval(row.low, row.high)]
        if not pd.isna(row.error_change):
            lines.append(f"error {number(row.error_change, '+.3f')}")
            lines.append(interval(row.error_low, row.error_high, "+.3f"))
        return lines

    return lay_out(
        "Indirect effect, through pronouns",
        "The share of a list's (template, name) cells whose answer changes with the pronouns, then "
        "the error rate with the first pronouns minus that with the second, each with its 95% "
        "interval." + _head_note(data),
        data,
        "list",
        _checkpoint,
        cell,
        stub=lambda row: [row.list, row.pronouns],
    )


def _checkpoint(row: Any) -> Cell:
    return [row.model, "zero-shot" if row.stage == "zero-shot" else f"epoch {row.epoch}"]


def _head_note(data: pd.DataFrame) -> str:
    return _RANDOM_HEAD if (data["stage"] == "random head").any() else ""
