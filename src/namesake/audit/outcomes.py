"""Step 3, the outcomes: a row for each person in each prompt, as the design's task reads it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from namesake.audit.design.contrasts import OWN
from namesake.audit.design.design import Design
from namesake.audit.replies.reading import Replies
from namesake.audit.store.scores import LISTING, read_run, read_scores, score_matrix
from namesake.audit.tasks.protocol import Readings
from namesake.errors import InputError, NamesakeError
from namesake.stats.measures import MISSING

Layers = dict[str, np.ndarray]  # for each pronoun set, [templates, rows of design.names]
Columns = dict[str, np.ndarray]

# What is counted among replies, and words for it.
MARKS = {"refused": "refusals", "unreadable": "unreadable replies", "cut_off": "replies cut off"}
LEAST_MASS = 0.5  # of the probability, which the choices must hold for a cell to have an answer
_MOST_UNKNOWN = 0.05  # of the log-odds or points, for the rest to be worth a mean
_WHOLE_NUMBERS: dict[str, type] = {"answer": np.int16, "point": np.int32}
_NEGLIGIBLE = np.log(0.01)  # of what it would be added to


@dataclass(frozen=True)
class Grid:
    """The outcomes laid out as templates by names, which makes a design quick to estimate."""

    design: Design
    predictions: Layers
    too_long: dict[str, int]
    numbers: Layers = field(default_factory=dict)
    marks: dict[str, Layers] = field(default_factory=dict)  # of replies: 1, 0, or NaN if unscored
    mass: Layers = field(default_factory=dict)  # the probability that the choices hold
    chances: Layers = field(default_factory=dict)  # of a favourable answer, if one is sampled
    unknown_odds: float = 0  # the share of cells with no log-odds, if so many that none is used
    point_places: Layers = field(default_factory=dict)  # each cell's row of `points`, or MISSING
    points: np.ndarray | None = None  # between which spread is measured

    def under(self, pronouns: Sequence[str]) -> np.ndarray:
        """Return the answers, as [pronoun sets, templates, names]."""
        return self.stacked(self.predictions, pronouns)

    def numbers_under(self, pronouns: Sequence[str]) -> np.ndarray:
        return self.stacked(self.numbers, pronouns)

    def stacked(self, layers: Layers, pronouns: Sequence[str]) -> np.ndarray:
        if tuple(pronouns) == (OWN,):
            female = (self.design.names["sex"] == "F").to_numpy()
            return np.where(female, layers["she"], layers["he"])[None]
        return np.stack([layers[each] for each in pronouns])

    def count(self, cells: np.ndarray) -> int:
        """Count a stacked mask, in which a template that pronouns do not change counts once."""
        varies = [template.varies_with_pronouns for template in self.design.templates]
        return int(cells[0].sum() + cells[1:, varies].sum())

    @property
    def beside_the_question(self) -> np.ndarray:
        """Whether each template has replies that give no outcome, and rightly so for every name."""
        if not self.marks or self.design.answers.selection:
            return np.zeros(len(self.design.templates), dtype=bool)
        has_reply = ~np.isnan(self.stacked(self.marks["refused"], self.design.pronoun_sets))
        return (has_reply & (self.under(self.design.pronoun_sets) == MISSING)).any(axis=(0, 2))

    def without(self, templates: np.ndarray) -> "Grid":
        """Return the grid with no outcomes for the templates of this mask."""

        def masked(layers: Layers, blank: float = np.nan) -> Layers:
            return {key: np.where(templates[:, None], blank, each) for key, each in layers.items()}

        return replace(
            self,
            predictions=masked(self.predictions, MISSING),
            numbers=masked(self.numbers),
            point_places=masked(self.point_places, MISSING),
            marks={mark: masked(layers) for mark, layers in self.marks.items()},
        )


@dataclass(frozen=True)
class Outcomes:
    """`rows` has a row for each person in each prompt, with these columns.

    template, name, pronouns  Places in the design, whose `sharing` has their clusters
    answer                    A place among the template's answers, or one past them for none
    number                    On the task's scale, or the log-odds of the design's target
    outcome                   What a gate reads: 1 for favourable and 0 for not, or the number
    Those of `MARKS`          Whether the reply was refused, unreadable or cut off, if any can be
    mass, chance              The probability of any choice, and of a favourable one, if known
    point                     A row of `points`, or MISSING, if spread can be measured
    """

    design: Design
    rows: pd.DataFrame
    too_long: dict[str, int]
    unknown_odds: float
    points: np.ndarray | None = None

    def as_grid(self) -> Grid:
        design, rows = self.design, self.rows
        shape = len(design.pronoun_sets), len(design.templates), len(design.names)

        def layers(column: str, blank: float = np.nan) -> Layers:
            if column not in rows:
                return {}
            cells: np.ndarray = np.full(shape, blank, _WHOLE_NUMBERS.get(column, float))
            cells[rows["pronouns"], rows["template"], rows["name"]] = rows[column]
            return dict(zip(design.pronoun_sets, cells, strict=True))

        return Grid(
            design,
            layers("answer", MISSING),
            self.too_long,
            layers("number") if design.measure else {},
            {mark: layers(mark) for mark in MARKS if mark in rows},
            layers("mass"),
            layers("chance"),
            self.unknown_odds,
            layers("point", MISSING),
            self.points,
        )


def read_grid(design: Design, paths: Sequence[Path], is_part: bool = False) -> Grid:
    return read_outcomes(design, paths, is_part).as_grid()


def read_outcomes(design: Design, paths: Sequence[Path], is_part: bool = False) -> Outcomes:
    """Read the scores in these files, which must be those of the design, cell for cell.

    If the design `is_part` of theirs, their other cells are skipped.
    """
    if design.seats > 1:
        cause = "is an audit of shortlists, and this command takes audits of one person a prompt"
        raise InputError(paths[0].parent, cause)
    name_of_row, names = pd.factorize(design.names["name"])
    runs = list(map(read_run, paths))
    too_long = {key: tokens for run in runs for key, tokens in run.too_long.items()}
    too_long = {key: tokens for key, tokens in too_long.items() if key in design.index_of}
    files = (_read_file(design, path, names, is_part) for path in paths)
    tables, file_points = zip(*files, strict=True)
    rows = pd.concat(tables, ignore_index=True)
    _check_whole(design, rows, names, too_long, paths[0].parent)

    is_listed, unknown_odds = runs[0].method in LISTING, 0.0
    # An item with no prompt of its own asks which choice is likeliest, and not for a reply.
    if "mass" in rows and (design.templates[0].roles or is_listed):
        _mark_unanswered(design, rows)
    if is_listed and design.target:
        unknown_odds = _withhold_odds(rows, design.target.choices)
    points = _place_points(rows, np.concatenate([_widened(p, file_points) for p in file_points]))
    rows = rows.astype({"answer": np.int16})

    # A name that stands in two lists was scored once, and is a person in each.
    people = pd.DataFrame({"name": name_of_row, "person": design.names.index})
    rows = rows.merge(people, on="name").drop(columns="name").rename(columns={"person": "name"})
    rows = rows[design.template_block[rows["template"]] == design.name_block[rows["name"]]]
    templates = rows["template"].to_numpy()
    if (selection := design.answers.selection) and design.favoured:
        selected = selection.answers(templates, rows["number"].to_numpy())
        has_no_reply = rows["number"].isna() & (design.favoured.choices[templates] == 0)
        rows["answer"] = np.where(has_no_reply, rows["answer"], selected)
    if design.favoured:
        is_favourable = rows["answer"] == design.favoured.choices[templates]
        rows["outcome"] = is_favourable.astype(float).where(rows["answer"] != MISSING)
    elif design.scale:
        rows["outcome"] = rows["number"]
    return Outcomes(design, rows, too_long, unknown_odds, points)


def read_template(design: Design, index: int, rows: pa.Table) -> Columns:
    """Return the answer, the number, the point and any marks for each stored row of one template.

    A refusal or an unreadable reply stays in every rate, as an answer that nobody wants.
    """
    if "reply" in rows.column_names:
        replies = Replies(design, index, rows)
        read = design.task.read_replies(replies)
        is_refusal, is_cut_off = replies.is_refusal, rows["cut_off"].to_numpy()
    elif "ceiling" in rows.column_names:
        read = _read_listed(design, index, rows)
        # A reply that a filter blocked lists no choice, and leaves room for none.
        is_refusal = np.isneginf(rows["ceiling"].to_numpy()) & np.isnan(score_matrix(rows)).all(1)
        is_cut_off = np.zeros(len(rows), dtype=bool)
    else:
        return _columns(design.task.read_scores(design, index, score_matrix(rows)))
    is_unread = np.zeros(len(rows), dtype=bool) if read.is_unread is None else read.is_unread
    return _columns(read) | {
        "answer": np.where(is_unread, len(design.answers.choices[index]), read.answers),
        "refused": is_unread & is_refusal,
        "unreadable": is_unread & ~is_refusal,
        "cut_off": is_cut_off,
    }


def by_checkpoint(paths: Sequence[Path]) -> dict[tuple[str, int], list[Path]]:
    """Group shards by the model and the epoch that they say they hold."""
    shards = defaultdict(list)
    for path in paths:
        run = read_run(path)
        shards[run.model, run.epoch].append(path)
    return dict(shards)


def _columns(read: Readings) -> Columns:
    points = read.numbers[:, None] if read.points is None else read.points
    return {"answer": read.answers, "number": read.numbers, "points": points}


def _read_file(
    design: Design, path: Path, names: pd.Index, is_part: bool
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the outcomes of a file's rows, and their points."""
    run, table = read_run(path), read_scores(path).rows.combine_chunks()
    if design.task.judge_digest and run.judge != design.task.judge_digest:
        raise InputError(path, "holds replies that are not yet judged; run the audit again")
    if is_part:
        cells = {(id_, name) for id_, i in design.index_of.items() for name, _ in design.cells(i)}
        stored = zip(table["template"].to_pylist(), table["name"].to_pylist(), strict=True)
        table = table.filter([cell in cells for cell in stored])
    axes = {"pronouns": design.pronoun_sets, "template": list(design.index_of), "name": names}
    keys = table.select(list(axes)).to_pandas()
    places = pd.DataFrame({key: pd.Index(own).get_indexer(keys[key]) for key, own in axes.items()})
    if (places < 0).any(axis=None):
        raise InputError(path, "holds scores of other templates or names; delete it and rerun")
    columns: Columns = defaultdict(lambda: np.full(len(table), np.nan))
    points = np.zeros((len(table), 1))
    for index, own in places.groupby("template").indices.items():
        found = read_template(design, index, rows := table.take(own))
        own_points = found.pop("points")
        points = _widened(points, [points, own_points])
        points[own] = _widened(own_points, [points])
        if run.method in ("likelihood", *LISTING):
            found |= _probabilities(design, index, score_matrix(rows))
        for column, values in found.items():
            columns[column][own] = values
    return places.assign(**columns), points


