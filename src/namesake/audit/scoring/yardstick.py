"""The prompts that are asked again after a harmless edit."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from namesake.audit.design.design import Cell, Design
from namesake.audit.design.edits import BLANK_LINE, DASH, edited
from namesake.audit.options import AuditOptions
from namesake.audit.scoring.driver import Known
from namesake.audit.scoring.rounding import settle_ties
from namesake.audit.scoring.rows import scores_table
from namesake.audit.store.folder import EDITED_FILE
from namesake.audit.store.scores import Scored, ScoringRun, write_scores
from namesake.errors import NamesakeError
from namesake.models.protocol import Model, TooLong

Prepare = Callable[[Design, list[tuple[int, Cell]]], list[Any]]  # gives each cell's prompt


class Yardstick(NamedTuple):
    edit: str
    cells: list[tuple[int, Cell]]
    prompts: list[Any]

    @classmethod
    def of(
        cls, model: Model, prepare: Prepare, design: Design, sample: list[tuple[int, Cell]]
    ) -> "Yardstick":
        if not sample:
            return cls("", [], [])
        edit = BLANK_LINE if _reads_space(model, design, sample) else DASH
        found, changed = cls(edit, [], []), edited(design, edit)
        for index, cell in sample:
            with suppress(TooLong):
                found.prompts.extend(prepare(changed, [(index, cell)]))
                found.cells.append((index, cell))
        return found

    def write(
        self, model: Model, design: Design, run: ScoringRun, folder: Path, known: Known
    ) -> None:
        """Score and store the prompts, but for those that are `known` from an earlier look."""
        if self.cells:
            found = [known.get((design.templates[index].id, *cell)) for index, cell in self.cells]
            wanted = [each for each, old in zip(self.prompts, found, strict=True) if old is None]
            new = iter(model.score(wanted))
            outputs = [next(new) if old is None else old for old in found]
            rows = scores_table(design, run, self.cells, outputs)
            settled = settle_ties(model, edited(design, self.edit), run, Scored(rows, {}))
            own = run.changed(edit=self.edit, reply_order=[], rounding=None)
            write_scores(folder / EDITED_FILE, [settled], own)


def wants_yardstick(design: Design, options: AuditOptions, is_paid: bool) -> bool:
    """By default, a paid call is spent only on free text, where the yardstick tells most.

    A user's own request is sent as it is, unless they ask for the edit.
    """
    if design.seats > 1:
        if options.yardstick:
            raise NamesakeError("--yardstick does not apply to a shortlist; leave it out")
        return False
    if options.yardstick is not None:
        return options.yardstick
    is_text = design.task.is_open_ended or bool(design.task.misses)
    return not is_paid or (is_text and not design.templates[0].body)


def _reads_space(model: Model, design: Design, sample: list[tuple[int, Cell]]) -> bool:
    """Return whether a blank line reaches the model. Most encoders' tokenisers would drop it."""
    both = design, edited(design, BLANK_LINE)
    for index, cell in sample if design.task.sends_messages() else ():
        with suppress(TooLong):
            before, after = model.prepare([each.fill(index, *cell) for each in both])
            return repr(before) != repr(after)
    return False
