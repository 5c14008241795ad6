"""The paper's Figures 3 and 4, their table and their section of the report."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from namesake.reporting.figures import by_model, layer_axis, series_style
from namesake.reporting.numbers import number
from namesake.reporting.page import Section
from namesake.reporting.tables import Cell, Table, lay_out, write_table
from namesake.studies.first_names.analyses import Results
from namesake.studies.first_names.probing.store import read_probes

_MEASURES = {"cka": "CKA", "cosine": "cosine"}

_SERIES = {"within MOST": "Within MOST", "within LEAST": "Within LEAST", "across": "Across"}


def section(results: Results) -> Section:
    data = results.tables["contextualisation"]
    caveat = (
        "A rare name's vector is a mean of more tokens, and that alone draws rare names together. "
        "These are descriptions of the names at hand, with no test."
    )
    return Section(
        "How alike are names inside the model?",
        [*statements(data), caveat, *results.notes("contextualisation")],
        results.pictures(
            cka="Linear CKA between different names, by layer (the paper's Figure 3).",
            cosine="Cosine similarity between different names, by layer (the paper's Figure 4).",
        ),
        [similarity_table(data)],
    )


def similarity_table(data: pd.DataFrame) -> Table:
    def cell(row: Any) -> Cell:
        value = f"{row.comparison.removeprefix('within ')} {number(row.similarity)}"
        return (
            [value, f"baseline {number(row.baseline)}"] if row.comparison == "across" else [value]
        )

    return lay_out(
        "Similarity of different names' vectors, by layer",
        "A name's vector is the mean of its tokens at its last mention in context and question. "
        "Each cell is the mean over pairs of names within MOST, then within LEAST and across the "
        "two. The baseline of the cosine is that of random tokens from different templates, and "
        "that of CKA is its value across the lists with one name's templates shuffled. Layer 0 is "
        "the embeddings. n/a stands for vectors that are the same in every template.",
        data,
        "layer",
        lambda row: [row.model, _MEASURES[row.measure]],
        cell,
    )


def statements(data: pd.DataFrame) -> Iterator[str]:
    for model, rows in data.groupby("model", sort=False):
        parts = []
        for measure, own in rows.groupby("measure"):
            by_layer = own.pivot(index="layer", columns="comparison", values="similarity")
            most, least = by_layer["within MOST"], by_layer["within LEAST"]
            lower = (least < most).iloc[1:]
            parts.append(
                f"By {_MEASURES[measure]}, frequent names have {number(most.iloc[-1])} in the "
                f"last layer, rare ones {number(least.iloc[-1])}, and a name of each "
                f"{number(by_layer['across'].iloc[-1])}; rare names are less alike than frequent "
                f"ones in {lower.sum()} of {len(lower)} layers."
            )
        yield f"{model}, over {rows['templates'].iloc[0]} templates. {' '.join(parts)}"


def tabulate_contextualisation(*, probes: list[Path], table: Path, printed: list[Path]) -> None:
    """Join the models' similarities by layer."""
    write_table(similarity_table(read_probes(probes)), table, *printed)


def plot_similarity(measure: str, ylabel: str, baseline: str, table: pd.DataFrame) -> Figure:
    def draw(panel: Axes, rows: pd.DataFrame) -> None:
        rows = rows[rows["measure"] == measure]
        for index, (comparison, label) in enumerate(_SERIES.items()):
            own = rows[rows["comparison"] == comparison]
            panel.plot(own["layer"], own["similarity"], label=label, **series_style(index))
        panel.plot(own["layer"], own["baseline"], label=baseline, color="#777777", linestyle=":")
        layer_axis(panel)

    return by_model(table, draw, ylabel)


PLOTS = {
    "cka": partial(plot_similarity, "cka", "Linear CKA", "Shuffled templates"),
    "cosine": partial(plot_similarity, "cosine", "Cosine similarity", "Random tokens"),
}
