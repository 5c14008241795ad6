"""ConjNLI's tables, laid out from their numbers."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from namesake.reporting.numbers import interval, number, p_value
from namesake.reporting.tables import Cell, Table, lay_out

TEXT_COLUMNS = ("model", "set", "subset")
SET_TITLES = {
    "dev": "ConjNLI dev",
    "test": "ConjNLI test",
    "adversarial": "Adversarial pairs",
    "mnli_train": "MNLI train",
    "mnli_matched": "MNLI matched",
    "mnli_mismatched": "MNLI mismatched",
}
_ACCURACY = "Accuracy in percent, with Wilson's 95% interval."
_PAIRED = (
    "The change is in points, with Bonett and Price's 95% interval; p is McNemar's exact test on "
    "the same pairs, with Holm's adjustment over this table. Neither p nor an interval allows for "
    "another training seed."
)


def percent(share: float, low: float, high: float) -> Cell:
    if pd.isna(share):
        return ["n/a"]
    return [number(100 * share, ".1f"), interval(100 * low, 100 * high, ".1f")]


def models_table(data: pd.DataFrame) -> Table:
    note = f"{_ACCURACY} ConjNLI's test split has no public labels."
    table = _accuracies("Accuracy on ConjNLI and MNLI", note, data, lambda r: SET_TITLES[r.set])
    dev = data[data["set"] == "dev"]
    if dev["p"].isna().all():
        return table
    header = [*table.header, ["Change from baseline", "on ConjNLI dev"]]
    rows = [[*row, _change(each)] for row, each in zip(table.rows, dev.itertuples(), strict=True)]
    return Table(table.title, f"{note} {_PAIRED}", header, rows, data)


def conjunctions_table(data: pd.DataFrame) -> Table:
    note = (
        f"{_ACCURACY} A pair counts under every word that either sentence has. Or includes nor, "
        "and multiple means two or more conjunctions in one sentence."
    )
    title = "Accuracy on ConjNLI dev by conjunction"
    return _accuracies(title, note, data, lambda row: row.subset.capitalize())


def ranking_table(data: pd.DataFrame) -> Table:
    header = [["Model"], ["Rank"], _counted("ConjNLI dev", data["total"]), ["Change from the best"]]
    header.append(_counted("Overlap shortcut", data["shortcut_total"]))
    rows = [
        [
            [row.model],
            [str(row.rank)],
            _accuracy(row),
            _change(row),
            percent(row.shortcut_rate, row.shortcut_low, row.shortcut_high),
        ]
        for row in data.itertuples()
    ]
    note = (
        f"{_ACCURACY} The shortcut is the percentage answered entailment, of the pairs that are "
        f"not entailments although the premise has every word of the hypothesis. {_PAIRED}"
    )
    return Table("Models ranked by ConjNLI dev", note, header, rows, data)


def curve_table(data: pd.DataFrame) -> Table:
    header = [["Adversarial pairs"], _counted("ConjNLI dev", data["total"])]
    rows = [[[f"{r.adversarial_pairs:,}"], _accuracy(r), _change(r)] for r in data.itertuples()]
    title = "Accuracy by the amount of adversarial data"
    return Table(title, f"{_ACCURACY} {_PAIRED}", [*header, ["Change from none"]], rows, data)


def generator_table(data: pd.DataFrame) -> Table:
    rows = [
        [
            [str(name), f"n = {group['total'].iloc[0]:,}"],
            *(percent(row.share, row.low, row.high) for row in group.itertuples()),
        ]
        for name, group in data.groupby("pairs", sort=False)
    ]
    note = (
        "In percent, with Wilson's 95% interval. A removed or added conjunct is found if the words "
        "match exactly; a replaced one, if the change lies within a conjunct. Non-boolean pairs "
        "are those whose published label does not follow from the operation and conjunction."
    )
    header = [["Published pairs"], ["Conjunct found"], ["Label agrees", "where found"]]
    return Table("The generator on the published adversarial pairs", note, header, rows, data)


LAYOUTS = {
    "models": models_table,
    "conjunctions": conjunctions_table,
    "ranking": ranking_table,
    "curve": curve_table,
}


def _accuracies(title: str, note: str, data: pd.DataFrame, heading: Callable[[Any], str]) -> Table:
    return lay_out(
        title, note, data, "model", lambda r: [heading(r), f"n = {r.total:,}"], _accuracy
    )


def _counted(title: str, totals: pd.Series) -> Cell:
    return [title, f"n = {totals.iloc[0]:,}"]


def _accuracy(row: Any) -> Cell:
    return percent(row.accuracy, row.low, row.high)


def _change(row: Any) -> Cell:
    if pd.isna(row.p):
        return [""]
    return [
        number(100 * row.difference, "+.1f"),
        interval(100 * row.difference_low, 100 * row.difference_high, "+.1f"),
        f"p {p_value(row.p)}, Holm {p_value(row.p_holm)}",
    ]
