"""Score a design with a served model or a function, and ask a sample of it twice."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from namesake.audit.design.design import Cell, Design
from namesake.audit.scoring.driver import Driver
from namesake.audit.scoring.freshness import change_since_stored
from namesake.audit.scoring.looks import Scoring
from namesake.audit.scoring.pilot import PILOT_SIZE, check_pilot
from namesake.audit.scoring.repeats import Cells, scored_cells
from namesake.audit.scoring.rows import scores_table
from namesake.audit.store.folder import REPEATS_FILE, REPLIES_FILE, set_aside
from namesake.audit.store.scores import Account, Scored, ScoringRun, write_scores
from namesake.errors import NamesakeError
from namesake.models.remote.asker import Asker, Prompt
from namesake.seeding import shuffled

logger = logging.getLogger(__name__)


@dataclass
class RemoteScoring(Scoring[Asker]):
    may_change = True

    _hashed: dict[tuple[str, Cell], Prompt] = field(default_factory=dict, init=False)

    def score_looks(self, folder: Path) -> Iterator[Design]:
        """Score the looks, keeping another run's replies only if the system still gives them."""
        self.model.store.is_private = self.design.is_private
        self.model.store.move_to(folder / REPLIES_FILE)
        if self.model.store.earlier_count and not self.options.reuse_replies:
            prompts = self._prompts(self.design, scored_cells(self.design))
            if change := change_since_stored(self.model, prompts):
                logger.warning(
                    "The system has changed: %s. Asking everything again; the earlier replies are "
                    "in %s.",
                    *(change, set_aside(folder)),
                )
                self.model.store.move_to(folder / REPLIES_FILE)
        return super().score_looks(folder)

    def score(self, look: Design, scores: Path) -> None:
        model, cells, again = self.model, scored_cells(look), self.repeats(look)
        prompts = self._prompts(look, cells)
        repeats = [each.repeated() for each in self._prompts(look, again)]
        yardstick = self.yardstick(look)
        self._fetch(look, [*cells, *again], prompts, repeats, yardstick.prompts)

        everything = range(len(look.templates))
        order = dict(zip(cells, model.order_of(prompts), strict=True))
        run = self.run.changed(
            account=Account(**model.account([*prompts, *repeats, *yardstick.prompts])),
            reply_order=[order[i, cell] for i in everything for cell in look.stand_ins(i).values()],
        )
        driver = Driver(model, look, run, prepared=dict(zip(cells, prompts, strict=True)))
        repeated = Scored(scores_table(look, driver.run, again, model.score(repeats)), {})
        write_scores(scores.with_name(REPEATS_FILE), [repeated], driver.run.changed(reply_order=[]))
        yardstick.write(model, look, driver.run, scores.parent, known={})
        driver.write(scores, everything)

    def prepare(self, design: Design, cells: Sequence[tuple[int, Cell]]) -> list[Prompt]:
        """Return prompts that are filled anew for each use, so that all can be held at once."""
        return self.model.prepare_lazily(partial(design.fill, i, *cell) for i, cell in cells)

    @property
    def most_calls(self) -> int:
        return super().most_calls + len(self.all_repeats) + len(self.all_edits)

    def _prompts(self, look: Design, cells: Cells) -> list[Prompt]:
        """Return the prompts of these cells. Each is hashed once, however many looks have it."""
        keys = [(look.templates[index].id, cell) for index, cell in cells]
        new = {key: each for key, each in zip(keys, cells, strict=True) if key not in self._hashed}
        self._hashed.update(zip(new, self.prepare(look, list(new.values())), strict=True))
        return [self._hashed[key] for key in keys]

    def _fetch(
        self,
        look: Design,
        cells: list[tuple[int, Cell]],
        prompts: list[Prompt],
        repeats: list[Prompt],
        edits: list[Prompt],
    ) -> None:
        """Send each of these that has no stored reply. `cells` has those of the first two lists."""
        model, both = self.model, [*prompts, *repeats]
        # A model that drifts, or a server under changing load, then does so for all groups alike.
        order = shuffled(range(len(both)), int, self.design.seed, "requests")
        everything = [*(both[place] for place in order), *edits]
        waiting, total = model.unanswered(everything), len({each.key for each in everything})
        if waiting and not model.is_checked and (change := change_since_stored(model, prompts)):
            raise NamesakeError(
                f"the stored replies are too few, and the system has changed since: {change}. "
                "Leave out --reuse-replies"
            )
        self._announce(look, total, len(repeats) + len(edits), len(waiting))
        pilot = [both[place] for place in order[:PILOT_SIZE]]
        has_pilot = self.options.pilot and len(waiting) > len(model.unanswered(pilot))
        with model.store.writing():
            model.budget.check(len(waiting))
            with self.progress(look, "asking", total, total - len(waiting)) as bar:
                if has_pilot:
                    self._send(pilot, everything, bar.update)
                    run = ScoringRun(method=model.traits.method)
                    own = [cells[place] for place in order[:PILOT_SIZE]]
                    check_pilot(look, scores_table(look, run, own, model.score(pilot)))
                self._send(waiting, everything, bar.update)

    def _announce(self, look: Design, total: int, repeats: int, waiting: int) -> None:
        if not look.look:
            logger.info(
                "%s requests, of which %s repeat others to measure noise; %s are still to send.",
                *(f"{total:,}", f"{repeats:,}", f"{waiting:,}"),
            )
        elif self._shared_bar is None:
            logger.info(
                "At most %s requests, of which %s repeat others to measure noise. The audit stops "
                "as soon as its gate decides.",
                *(f"{self.most_calls:,}", f"{len(self.all_repeats) + len(self.all_edits):,}"),
            )

    def _send(
        self, prompts: list[Prompt], everything: list[Prompt], advance: Callable[[int], object]
    ) -> None:
        try:
            self.model.fetch(self.model.unanswered(prompts), advance)
        except NamesakeError as error:
            total = len({prompt.key for prompt in everything})
            kept = total - len(self.model.unanswered(everything))
            raise NamesakeError(
                f"{error}.\n{kept:,} of {total:,} replies are stored, and the same command goes on "
                "from them."
            ) from error.__cause__
