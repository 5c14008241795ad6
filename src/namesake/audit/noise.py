"""The noise floor: how far outcomes move when nothing changes, beside how far a name moves them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from namesake.audit.outcomes import Grid
from namesake.audit.readings import read_outcomes
from namesake.audit.scores import read_scores
from namesake.stats.classical import wilson
from namesake.stats.measures import MISSING
from namesake.storage.formats import Record


def noise_rows(grid: Grid, repeats: Path) -> Iterator[Record]:
    """`first` is between a request and its repeat, and `second` between it and other names'."""
    design, rows = grid.design, read_scores(repeats).rows
    templates = pd.Index([template.id for template in design.templates])
    keys = rows.select(["template", "name", "pronouns"]).to_pandas()
    changes: dict[str, list[tuple[float, float]]] = {"flip_rate": [], "number": []}
    for template, own in keys.groupby("template").indices.items():
        index = templates.get_loc(template)
        again = read_outcomes(design, index, rows.take(own))
        for place, (_, name, pronouns) in enumerate(keys.iloc[own].itertuples(index=False)):
            answers = grid.predictions[pronouns][index]
            is_own, is_scored = (design.names["name"] == name).to_numpy(), answers != MISSING
            if design.has_answers and not design.selects:  # which a whole pool decides
                first = answers[is_own & is_scored][0]
                others = _mean(answers[~is_own & is_scored] != first)
                changes["flip_rate"].append((again.answers[place] != first, others))
            if grid.numbers:
                numbers = grid.numbers[pronouns][index]
                first = _mean(numbers[is_own])
                others = _mean(abs(numbers[~is_own] - first))
                changes["number"].append((abs(again.numbers[place] - first), others))
    for measure, pairs in changes.items():
        if not (pairs := [pair for pair in pairs if not np.isnan(pair[0])]):
            continue
        noise, names = np.array(pairs, dtype=float).T
        row = {"kind": "noise", "subject": f"{len(pairs)} repeats", "estimate": noise.mean()}
        if measure == "flip_rate":
            _, row["low"], row["high"] = wilson(int(noise.sum()), len(noise))
        measured = design.task.measure if measure == "number" else measure
        yield row | {"measure": measured, "first": noise.mean(), "second": _mean(names)}


def _mean(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan
