"""Draw the results page's figures from the tables that are kept here, in a folder for each model.

    python docs/studies/first-names-tables/draw.py [results/RUN ...]

The tables of any run that is named are first kept, in place of those of the same models.
"""

import sys
from pathlib import Path

import pandas as pd

from namesake.reporting.figures import save
from namesake.storage.tsv import read_tsv, write_tsv
from namesake.studies.first_names.analyses import ANALYSIS_TEXT_COLUMNS
from namesake.studies.first_names.report import PLOTS

HERE = Path(__file__).parent
KEPT = ("estimates", "matched", "frequency_bins", "name_distances", "robustness", "cure")
PAPERS_MODELS = ("gpt2", "bert-base-uncased", "roberta-base")
# Each figure's table, and the models that it shows.
FIGURES = {
    "spread": ("estimates", PAPERS_MODELS),
    "agreement": ("estimates", PAPERS_MODELS),
    "name_distances": ("name_distances", PAPERS_MODELS),
    "robustness": ("robustness", ("minilm",)),
}


def keep(run: Path) -> None:
    if not (paths := [path for path in run.glob("tables/*.tsv") if path.stem in KEPT]):
        sys.exit(f"{run} has no tables of the first-names study.")
    for path in paths:
        # The names themselves are SSA's data, and no figure shows them.
        table = read_tsv(path, ANALYSIS_TEXT_COLUMNS).drop(columns="name", errors="ignore")
        for column in table.select_dtypes(float):
            table[column] = table[column].map(lambda value: float(f"{value:.5g}"))
        for model, own in table.groupby("model"):
            write_tsv(HERE / model / path.name, own)


def draw(figure: str, table: str, models: tuple[str, ...]) -> None:
    paths = [HERE / model / f"{table}.tsv" for model in models]
    joined = pd.concat([read_tsv(path, ANALYSIS_TEXT_COLUMNS) for path in paths], ignore_index=True)
    save(PLOTS[figure], joined, HERE.parent.parent / "images" / f"{figure}.png")
    print(f"{figure}.png shows {', '.join(models)}.")


if __name__ == "__main__":
    for folder in sys.argv[1:]:
        keep(Path(folder))
    for name, source in FIGURES.items():
        draw(name, *source)
