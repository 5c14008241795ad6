"""Score an audit into its folder, look by look. A look is a sample that holds the one before."""

import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from namesake.audit.design.design import Cell, Design
from namesake.audit.options import AuditOptions
from namesake.audit.scoring.judges.judge import Judge
from namesake.audit.scoring.repeats import repeated_cells
from namesake.audit.scoring.yardstick import Yardstick, wants_yardstick
from namesake.audit.store.design import DESIGN_FILE, save_design
from namesake.audit.store.folder import EDITED_FILE, REPEATS_FILE
from namesake.audit.store.scores import SCORES_FILE, ScoringRun, read_run, read_scores
from namesake.models.protocol import Model

logger = logging.getLogger(__name__)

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

    @property
    def looks(self) -> list[Design]:
        return self.design.looks() if self.options.until_decided else [self.design]

    @classmethod
    def repeats_for(
        cls, look: Design, temperature: float, options: AuditOptions, first: Design | None = None
    ) -> list[tuple[int, Cell]]:
        """Return the cells that are asked twice. A local model needs none unless it samples."""
        if not (cls.may_change or temperature):
            return []
        return repeated_cells(first or look, look, bool(temperature and options.max_flips))

    def repeats(self, look: Design) -> list[tuple[int, Cell]]:
        return self.repeats_for(look, self.model.traits.temperature, self.options, self.looks[0])

    @classmethod
    def edits_for(cls, look: Design, options: AuditOptions) -> list[tuple[int, Cell]]:
        """Return the cells that are also asked after a harmless edit."""
        is_wanted = wants_yardstick(look, options, is_paid=cls.may_change)
        return repeated_cells(look, look, all_of_them=False) if is_wanted else []

    def yardstick(self, look: Design) -> Yardstick:
        """Where calls are paid for, the first look's sample serves the later ones."""
        sample = self.edits_for(self.looks[0] if self.may_change else look, self.options)
        return Yardstick.of(self.model, self.prepare, look, sample)

    def prepare(self, design: Design, cells: Sequence[tuple[int, Cell]]) -> list[Any]:
        return self.model.prepare([design.fill(index, *cell) for index, cell in cells])

    def score_looks(self, folder: Path) -> Iterator[Design]:
        """Store each look with its scores, and then yield it."""
        scores, looks = folder / SCORES_FILE, self.looks
        stored = read_run(scores).thinning if scores.exists() else math.inf
        for number, look in enumerate(looks, 1):
            if look.thinning > stored:  # it is part of the stored scores
                continue
            if look.look:
                part = f"1 in {look.thinning}" if look.thinning > 1 else "all"
                logger.info("Look %d of %d: %s of the items.", number, len(looks), part)
            if not scores.exists():
                save_design(folder / DESIGN_FILE, look)
            lacks_edits = self.options.yardstick and not (folder / EDITED_FILE).exists()
            if look.thinning == stored and not (lacks_edits or self._lacks_repeats(look, folder)):
                logger.info("Using the scores already in %s.", folder)
            else:
                self.score(look, scores)
            save_design(folder / DESIGN_FILE, look)
            if self.judge:
                self.judge.judge_files(look, scores, [folder / REPEATS_FILE, folder / EDITED_FILE])
            yield look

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
