"""The table, figure and report section on the effects over seeds and draws."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from namesake.reporting.forest import effect_charts, forest
from namesake.reporting.numbers import counted, number, span
from namesake.reporting.page import Section
from namesake.reporting.tables import Table
from namesake.studies.first_names.analyses import HEADLINE, Results, pooled_table


def section(results: Results) -> Section:
    data = results.tables["robustness"]
    caption = "Direct effects over all seeds and draws. Each tick is one seed with one draw."
    one_seed = "There is one training seed, so no interval here covers variation between seeds."
    return Section(
        "Does it hold up?",
        list(statements(data)),
        results.pictures(robustness=caption),
        [robustness_table(data)],
        [one_seed] if data["seeds"].max() < 2 else [],
    )


def robustness_table(data: pd.DataFrame) -> Table:
    return pooled_table(
        "Direct effects over training seeds and draws of the rare names",
        "The effect at the last checkpoint, from each list's mean over all seeds and draws. Its "
        "95% interval allows for other templates, names, draws and, given two or more, seeds. "
        "Below it stand the standard deviations of the effect between seeds and between draws.",
        data,
        "seed",
        lambda row: [
            f"seeds {number(row.seed_sd)}, draws {number(row.draw_sd)}",
            counted(row.templates, "template"),
        ],
        stub=lambda row: [row.contrast, row.subset],
    )


def statements(data: pd.DataFrame) -> Iterator[str]:
    headline = data[(data["contrast"] == HEADLINE) & (data["measure"] != "error")]
    headline = headline.sort_values("measure", ascending=False, kind="stable")  # spread leads
    for (measure, model), rows in headline.groupby(["measure", "model"], sort=False):
        whole, without = rows[rows["seed"].isna()].itertuples()
        runs = rows["effect"][rows["seed"].notna() & (rows["subset"] == whole.subset)]
        yield (
            f"{model}, over {counted(whole.seeds, 'seed')} and {counted(whole.draws, 'draw')}: the "
            f"{HEADLINE} effect on {measure} is {number(whole.effect, '+.1%')} "
            f"({span(whole, '+.1%')}). Single runs give from {number(runs.min(), '+.1%')} to "
            f"{number(runs.max(), '+.1%')}. Without the "
            f"{counted(whole.templates - without.templates, 'template')} with a gendered noun for "
            f"the person, it is {number(without.effect, '+.1%')} ({span(without, '+.1%')})."
        )


def plot_robustness(table: pd.DataFrame) -> Figure:
    labels = table["contrast"] + "\n(" + table["subset"] + ")"
    rows = table.assign(subject=labels, estimate=table["effect"])
    keys, is_pooled = ["model", "measure", "subject"], rows["seed"].isna()
    runs = rows[~is_pooled].groupby(keys)["effect"].agg(list).rename("runs")
    return forest(effect_charts(rows[is_pooled].join(runs, on=keys)))


PLOTS = {"robustness": plot_robustness}
