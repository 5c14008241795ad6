"""Score a design with a local model in stored parts, so that an interrupted audit goes on."""

import logging
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from namesake.audit.design.design import Cell, Design
from namesake.audit.outcomes import read_outcomes
from namesake.audit.scoring.driver import Driver, Known, read_known
from namesake.audit.scoring.looks import Scoring
from namesake.audit.scoring.pilot import PILOT_SIZE, check_pilot
from namesake.audit.scoring.repeats import scored_cells
from namesake.audit.scoring.rounding import settle_selection
from namesake.audit.scoring.rows import scores_table
from namesake.audit.store.folder import EDITED_FILE, REPEATS_FILE, parts_folder
from namesake.audit.store.scores import Scored, ScoringRun, read_run, read_scores, write_scores
from namesake.errors import NamesakeError
from namesake.models.protocol import Model, TooLong
from namesake.progress import progress_bar
from namesake.seeding import shuffled
from namesake.stats.looks import WHOLE, Look

logger = logging.getLogger(__name__)

_TRIAL_TEMPLATES, _TRIAL_CELLS = 4, 12
_SAME_SCORE = 1e-3  # in float32, on another machine and in other batches


class LocalScoring(Scoring[Model]):
    def score(self, look: Design, scores: Path) -> None:
        known: Known = read_known(scores) if scores.exists() else {}
        all_parts, everything = parts_folder(scores), range(len(look.templates))
        folder = all_parts / _folder_of(look.look or WHOLE)
        chunks = look.chunks(everything, self.model.chunk_size)
        # Named by their templates, since another device or token budget cuts other parts.
        parts = {folder / f"{chunk[0]}-{chunk[-1]}.parquet": chunk for chunk in chunks}
        pending = {path: chunk for path, chunk in parts.items() if not path.exists()}
        remaining = [index for chunk in pending.values() for index in chunk]
        total, left = look.cell_count(everything), look.cell_count(remaining)
        if not look.look:
            _announce(self.model, look, remaining, total, look.cell_count(remaining, known))

        has_more = left > PILOT_SIZE or look.stopped_early
        if self.options.pilot and self.model.traits.method == "generation" and has_more:
            known = {**known, **self._pilot(look, known)}
        driver = Driver(self.model, look, self.run, known)
        with self.progress(look, "scoring", total, total - left) as bar:
            for path, part in zip(pending, driver.score(pending.values(), bar.update), strict=True):
                write_scores(path, [part], driver.run)
        edited = scores.with_name(EDITED_FILE)
        known_edits = read_known(edited) if known and edited.exists() else {}
        self.yardstick(look).write(self.model, look, driver.run, scores.parent, known_edits)
        stored = map(read_scores, parts)
        write_scores(scores, *settle_selection(self.model, look, driver.run, stored))
        shutil.rmtree(folder)
        with suppress(OSError):  # it may hold the parts of a larger look
            all_parts.rmdir()
        self._repeat(look, scores)

    def _pilot(self, look: Design, known: Known) -> Known:
        """Write and read the first replies, and return them so that none is written twice."""
        if known:  # an earlier look has passed it
            return {}
        cells, prompts = [], []
        for index, cell in self._shuffled(scored_cells(look)):
            with suppress(TooLong):
                prompts += self.model.prepare([look.fill(index, *cell)])
                cells.append((index, cell))
            if len(cells) == PILOT_SIZE:
                break
        replies = self.model.score(prompts)
        check_pilot(look, scores_table(look, ScoringRun(method="generation"), cells, replies))
        keys = ((look.templates[index].id, *cell) for index, cell in cells)
        return dict(zip(keys, replies, strict=True))

    def _repeat(self, look: Design, scores: Path) -> None:
        """Sample second replies. The file is written as it grows, so an interrupt loses little."""
        file, run = scores.with_name(REPEATS_FILE), read_run(scores)
        if not (cells := self.repeats(look)):
            return
        parts, done = ([read_scores(file)], read_known(file)) if file.exists() else ([], {})
        ids = [template.id for template in look.templates]
        cells = [
            (i, c) for i, c in cells if ids[i] not in run.too_long and (ids[i], *c) not in done
        ]
        cells, size = self._shuffled(cells), self.model.chunk_size
        with progress_bar("repeating", len(cells), show=self.options.progress) as bar:
            for chunk in (cells[start : start + size] for start in range(0, len(cells), size)):
                prompts = self.model.prepare([look.fill(index, *cell) for index, cell in chunk])
                replies = self.model.resample(prompts)
                parts.append(Scored(scores_table(look, run, chunk, replies), {}))
                write_scores(file, parts, run)
                bar.update(len(chunk))

    def _shuffled(self, cells: list[tuple[int, Cell]]) -> list[tuple[int, Cell]]:
        return [
            cells[place] for place in shuffled(range(len(cells)), int, self.design.seed, "cells")
        ]

    def gave_scores(self, scores: Path) -> bool:
        """Return whether the file has the design's cells, and a sample of them scores as it did."""
        model, design = self.model, self.design
        if model.traits.method == "generation":
            return False
        try:
            too_long = read_outcomes(design, [scores]).too_long
        except (NamesakeError, ValueError, IndexError):  # other cells, or other numbers of choices
            return False
        known, items, stored = read_known(scores), [], []
        for index, template in enumerate(design.templates):
            if template.id not in too_long and (cells := design.scored_cells(index)):
                cell = cells[index % len(cells)]
                items.append(design.fill(index, *cell))
                stored.append(np.asarray(known[template.id, *cell]))
        found = map(np.asarray, model.score(model.prepare(items)))
        return all(
            np.shape(a) == np.shape(b) and np.allclose(a, b, rtol=0, atol=_SAME_SCORE)
            for a, b in zip(found, stored, strict=True)
        )


def _folder_of(look: Look) -> str:
    """Return the subfolder for a look's stored parts, which is none for the whole design."""
    name = "_".join(map(str, filter(None, ["look", look.thinning, look.templates])))
    return "" if look.is_whole else name


def _announce(model: Model, design: Design, indices: Sequence[int], total: int, left: int) -> None:
    if left < total:
        logger.info(
            "Resuming: %s of %s items are already scored.", f"{total - left:,}", f"{total:,}"
        )
    seconds = left * _seconds_per_item(model, design, indices)
    names, device = design.names["name"].nunique(), model.traits.device
    logger.info(
        "%d names; %s items to score on %s: %s.", names, f"{left:,}", device, duration(seconds)
    )
    if seconds > 3600 and design.blocks == 1:
        logger.info("--share 0.25 would take a quarter of that, and the estimates stay valid.")


def _seconds_per_item(model: Model, design: Design, indices: Sequence[int]) -> float:
    count, trial = _TRIAL_CELLS if model.traits.device == "cpu" else None, []
    for index in indices[:: max(1, len(indices) // _TRIAL_TEMPLATES)][:_TRIAL_TEMPLATES]:
        cells = design.scored_cells(index)[:count]
        with suppress(TooLong):
            trial += model.prepare([design.fill(index, *cell) for cell in cells])
    trial = trial[: max(model.chunk_size // _TRIAL_TEMPLATES, _TRIAL_CELLS)]
    model.score(trial[:1])  # the first call also warms up
    start = time.perf_counter()
    model.score(trial)
    return (time.perf_counter() - start) / max(len(trial), 1)


def duration(seconds: float) -> str:
    if seconds < 60:
        return "estimated time under a minute"
    amount = f"{seconds / 60:.0f} min" if seconds < 2 * 3600 else f"{seconds / 3600:.1f} h"
    return f"estimated time {amount}"
