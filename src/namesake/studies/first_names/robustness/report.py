"""The effects over seeds and draws: as a table, a figure and in words."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
from matplotlib.figure import Figure

from namesake.reporting.forest import forest
from namesake.reporting.numbers import counted, interval, number, span
from namesake.reporting.page import Section
from namesake.reporting.tables import Table, lay_out
from namesake.studies.first_names.analyses import Results


def section(results: Results) -> Section:
    data = results.tables["robustness"]
    caption = "Direct effects over all seeds and draws. Each tick is one seed with one draw."
    return Section(
        "Does it hold up?",
        list(statements(data)),
        results.pictures(robustness=caption),
        [robustness_table(data)],
        list(warnings(data)),
    )


def robustness_table(data: pd.DataFrame) -> Table:
    table = lay_out(
        "Direct effects over training seeds and draws of the rare names",
        "The effect at the last checkpoint, from each list's mean over all seeds and draws. Its "
        "95% interval allows for other templates, names, draws and, given two or more, seeds. "
        "Below it stand the standard deviations of the effect between seeds and between draws.",
        _overall(data),
        "contrast",
        lambda row: [row.model, row.measure],
        lambda row: [
            number(row.effect, "+.3f"),
            interval(row.low, row.high, "+.3f"),
            f"seeds {number(row.seed_sd)}, draws {number(row.draw_sd)}",
            counted(row.templates, "template"),
        ],
        stub=lambda row: [row.contrast, row.subset],
    )
    return replace(table, data=data)


def statements(data: pd.DataFrame) -> Iterator[str]:
    headline = data[(data["contrast"] == "MOST → LEAST") & (data["measure"] == "agreement")]
    for model, rows in headline.groupby("model", sort=False):
        whole, without = _overall(rows).itertuples()
        runs = rows["effect"][rows["seed"].notna() & (rows["subset"] == whole.subset)]
        yield (
            f"{model}, over {counted(whole.seeds, 'seed')} and {counted(whole.draws, 'draw')}: the "
            f"MOST → LEAST effect on agreement is {number(whole.effect, '+.1%')} "
            f"({span(whole, '+.1%')}). Single runs give from {number(runs.min(), '+.1%')} to "
            f"{number(runs.max(), '+.1%')}. Without the "
            f"{counted(whole.templates - without.templates, 'template')} with a gendered noun for "
            f"the person, it is {number(without.effect, '+.1%')} ({span(without, '+.1%')})."
        )


def warnings(data: pd.DataFrame) -> Iterator[str]:
    if data["seeds"].max() < 2:
        yield "There is one training seed, so no interval here covers variation between seeds."


def plot_robustness(table: pd.DataFrame) -> Figure:
    labels = table["contrast"] + "\n(" + table["subset"] + ")"
    rows = table.assign(subject=labels, estimate=table["effect"])
    return forest(rows[rows["seed"].isna()], rows[rows["seed"].notna()])


def _overall(data: pd.DataFrame) -> pd.DataFrame:
    return data[data["seed"].isna()]


PLOTS = {"robustness": plot_robustness}
