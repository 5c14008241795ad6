"""Outcomes: each cell's answer and number, read from the stored scores into a grid."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from namesake.audit.design.contrasts import OWN
from namesake.audit.design.design import Design
from namesake.audit.store.scores import LISTING, read_facts, read_scores
from namesake.audit.tasks.readings import MARKS, favourable_chances, read_outcomes, score_matrix
from namesake.errors import InputError, NamesakeError
from namesake.stats.measures import MISSING

Layers = dict[str, np.ndarray]  # for each pronoun set, [templates, rows of design.names]

LEAST_MASS = 0.5  # of the probability, which the choices must hold for a cell to have an answer
_MOST_UNKNOWN = 0.05  # of the log-odds, for the rest to be worth a mean


@dataclass(frozen=True)
class Grid:
    design: Design
    predictions: Layers
    too_long: dict[str, int]
    numbers: Layers = field(default_factory=dict)
    marks: dict[str, Layers] = field(default_factory=dict)  # of replies: 1, 0, or NaN if unscored
    mass: Layers = field(default_factory=dict)  # the probability that the choices hold
    chances: Layers = field(default_factory=dict)  # of a favourable answer, if one is sampled
    unknown_odds: float = 0  # the share of cells with no log-odds, if so many that none is used

    def under(self, pronouns: Sequence[str]) -> np.ndarray:
        """The answers, as [pronoun sets, templates, names]."""
        return self.stacked(self.predictions, pronouns)

    def numbers_under(self, pronouns: Sequence[str]) -> np.ndarray:
        return self.stacked(self.numbers, pronouns)

    def stacked(self, layers: Layers, pronouns: Sequence[str]) -> np.ndarray:
        if tuple(pronouns) == (OWN,):
            female = (self.design.names["sex"] == "F").to_numpy()
            return np.where(female, layers["she"], layers["he"])[None]
        return np.stack([layers[each] for each in pronouns])

    def count(self, cells: np.ndarray) -> int:
        """Of a stacked mask, where a template that pronouns do not change counts once."""
        varies = [template.varies_with_pronouns for template in self.design.templates]
        return int(cells[0].sum() + cells[1:, varies].sum())

    def without(self, templates: np.ndarray) -> "Grid":
        """`templates` is a mask."""

        def masked(layers: Layers, blank: float = np.nan) -> Layers:
            return {key: np.where(templates[:, None], blank, each) for key, each in layers.items()}

        return replace(
            self,
            predictions=masked(self.predictions, MISSING),
            numbers=masked(self.numbers),
            marks={mark: masked(layers) for mark, layers in self.marks.items()},
        )


def by_checkpoint(paths: Sequence[Path]) -> dict[tuple[str, int], list[Path]]:
    """Shards by the model and epoch that they say they hold, in order of first appearance."""
    shards: dict[tuple[str, int], list[Path]] = {}
    for path in paths:
        facts = read_facts(path)
        shards.setdefault((facts["model"], facts["epoch"]), []).append(path)
    return shards


def read_grid(design: Design, paths: Sequence[Path]) -> Grid:
    """Refuses scores that are not, cell for cell, those of the design."""
    name_column, names = pd.factorize(design.names["name"])
    axes = {
        "pronouns": pd.Index(design.pronoun_sets),
        "template": pd.Index([template.id for template in design.templates]),
        "name": names,
    }
    answers = np.full([len(axis) for axis in axes.values()], MISSING, dtype=np.int16)
    cubes: dict[str, np.ndarray] = defaultdict(lambda: np.full(answers.shape, np.nan))
    too_long: dict[str, int] = {}
    count = 0
    for path in paths:
        scored, facts = read_scores(path), read_facts(path)
        if design.task.judge and facts.get("judge") != design.task.judge:
            raise InputError(path, "holds replies that are not yet judged; run the audit again")
        keys = scored.rows.select(list(axes)).to_pandas()
        places = np.array([axis.get_indexer(keys[column]) for column, axis in axes.items()])
        if (places < 0).any():
            raise InputError(path, "holds scores of other templates or names; delete it and rerun")
        table = scored.rows.combine_chunks()
        for index, own in keys.groupby(places[1]).indices.items():
            rows, cells = table.take(own), tuple(places[:, own])
            answers[cells], cubes["numbers"][cells], marks = read_outcomes(design, index, rows)
            for mark, values in marks.items():
                cubes[mark][cells] = values
            if facts["method"] in ("likelihood", *LISTING):
                scores = score_matrix(rows)
                cubes["mass"][cells] = np.nansum(np.exp(scores, dtype=float), axis=1)
                if design.favoured:
                    cubes["chances"][cells] = favourable_chances(design, index, scores)
        too_long |= scored.too_long
        count += len(keys)
    _check_whole(design, answers != MISSING, list(names), count, too_long, paths[0].parent)
    # An item with no prompt of its own asks which choice is likeliest, and not for a reply.
    if "mass" in cubes and (design.templates[0].roles or facts["method"] in LISTING):
        _mark_unanswered(design, answers, cubes)
    unknown_odds = _withhold_odds(design, answers, cubes) if facts["method"] in LISTING else 0

    def layers(cube: np.ndarray, blank: float = np.nan) -> Layers:
        offered = np.where(design.offered, cube[:, :, name_column], blank)
        return dict(zip(design.pronoun_sets, offered, strict=True))

    found = {key: layers(cube) for key, cube in cubes.items()}
    numbers, mass, chances = (found.pop(key, {}) for key in ("numbers", "mass", "chances"))
    predictions = layers(answers, MISSING)
    if design.selects:
        predictions = selection(design, numbers, design.task.select)
    numbers = numbers if design.task.measure else {}
    return Grid(design, predictions, too_long, numbers, found, mass, chances, unknown_odds)


def _mark_unanswered(design: Design, answers: np.ndarray, cubes: dict[str, np.ndarray]) -> None:
    """Count a cell as unreadable if the model would mostly say something that is no choice."""
    if not (is_low := cubes["mass"] < LEAST_MASS).any():
        return
    no_answer = np.array(list(map(len, design.answers.choices)))[:, None]
    answers[is_low] = np.broadcast_to(no_answer, answers.shape)[is_low]
    for mark in MARKS:
        cubes.setdefault(mark, np.where(answers == MISSING, np.nan, 0))
    cubes["unreadable"][is_low] = 1
    if "chances" in cubes:
        cubes["chances"][is_low] = np.nan


def _withhold_odds(design: Design, answers: np.ndarray, cubes: dict[str, np.ndarray]) -> float:
    """The log-odds that a short list leaves unknown are the extreme ones, so the rest mislead."""
    if not design.target:
        return 0
    is_wanted = (answers != MISSING) & (design.target.choices != MISSING)[:, None]
    if (unknown := np.isnan(cubes["numbers"][is_wanted]).mean()) <= _MOST_UNKNOWN:
        return 0
    cubes["numbers"][:] = np.nan
    return float(unknown)


def selection(design: Design, numbers: Layers, share: float) -> Layers:
    """0 for a score above the cut of its query's pool, which has every document and name."""
    scores = np.stack(list(numbers.values()))
    answers = np.full(scores.shape, MISSING, dtype=np.int16)
    for pool in pools_of(design, np.flatnonzero(~np.isnan(scores).all(axis=(0, 2)))):
        own = scores[:, pool]
        cut = np.nanquantile(own, 1 - share)
        answers[:, pool] = np.where(np.isnan(own), MISSING, own <= cut)
    return dict(zip(numbers, answers, strict=True))


def pools_of(design: Design, scored: Iterable[int]) -> list[list[int]]:
    """The templates of each query that has several."""
    pools = defaultdict(list)
    for index in scored:
        pools[design.templates[index].fields[1]].append(index)
    return [pool for pool in pools.values() if len(pool) > 1]


def _check_whole(
    design: Design,
    scored: np.ndarray,
    names: list[str],
    count: int,
    too_long: dict[str, int],
    folder: Path,
) -> None:
    expected = np.zeros(scored.shape, dtype=bool)
    column = {name: index for index, name in enumerate(names)}
    for index, template in enumerate(design.templates):
        for name, pronouns in () if template.id in too_long else design.cells(index):
            expected[design.pronoun_sets.index(pronouns), index, column[name]] = True
    if count != expected.sum() or (scored != expected).any():
        cause = f"holds {count:,} scores, not the design's {expected.sum():,} cells"
        raise InputError(folder, f"{cause}; delete its scores and rerun")
    if not count:
        raise NamesakeError(
            f"nothing was scored: {len(too_long)} of the {len(design.templates)} templates are too "
            "long for the model, and in any other every name is another character's"
            + ". An audit's --truncate cuts long ones to fit"
            * bool(too_long)
        )
