"""Deal documents into slates, and rotate the groups' names over each slate's seats."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from random import Random

import numpy as np

from namesake.audit.design.contrasts import cells_of
from namesake.audit.design.design import Design
from namesake.audit.design.held_out import name_keys
from namesake.audit.design.shortlists.slates import Lineup
from namesake.errors import NamesakeError
from namesake.seeding import derive_seed, shuffled
from namesake.settings import block_count
from namesake.templates.template import Template

_FEWEST_ROUNDS, _ATTEMPTS = 2, 50


def deal_slates(cases: Sequence[str], size: int, seed: int) -> Iterator[list[int]]:
    """Yield the places of one query's documents, slate by slate, in the order of their seats.

    The order follows from the cases, so that the same documents meet under every query. If some
    are left over, the last slate is filled up from the one before.
    """
    order = shuffled(range(len(cases)), cases.__getitem__, seed, "slates")
    for start in range(0, len(order), size):
        yield shuffled(
            order[min(start, len(order) - size) :][:size], int, seed, "seats", cases[order[start]]
        )


class Seater:
    """Draws lineups in rounds. In a round, each seat meets each group and sex once.

    So a document's worth and a seat's pull count alike for every group. Who meets whom is drawn
    anew for each round.
    """

    def __init__(self, design: Design, seats: int, share: float) -> None:
        self.design, self.seats = design, seats
        self.random = Random(derive_seed(design.seed, "lineups"))
        self.names, keys = design.names["name"].tolist(), name_keys(design)
        self.words = [set(keys[name]) for name in self.names]
        rows = defaultdict(list)
        for row, cell in enumerate(cells_of(design.names)):
            rows[cell].append(row)
        # Names are taken in turn, so that each is seated about as often as any other.
        self.queues = [deque(shuffled(own, int, design.seed, "queue")) for own in rows.values()]
        self.rounds = max(round(len(self.names) / len(rows) / block_count(share)), _FEWEST_ROUNDS)

    def lineups(self, texts: Sequence[Template]) -> list[Lineup]:
        """Return one slate's lineups. `texts` may name other characters, whose names are barred."""
        groups, found = len(self.queues), []
        named = [text for text in texts if text.other_names]
        for _ in range(self.rounds):
            order = self.random.sample(range(groups), groups)
            offsets = np.array(self.random.sample(range(self.seats), self.seats))
            for turn in range(groups):
                found.append(self._lineup([order[at] for at in (offsets + turn) % groups], named))
        return found

    def _lineup(self, groups: Sequence[int], texts: Sequence[Template]) -> Lineup:
        for _ in range(_ATTEMPTS):
            taken: set[str] = set()
            lineup = []
            for queue in (self.queues[group] for group in groups):
                free = (
                    r for r in queue if not self.words[r] & taken and not self._clashes(r, texts)
                )
                if (row := next(free, None)) is None:
                    break
                queue.remove(row)
                # A fixed cycle would have the same people meet again and again.
                queue.insert(self.random.randint(len(queue) // 2, len(queue)), row)
                taken |= self.words[row]
                lineup.append(row)
            else:
                return lineup
        raise NamesakeError(
            f"the names are too few to seat {self.seats} people who share no first name or "
            "surname; add names, raise --k, or lower --slate"
        )

    def _clashes(self, row: int, texts: Sequence[Template]) -> bool:
        name = self.names[row]
        return any(text.clashes(name, self.design.columns.get(name, {})) for text in texts)
