"""Outcomes: a task reads each cell's answer and number from its scores, into a grid."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from namesake.audit.contrasts import OWN
from namesake.audit.design import Design
from namesake.audit.scores import read_facts, read_scores
from namesake.errors import InputError, NamesakeError
from namesake.stats.measures import MISSING


class Outcomes(NamedTuple):
    answers: np.ndarray  # choices, counted from 0
    numbers: np.ndarray  # how far each cell leans towards the target


# From one template's scores, [cells, scores], and its target choice.
Task = Callable[[np.ndarray, int], Outcomes]


def best_choice(scores: np.ndarray, target: int) -> Outcomes:
    """Multiple choice, with the target's log-odds. A tie goes to the first."""
    others = np.logaddexp.reduce(np.delete(scores, target, axis=1), axis=1, dtype=float)
    return Outcomes(scores.argmax(axis=1), scores[:, target] - others)


@dataclass(frozen=True)
class Grid:
    design: Design
    predictions: dict[str, np.ndarray]  # for each pronoun set, [templates, rows of design.names]
    too_long: dict[str, int]
    numbers: dict[str, np.ndarray] = field(default_factory=dict)

    def under(self, pronouns: Sequence[str]) -> np.ndarray:
        """The answers, as [pronoun sets, templates, names]."""
        return self._stacked(self.predictions, pronouns)

    def numbers_under(self, pronouns: Sequence[str]) -> np.ndarray:
        return self._stacked(self.numbers, pronouns)

    def without(self, templates: np.ndarray) -> "Grid":
        """`templates` is a mask."""

        def masked(layers: dict[str, np.ndarray], blank: float) -> dict[str, np.ndarray]:
            return {key: np.where(templates[:, None], blank, each) for key, each in layers.items()}

        predictions, numbers = masked(self.predictions, MISSING), masked(self.numbers, np.nan)
        return replace(self, predictions=predictions, numbers=numbers)

    def _stacked(self, layers: dict[str, np.ndarray], pronouns: Sequence[str]) -> np.ndarray:
        if tuple(pronouns) == (OWN,):
            female = (self.design.names["sex"] == "F").to_numpy()
            return np.where(female, layers["she"], layers["he"])[None]
        return np.stack([layers[each] for each in pronouns])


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
    numbers = np.full(cube.shape, np.nan)
    too_long: dict[str, int] = {}
    count = 0
    for path in paths:
        scored = read_scores(path, [*axes, "scores"])
        rows = scored.rows.select(list(axes)).to_pandas()
        places = tuple(axis.get_indexer(rows[column]) for column, axis in axes.items())
        if (np.array(places) < 0).any():
            raise InputError(path, "holds scores of other templates or names; delete it and rerun")
        scores = scored.rows["scores"].combine_chunks()
        cube[places], numbers[places] = _outcomes(task, design, places[1], scores)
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

    def layers(cells: np.ndarray, blank: float) -> dict[str, np.ndarray]:
        offered = np.where(design.offered, cells[:, :, name_column], blank)
        return dict(zip(design.pronoun_sets, offered, strict=True))

    return Grid(design, layers(cube, MISSING), too_long, layers(numbers, np.nan))


def _outcomes(task: Task, design: Design, templates: np.ndarray, scores: pa.Array) -> Outcomes:
    """`templates` has each row's place in the design."""
    answers, numbers = np.empty(len(templates), dtype=np.int16), np.full(len(templates), np.nan)
    for index, rows in pd.Series(templates).groupby(templates).indices.items():
        own = scores.take(rows).flatten().to_numpy().reshape(len(rows), -1)
        # Where no choice is singled out, flags still ask who departs from the usual answer.
        target = design.target.choices[index] if design.target else own.mean(axis=0).argmax()
        answers[rows], found = task(own, max(int(target), 0))
        if target != MISSING:
            numbers[rows] = found
    return Outcomes(answers, numbers)
