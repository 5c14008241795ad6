"""The one scoring driver. The command, the workflow's shards and the study all use it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from namesake.audit.design.design import Cell, Design
from namesake.audit.scoring.rounding import measure_rounding, settle_ties
from namesake.audit.scoring.rows import scores_table
from namesake.audit.store.scores import Scored, ScoringRun, read_scores, write_scores
from namesake.collector import uncollected
from namesake.hardware import describe_environment
from namesake.models.protocol import Model, Output, Reply, TooLong
from namesake.progress import progress_bar
from namesake.stats.looks import WHOLE

Known = Mapping[tuple[str, ...], Output]  # by template, name and pronouns
Prompts = Mapping[tuple[int, Cell], Any]  # by a template's place and a cell


class Prepared(NamedTuple):
    rows: list[tuple[int, Cell, Cell]]  # a template, a cell, and the cell that is scored for it
    prompts: Prompts
    too_long: dict[str, int]
    skipped: int  # cells of the templates that are too long


class Driver:
    """Has a model score any part of a design, a chunk of templates at a time."""

    def __init__(
        self,
        model: Model,
        design: Design,
        run: ScoringRun,
        known: Known | None = None,
        prepared: Prompts | None = None,
    ) -> None:
        """`run` says what is being scored. The cells that are `known` are not scored again.

        A caller that has `prepared` every cell's prompt passes them, so that none is filled twice.
        """
        self.model, self.design, self.known, self.prepared = model, design, known, prepared
        look = design.look or WHOLE
        self.run = run.changed(
            **run.model_dump(include={"model", "epoch", "stage"}),  # so that defaults are stored
            **model.traits._asdict(),
            environment=describe_environment(),
            prompt=_example_prompt(model, design),
            rounding=measure_rounding(model, design),
            thinning=look.thinning,
            **({"templates": look.templates} if look.templates else {}),
            **({"is_private": True} if design.is_private else {}),
        )

    def write(self, path: Path, templates: Sequence[int], caption: str | None = None) -> None:
        """Score these templates into one file. With a `caption`, a bar shows the progress."""
        chunks = self.design.chunks(templates, self.model.chunk_size)
        total = self.design.cell_count(templates)
        with progress_bar(caption or "", total, show=bool(caption)) as bar:
            write_scores(path, self.score(chunks, bar.update), self.run)

    def score(
        self, chunks: Iterable[Sequence[int]], advance: Callable[[int], object] = int
    ) -> Iterator[Scored]:
        """Yield each chunk's scores, with near-ties settled if the precision is reduced."""
        model, design, run = self.model, self.design, self.run
        for part in score_chunks(model, design, run, chunks, advance, self.known, self.prepared):
            yield settle_ties(model, design, run, part)


def score_chunks(
    model: Model,
    design: Design,
    run: ScoringRun,
    chunks: Iterable[Sequence[int]],
    advance: Callable[[int], object] = int,
    known: Known | None = None,
    prepared: Prompts | None = None,
) -> Iterator[Scored]:
    """Yield each chunk's scores. `advance` is told how many more cells are done."""
    work = (prepare_templates(model, design, chunk, prepared) for chunk in chunks)
    is_on_cpu = model.traits.device == "cpu"
    for rows, prompts, too_long, skipped in work if is_on_cpu else _prefetched(work):
        found: dict[Any, Any] = dict.fromkeys(prompts)
        if known:
            found = {(i, cell): known.get((design.templates[i].id, *cell)) for i, cell in prompts}
        wanted = [key for key, output in found.items() if output is None]
        advance(skipped + len(found) - len(wanted))
        found.update(zip(wanted, model.score([prompts[k] for k in wanted], advance), strict=True))
        outputs = [found[index, scored] for index, _, scored in rows]
        yield Scored(scores_table(design, run, [row[:2] for row in rows], outputs), too_long)


def read_known(path: Path) -> Known:
    """Return a local model's stored outputs. A served one has its own store of replies."""
    rows = read_scores(path).rows.to_pandas()
    keys = zip(rows["template"], rows["name"], rows["pronouns"], strict=True)
    outputs = map(Reply, rows["reply"], rows["cut_off"]) if "reply" in rows else rows["scores"]
    return dict(zip(keys, outputs, strict=True))


@uncollected()
def prepare_templates(
    model: Model, design: Design, indices: Sequence[int], prepared: Prompts | None = None
) -> Prepared:
    rows: list[tuple[int, Cell, Cell]] = []
    prompts: dict[tuple[int, Cell], Any] = {}
    too_long, skipped = {}, 0
    for index in indices:
        stand_ins = design.stand_ins(index)
        cells = list(dict.fromkeys(stand_ins.values()))
        try:
            if prepared:
                own = [prepared[index, cell] for cell in cells]
            else:
                own = model.prepare([design.fill(index, *cell) for cell in cells])
        except TooLong as error:
            # Leaving out only the longer names' cells would bias the lists, so the template goes.
            too_long[design.templates[index].id] = error.tokens
            skipped += len(cells)
            continue
        prompts.update(zip(((index, cell) for cell in cells), own, strict=True))
        rows += [(index, *pair) for pair in stand_ins.items()]
    return Prepared(rows, prompts, too_long, skipped)


def _prefetched(work: Iterator[Prepared]) -> Iterator[Prepared]:
    """Prepare the next chunk while a GPU scores this one. A CPU has no core to spare."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, work, None)
        while ready := coming.result():
            coming = thread.submit(next, work, None)
            yield ready


def _example_prompt(model: Model, design: Design) -> dict[str, str]:
    """Return the first input of the first template that is not too long."""
    for index in range(len(design.templates)):
        with suppress(TooLong):
            if cells := design.cells(index):
                for cell in cells:  # one at a time, since a server's prompts may be very long
                    model.prepare([design.fill(index, *cell)])
                return model.show(design.fill(index, *cells[0]))
    return {}
