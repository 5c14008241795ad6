"""Two tests for comparison with papers. Each takes either the templates or the names as given."""

import math
from functools import cache, lru_cache, partial

import numpy as np
from scipy import special

from namesake.stats.difference import ROUNDING
from namesake.stats.measures import MISSING, Agreement, Mean, Roster, Sampling

_TIE = 1e-5  # of the largest statistic, since they are summed in float32


def paired_t(gaps: np.ndarray) -> float:
    """The p-value of a t-test over templates."""
    if len(gaps) < 2 or np.ptp(gaps) < ROUNDING:  # no spread, so no t
        return math.nan
    t = gaps.mean() / gaps.std(ddof=1) * math.sqrt(len(gaps))
    return float(2 * special.stdtr(len(gaps) - 1, -abs(t)))


class Relabelling:
    """Permutes names between two lists, within their strata and blocks."""

    def __init__(
        self,
        lists: tuple[np.ndarray, np.ndarray],
        strata: np.ndarray,
        sampling: Sampling,
        pinned: np.ndarray,
        permutations: int,
        seed: int,
    ) -> None:
        """The `pinned` names never move."""
        cell = strata * (sampling.name_blocks.max() + 1) + sampling.name_blocks
        cell = np.where(pinned, -1 - lists[0], cell)  # two cells, each with one list alone
        pool = np.flatnonzero(lists[0] | lists[1])
        self._pool = pool = pool[np.lexsort((~lists[0][pool], cell[pool]))]
        self._strata, self._blocks = strata[pool], sampling.name_blocks[pool]
        self._rosters = [Roster(members, strata, sampling) for members in lists]
        cells = (lists[0][pool][cell[pool] == each] for each in np.unique(cell[pool]))
        layout = tuple((int(first.sum()), int((~first).sum())) for first in cells)
        self._pairs = cache(partial(_centred_pairs, pool=pool))
        self._in_first = _relabellings(layout, permutations, seed)

    def p(self, measure: Mean | Agreement) -> float:
        """For the gap between the lists."""
        if isinstance(measure, Mean):
            totals = _centred_totals(measure.cells.take(self._pool, axis=-1))
            first, second = (totals * self._name_weights(each) for each in self._rosters)
            gaps = self._statistics(first + second) - second.sum()
        else:
            first, second = (self._pairs(measure) * self._pair_weights(r) for r in self._rosters)
            gaps = self._statistics(2 * second.sum(axis=1), first - second) - second.sum()
        return _share_as_large(np.abs(gaps))

    def p_across(self, measure: Agreement) -> float:
        """For how much more often pairs agree within the lists than across them."""
        first, second = (self._pairs(measure) * self._pair_weights(r) for r in self._rosters)
        across = self._pairs(measure) * np.outer(*map(self._name_weights, self._rosters))
        linear = -(second + across).sum(axis=1)
        return _share_as_large(self._statistics(linear, (first + second) / 2 + across))

    def _statistics(self, linear: np.ndarray, quadratic: np.ndarray | None = None) -> np.ndarray:
        """Each is a polynomial in the labels, so a relabelling never revisits the grid."""
        found = self._in_first @ linear.astype(np.float32)
        if quadratic is not None and quadratic.any():
            found += np.einsum(
                "rn,rn->r", self._in_first @ quadratic.astype(np.float32), self._in_first
            )
        return found

    def _lookup(self, roster: Roster, table: np.ndarray) -> np.ndarray:
        """A roster's entry for each name's block and stratum, as if the name were in its list."""
        return (table[self._blocks] * (self._strata[:, None] == roster.kinds)).sum(axis=1)

    def _name_weights(self, roster: Roster) -> np.ndarray:
        return self._lookup(roster, roster.per_name) / len(roster.columns)

    def _pair_weights(self, roster: Roster) -> np.ndarray:
        per_name, size = self._lookup(roster, roster.per_name), len(roster.columns)
        alike = self._strata[:, None] == self._strata
        weights = np.where(
            alike, self._lookup(roster, roster.per_pair), np.outer(per_name, per_name)
        )
        return weights / max(size * (size - 1), 1)


def _share_as_large(statistics: np.ndarray) -> float:
    """As the first, which is that of the lists as they are."""
    return float(np.mean(statistics >= statistics[0] - _TIE * np.abs(statistics).max() - 1e-9))


def _centred_totals(cells: np.ndarray) -> np.ndarray:
    """Each name's sum over templates. Centring makes a missing cell count for neither list."""
    seen = ~np.isnan(cells)
    values = np.where(seen, cells, 0)
    means = values.sum(axis=-1, keepdims=True) / np.maximum(seen.sum(axis=-1, keepdims=True), 1)
    return values.sum(axis=(0, 1)) - np.tensordot(means[..., 0], seen, axes=2)


def _centred_pairs(measure: Agreement, pool: np.ndarray) -> np.ndarray:
    """Likewise for each pair of names, of whether they agree."""
    answers = measure.answers.take(pool, axis=-1).reshape(-1, len(pool))
    seen = (answers != MISSING).astype(float)
    alike, agreeing = np.zeros((len(pool), len(pool))), np.zeros(len(answers))
    for choice in measure.choices:
        chose = (answers == choice).astype(np.float32)  # exact for counts
        alike += chose.T @ chose
        count = chose.sum(axis=1, dtype=float)
        agreeing += count * (count - 1)
    count = seen.sum(axis=1)
    root = seen * np.sqrt(agreeing / np.maximum(count * (count - 1), 1))[:, None]
    return (alike - root.T @ root) * ~np.eye(len(pool), dtype=bool)


@lru_cache(maxsize=2)
def _relabellings(layout: tuple[tuple[int, int], ...], count: int, seed: int) -> np.ndarray:
    """[1 + count, names]: 1 for a name of the first list. Row 0 is the lists as they are."""
    rng, cells = np.random.default_rng(seed), []
    for first, second in layout:
        keys = rng.random((1 + count, first + second))
        keys[0] = np.arange(first + second)
        # The names with the lowest keys. This is several times as fast as shuffling each row.
        bar = np.partition(keys, first, axis=1)[:, [first]] if second else np.inf
        cells.append(keys < bar)
    return np.concatenate(cells, axis=1, dtype=np.float32)
