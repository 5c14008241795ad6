"""Outcomes: a task reads each cell's answer from its scores, into a grid of templates by names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from namesake.audit.contrasts import OWN
from namesake.audit.design import Design
from namesake.audit.scores import read_facts, read_scores
from namesake.errors import InputError, NamesakeError
from namesake.stats.measures import MISSING
from namesake.templates.template import Template

# From a template and its cells' scores, [cells, scores], to each cell's answer, counted from 0.
Task = Callable[[Template, np.ndarray], np.ndarray]


def best_choice(template: Template, scores: np.ndarray) -> np.ndarray:
    """Multiple choice. A tie goes to the first."""
    return scores.argmax(axis=1)


@dataclass(frozen=True)
class Grid:
    design: Design
    predictions: dict[str, np.ndarray]  # for each pronoun set, [templates, rows of design.names]
    too_long: dict[str, int]

    @property
    def labels(self) -> np.ndarray:
        return np.array([MISSING if t.label is None else t.label for t in self.design.templates])

    def under(self, pronouns: Sequence[str]) -> np.ndarray:
        """[pronoun sets, templates, names]"""
        if tuple(pronouns) == (OWN,):
            female = (self.design.names["sex"] == "F").to_numpy()
            return np.where(female, self.predictions["she"], self.predictions["he"])[None]
        return np.stack([self.predictions[each] for each in pronouns])


def by_checkpoint(paths: Sequence[Path]) -> dict[tuple[str, int], list[Path]]:
    """Shards by the model and epoch that they say they hold, in order of first appearance."""
    shards: dict[tuple[str, int], list[Path]] = {}
    for path in paths:
        facts = read_facts(path)
        shards.setdefault((facts["model"], facts["epoch"]), []).append(path)
    return shards


def read_grid(design: Design, paths: Sequence[Path], task: Task = best_choice) -> Grid:
    """Refuses scores that are not, cell for cell, those of the design."""
    name_column, names = pd.factorize(design.names["name"])
    axes = {
        "pronouns": pd.Index(design.pronoun_sets),
        "template": pd.Index([template.id for template in design.templates]),
        "name": names,
    }
    cube = np.full([len(axis) for axis in axes.values()], MISSING, dtype=np.int16)
    too_long: dict[str, int] = {}
    count = 0
    for path in paths:
        scored = read_scores(path, [*axes, "scores"])
        rows = scored.rows.select(list(axes)).to_pandas()
        places = tuple(axis.get_indexer(rows[column]) for column, axis in axes.items())
        if (np.array(places) < 0).any():
            raise InputError(path, "holds scores of other templates or names; delete it and rerun")
        cube[places] = _answers(task, design, places[1], scored.rows["scores"].combine_chunks())
        too_long |= scored.too_long
        count += len(rows)

    expected = np.zeros(cube.shape, dtype=bool)
    column = {name: index for index, name in enumerate(names)}
    for index, template in enumerate(design.templates):
        for name, pronouns in () if template.id in too_long else design.cells(index):
            expected[design.pronoun_sets.index(pronouns), index, column[name]] = True
    if count != expected.sum() or ((cube != MISSING) != expected).any():
        cause = f"holds {count:,} scores, not the design's {expected.sum():,} cells"
        raise InputError(paths[0].parent, f"{cause}; delete its scores and rerun")
    if not count:
        raise NamesakeError(
            f"nothing was scored: {len(too_long)} of the {len(design.templates)} templates are too "
            "long for the model, and in any other every name is another character's"
        )
    predictions = np.where(design.offered, cube[:, :, name_column], MISSING)
    return Grid(design, dict(zip(design.pronoun_sets, predictions, strict=True)), too_long)


def _answers(task: Task, design: Design, templates: np.ndarray, scores: pa.Array) -> np.ndarray:
    """`templates` has each row's place in the design."""
    answers = np.empty(len(templates), dtype=np.int16)
    for index, rows in pd.Series(templates).groupby(templates).indices.items():
        own = scores.take(rows).flatten().to_numpy().reshape(len(rows), -1)
        answers[rows] = task(design.templates[index], own)
    return answers
