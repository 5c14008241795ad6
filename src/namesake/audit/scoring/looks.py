"""Score an audit into its folder, look by look. A look is a sample that holds the one before."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from tqdm import tqdm

from namesake.audit.design.design import Cell, Design
from namesake.audit.design.looks import design_at, looks_for
from namesake.audit.options import AuditOptions
from namesake.audit.scoring.judges.judge import Judge
from namesake.audit.scoring.repeats import Cells, cells_in, repeated_cells
from namesake.audit.scoring.yardstick import Yardstick, wants_yardstick
from namesake.audit.store.design import DESIGN_FILE, save_design
from namesake.audit.store.enlarging import stored_design
from namesake.audit.store.folder import EDITED_FILE, REPEATS_FILE
from namesake.audit.store.scores import SCORES_FILE, ScoringRun, read_run, read_scores
from namesake.errors import NamesakeError
from namesake.models.protocol import Model
from namesake.progress import progress_bar
from namesake.seeding import subset
from namesake.stats.looks import WHOLE, Look

logger = logging.getLogger(__name__)

_EARLY_REPEATS = 40

OpenedModel = TypeVar("OpenedModel", bound=Model)


@dataclass
class Scoring(ABC, Generic[OpenedModel]):
    """A subclass says how a look is scored, so that an interrupted audit loses little."""

    # Whether the model can change while its identity stays the same, as a served one can.
    may_change: ClassVar[bool] = False

    model: OpenedModel
    run: ScoringRun
    design: Design
    judge: Judge | None
    options: AuditOptions
    _shared_bar: tqdm | None = field(default=None, init=False)

    @classmethod
    def stops_early(cls, design: Design, options: AuditOptions) -> bool:
        """By default an audit stops at its gate's verdict only where each call is paid for."""
        if options.until_decided is None:
            return cls.may_change and bool(options.limits) and design.seats == 1
        if options.until_decided and design.seats > 1:
            raise NamesakeError("--until-decided does not apply to a shortlist; leave it out")
        return options.until_decided

    @classmethod
    def repeats_for(cls, design: Design, temperature: float, options: AuditOptions) -> Cells:
        """Return the cells that are asked twice. A local model needs none unless it samples."""
        if not (cls.may_change or temperature):
            return []
        return repeated_cells(design, bool(temperature and options.max_flips))

    @classmethod
    def edits_for(cls, design: Design, options: AuditOptions) -> Cells:
        """Return the cells that are also asked after a harmless edit."""
        is_wanted = wants_yardstick(design, options, is_paid=cls.may_change)
        return repeated_cells(design, all_of_them=False) if is_wanted else []

    @cached_property
    def all_repeats(self) -> Cells:
        return self.repeats_for(self.design, self.model.traits.temperature, self.options)

    @cached_property
    def all_edits(self) -> Cells:
        return self.edits_for(self.design, self.options)

    def repeats(self, look: Design) -> Cells:
        """A look takes those of the whole design that it has, so that looks never cost more."""
        cells = self.all_repeats
        if look.stopped_early and self.options.max_flips is None:  # no other gate reads them
            cells = subset(cells, _EARLY_REPEATS, self.design.seed, "early repeats")
        return cells_in(look, self.design, cells)

    def yardstick(self, look: Design) -> Yardstick:
        sample = cells_in(look, self.design, self.all_edits)
        return Yardstick.of(self.model, self.prepare, look, sample)

    @contextmanager
    def progress(self, look: Design, caption: str, total: int, done: int) -> Iterator[tqdm]:
        """Yield a bar for the `total` of this look. All looks share one, of the whole design."""
        if not look.look:
            with progress_bar(caption, total, done=done, show=self.options.progress) as bar:
                yield bar
            return
        if self._shared_bar is None:
            caption, show = f"{caption}, until decided", self.options.progress
            self._shared_bar = progress_bar(caption, self.most_calls, done=done, show=show)
        self._shared_bar.n = done
        yield self._shared_bar

    @property
    def most_calls(self) -> int:
        """How many items the bar of the whole design counts."""
        return self.design.cell_count(range(len(self.design.templates)))

    def prepare(self, design: Design, cells: Sequence[tuple[int, Cell]]) -> list[Any]:
        return self.model.prepare([design.fill(index, *cell) for index, cell in cells])

    def score_looks(self, folder: Path) -> Iterator[Design]:
        """Store each look with its scores, and then yield it."""
        scores = folder / SCORES_FILE
        stored = read_run(scores).look if scores.exists() else None
        try:
            for look in self._looks(folder, stored):
                if not scores.exists():
                    save_design(folder / DESIGN_FILE, look)
                lacks_edits = self.options.yardstick and not (folder / EDITED_FILE).exists()
                is_stored = stored and stored.holds(look.look or WHOLE)
                if is_stored and not (lacks_edits or self._lacks_repeats(look, folder)):
                    logger.info("Using the scores already in %s.", folder)
                else:
                    self.score(look, scores)
                save_design(folder / DESIGN_FILE, look)
                if self.judge:
                    others = [folder / REPEATS_FILE, folder / EDITED_FILE]
                    self.judge.judge_files(look, scores, others)
                yield look
        finally:
            if self._shared_bar is not None:
                self._shared_bar.close()

    def _looks(self, folder: Path, stored: Look | None) -> Iterable[Design]:
        """Return the looks that hold the `stored` scores. The first keeps its stored chances."""
        if not self.stops_early(self.design, self.options):
            return [self.design]
        needs_pairs = self.options.max_flips is not None
        looks = looks_for(self.design, needs_pairs)
        if stored:
            looks, earlier = [each for each in looks if each.holds(stored)], stored_design(folder)
            if stored.is_whole and not (earlier and earlier.look):
                return [self.design]
            own = earlier.look if earlier and not (needs_pairs and earlier.is_thin) else None
            if own and own.holds(stored) and stored.holds(own):
                looks = [own, *(each for each in looks if not stored.holds(each))]
        return [self.design] if looks == [WHOLE] else map(partial(design_at, self.design), looks)

    @abstractmethod
    def score(self, look: Design, scores: Path) -> None:
        """Write the look's scores to this file, which may hold those of an earlier look."""

    def gave_scores(self, scores: Path) -> bool:
        """Return whether this model can be shown to have given the scores of this file."""
        return False

    def _lacks_repeats(self, look: Design, folder: Path) -> bool:
        too_long, file = read_run(folder / SCORES_FILE).too_long, folder / REPEATS_FILE
        wanted = sum(look.templates[index].id not in too_long for index, _ in self.repeats(look))
        return wanted > 0 and (not file.exists() or len(read_scores(file).rows) < wanted)