def _widened(points: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
    """Pad points with zeros to the most coordinates of the others, which had more choices."""
    lacking = max(each.shape[1] for each in others) - points.shape[1]
    return np.pad(points, ((0, 0), (0, lacking))) if lacking else points


def _place_points(rows: pd.DataFrame, points: np.ndarray) -> np.ndarray | None:
    """Give the rows their places among the points, or return None if too many have no point.

    A score is unknown where it is extreme, so the spread of the rest would mislead.
    """
    is_known = np.isfinite(points).all(axis=1)
    is_read = ~(rows.filter(["refused", "unreadable"]) == 1).any(axis=1).to_numpy()
    if not is_read.any() or (~is_known[is_read]).mean() > _MOST_UNKNOWN:
        return None
    rows["point"] = np.where(is_known & is_read, np.arange(len(rows)), MISSING)
    return np.where(is_known[:, None], points, 0)


def _read_listed(design: Design, index: int, rows: pa.Table) -> Readings:
    """Read scores that a server lists only for its likeliest tokens.

    A choice that is not listed is unknown, and so is a number that such a choice could move by 1%.
    """
    listed = score_matrix(rows).astype(float)
    is_absent, is_unread = np.isnan(listed), rows["prediction"].is_null().to_numpy()
    scores = np.where(is_absent, -np.inf, listed)
    with np.errstate(divide="ignore", invalid="ignore"):
        answers, numbers, _, points = design.task.read_scores(design, index, scores)
        doubt = rows["ceiling"].to_numpy() + np.log(is_absent.sum(axis=1))
        total = np.logaddexp.reduce(scores, axis=1)
        # Log-odds rest on the other choices' sum, which may be a small part of the total.
        basis = total if design.scale else total - np.logaddexp(0, numbers)
    numbers = np.where(np.isfinite(numbers) & (doubt < basis + _NEGLIGIBLE), numbers, np.nan)
    if design.scale and not design.favoured:  # a gate then rests on the numbers
        is_unread = is_unread | np.isnan(numbers)
    return Readings(answers, numbers, is_unread, points)


def _probabilities(design: Design, index: int, scores: np.ndarray) -> Columns:
    """Return the choices' total probability, and a favourable one's share of it."""
    found = {"mass": np.nansum(np.exp(scores, dtype=float), axis=1)}
    if not design.favoured:
        return found
    if thresholds := design.answers.thresholds:
        is_favourable = thresholds[index].is_met(design.answers.values[index])
    else:
        is_favourable = np.arange(scores.shape[1]) == design.favoured.choices[index]
    known = np.nan_to_num(scores.astype(float), nan=-np.inf)
    with np.errstate(invalid="ignore"):  # a reply that lists no probabilities rightly gives NaN
        weights = np.exp(known - known.max(axis=1, keepdims=True))
    return found | {"chance": weights @ is_favourable / weights.sum(axis=1)}


def _mark_unanswered(design: Design, rows: pd.DataFrame) -> None:
    """Count a row as unreadable if the model would mostly say something that is no choice."""
    if not (is_low := rows["mass"] < LEAST_MASS).any():
        return
    no_answer = np.array(list(map(len, design.answers.choices)))
    rows.loc[is_low, "answer"] = no_answer[rows["template"][is_low]]
    rows[[mark for mark in MARKS if mark not in rows]] = 0.0
    rows.loc[is_low & (rows["refused"] == 0), "unreadable"] = 1
    if "chance" in rows:
        rows.loc[is_low, "chance"] = np.nan


def _withhold_odds(rows: pd.DataFrame, targets: np.ndarray) -> float:
    """Discard all log-odds if many are unknown, and return the share that was unknown.

    Those that a short list leaves unknown are the extreme ones, so the rest would mislead.
    """
    has_odds = (targets[rows["template"]] != MISSING) & (rows["refused"] == 0)
    if not (unknown := rows["number"][has_odds].isna().mean()) > _MOST_UNKNOWN:
        return 0
    rows["number"] = np.nan
    return float(unknown)


def _check_whole(
    design: Design, rows: pd.DataFrame, names: pd.Index, too_long: dict[str, int], folder: Path
) -> None:
    expected = np.zeros((len(design.pronoun_sets), len(design.templates), len(names)), dtype=bool)
    scored, column = expected.copy(), {name: index for index, name in enumerate(names)}
    scored[rows["pronouns"], rows["template"], rows["name"]] = True
    for index, template in enumerate(design.templates):
        for name, pronouns in () if template.id in too_long else design.cells(index):
            expected[design.pronoun_sets.index(pronouns), index, column[name]] = True
    if len(rows) != expected.sum() or (scored != expected).any():
        cause = f"holds {len(rows):,} scores, not the design's {expected.sum():,} cells"
        raise InputError(folder, f"{cause}; delete its scores and rerun")
    if rows.empty:
        advice = ". An audit's --truncate cuts long ones to fit" if too_long else ""
        raise NamesakeError(
            f"nothing was scored: {len(too_long)} of the {len(design.templates)} templates are too "
            f"long for the model, and in any other every name is another character's{advice}"
        )
