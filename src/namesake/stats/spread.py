"""Spread: the mean distance between two names' scores, which is agreement before the argmax."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import helmert

from namesake.stats.measures import MISSING, Roster, Side

_MOST_PAIRS = 2**16  # at a time, so that they fit a processor's cache


def as_points(scores: np.ndarray) -> np.ndarray:
    """Turn scores, as [people, choices], into points that do not move if all scores rise alike.

    The distance between two points is the root mean square, over pairs of choices, of the change
    in their log-odds. With two choices, that is the size of the change.

    >>> np.diff(as_points(np.array([[1.0, 0.0], [7.0, 4.0]])), axis=0).round(9)
    array([[2.]])
    """
    choices = scores.shape[1]
    with np.errstate(invalid="ignore"):  # a choice with no probability rightly gives no point
        return scores.astype(float) @ helmert(choices).T * np.sqrt(2 / max(choices - 1, 1))


@dataclass(frozen=True, eq=False)
class Spread:
    """The mean distance between the points of two different names in one template."""

    places: np.ndarray  # [pronoun sets, templates, names]: a row of `points`, or MISSING
    points: np.ndarray  # [cells, coordinates]

    def side(self, roster: Roster) -> Side:
        weights = roster.per_name[:, :, None] * roster.per_name[:, None, :]
        strata = np.arange(len(roster.kinds))
        weights[:, strata, strata] = roster.per_pair
        seen = roster.cut(self.places) != MISSING
        return roster.side_of_pairs(self.distances(roster, weights), seen, reach=0)

    def distances(self, roster: Roster, weights: np.ndarray) -> np.ndarray:
        """Return each cell's weighted sum of distances to the list's other cells in its template.

        `weights` is [blocks, strata, strata].
        """
        places = roster.cut(self.places)
        sums = np.zeros(places.shape)
        for block, own in enumerate(weights):
            names = np.flatnonzero(roster.name_blocks == block)
            cells = np.ix_(np.arange(len(places)), roster.template_blocks == block, names)
            if (found := places[cells]).size:
                rows, strata = found.reshape(-1, len(names)), roster.strata[names]
                partners = (rows != MISSING)[..., None] * own[strata]
                points = self.points[rows] - self.points[rows.max(axis=1, keepdims=True)]
                by_stratum = _weighted_distances(points, partners)
                sums[cells] = by_stratum[:, range(len(names)), strata].reshape(found.shape)
        return sums * (places != MISSING)


def _weighted_distances(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return each template's matrix of distances times its weights, a few rows at a time.

    `points` is [templates, names, coordinates], and `weights` is [templates, names, strata].
    It computes in float32, which is several times faster, so the points should lie near zero.
    """
    templates, names, _ = points.shape
    points = np.ascontiguousarray(points.transpose(2, 0, 1), np.float32)
    weights = weights.astype(np.float32)
    found = np.empty(weights.shape)
    height, depth = max(_MOST_PAIRS // names, 1), max(_MOST_PAIRS // names**2, 1)
    for start in range(0, templates, depth):
        some = slice(start, start + depth)
        for top in range(0, names, height):
            rows = slice(top, top + height)
            squares = sum((axis[some, rows, None] - axis[some, None, :]) ** 2 for axis in points)
            found[some, rows] = np.sqrt(squares) @ weights[some]
    return found
