"""Patch each pair, and store its effects as they come, so that an interrupted run goes on."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from namesake.audit.scoring.local import duration
from namesake.errors import InputError, NamesakeError
from namesake.explain.sampling import Draw, draw_pairs
from namesake.explain.gap import Subject, number_of
from namesake.patching.engine import Engine
from namesake.patching.forward.traces import Trace
from namesake.patching.mediators import Mediator, Patch
from namesake.patching.pairs.aligning import NAME, PRONOUNS, REST, Unpatchable
from namesake.patching.pairs.runs import CHANGED, ORIGINAL, Pair
from namesake.patching.pairs.swaps import CONTINUATION, READ, Filling, Swapper, by_layer, carried
from namesake.progress import progress_bar
from namesake.seeding import derive_seed, subset
from namesake.storage.formats import Record, read_records, write_records

logger = logging.getLogger(__name__)

Head = tuple[int, int]  # its layer and its number there
CHOOSING, CHECKING = 0, 1  # the halves
_RANDOM_SETS = 3  # for each pair, and drawn anew for the next
_SAME_NUMBER = 0.02  # far above rounding, and far below what another prompt gives


class Case(NamedTuple):
    draw: Draw
    pair: Pair


def choose_cases(subject: Subject, swapper: Swapper, count: int) -> tuple[list[Case], Counter[str]]:
    """The choosing half first. Also how many templates were left out, by the reason."""
    design, cases, reasons = subject.design, list[Case](), dict[int, str]()
    for draw in draw_pairs(subject.grid, subject.contrast):
        if len(cases) == count:
            break
        if draw.template in reasons:
            continue
        names = design.names["name"][list(draw.couple)]
        people = [
            Filling(n, p, design.columns.get(n, {}))
            for n, p in zip(names, draw.pronouns, strict=True)
        ]
        measure = partial(number_of, design, draw.template)
        try:
            cases.append(Case(draw, swapper.pair(design.templates[draw.template], people, measure)))
        except Unpatchable as reason:
            reasons[draw.template] = str(reason)
    if not cases:
        cause = next(
            iter(reasons.values()), "no name of one group met a template with one of the other"
        )
        raise InputError(subject.folder, f"has no templates that can be patched, since {cause}")
    return sorted(cases, key=lambda case: case.draw.half), Counter(reasons.values())


@dataclass
class Measurer:
    subject: Subject
    engine: Engine
    cases: Sequence[Case]
    top: int  # how many heads to choose

    def measure(self, store: Path, progress: bool) -> list[Record]:
        """A record for each case."""
        records = read_records(store, "explanation") if store.exists() else []
        if left := self.cases[len(records) :]:
            if records:
                logger.info("Resuming: %d of %d pairs are done.", len(records), len(self.cases))
            logger.info("%d pairs to patch: %s.", len(left), duration(self._seconds(left)))
        with progress_bar("patching", len(self.cases), done=len(records), show=progress) as bar:
            for case in left:
                records.append(self._measured(case, records))
                write_records(store, "explanation", records)
                bar.update()
        pairs = zip(records, self.cases, strict=True)
        return [record | self._clusters(case.draw) for record, case in pairs]

    def _clusters(self, draw: Draw) -> Record:
        design = self.subject.design
        parts = [part for row in draw.couple for part in design.name_parts[row]]
        return {"case": design.cases[draw.template], "name parts": parts}

    @cached_property
    def heads(self) -> list[Head]:
        """None where they cannot be told apart, or there is no second half to check them on."""
        has_halves = {case.draw.half for case in self.cases} == {CHOOSING, CHECKING}
        shape, has_site = self.engine.shape, "head_output" in self.engine.sites
        return list(product(range(shape.layers), range(shape.heads))) * (has_site and has_halves)

    def chosen(self, records: Sequence[Record]) -> list[Head]:
        """Those whose estimates go furthest in the direction of the audit's gap."""
        estimates = np.mean([each["estimates"] for each in records if "estimates" in each], axis=0)
        order = np.argsort(-np.sign(self.subject.gap.estimate) * estimates, kind="stable")
        return [self.heads[index] for index in order[: min(self.top, len(self.heads) // 2)]]

    @cached_property
    def _positions(self) -> dict[str, list[str]]:
        differ = any(one != other for one, other in (case.draw.pronouns for case in self.cases))
        rest = [REST, CONTINUATION, *[PRONOUNS] * (not differ)]
        return {
            "name": [NAME],
            **({"pronouns": [PRONOUNS]} if differ else {}),
            "rest": rest,
            "last": [READ],
        }

    @cached_property
    def _can_move_tokens(self) -> bool:
        return self.engine.can_move_tokens(self.cases[0].pair)

    def _measured(self, case: Case, earlier: Sequence[Record]) -> Record:
        (draw, pair), engine = case, self.engine
        screens = bool(self.heads) and draw.half == CHOOSING
        (trace,) = engine.traces([pair], gradients=screens, weights=False)
        self._check(draw, trace)
        # Either name may take the other's state. Each pair goes one way, which halves the work.
        into = derive_seed(self.subject.design.seed, pair.id) % 2
        record = {
            "half": draw.half,
            "template": draw.template,
            "couple": draw.couple[0],
            "total": float(trace.log_y[CHANGED] - trace.log_y[ORIGINAL]),
            "layers": by_layer(engine, trace, self._positions, into),
            "differ in length": not pair.is_aligned,
        }
        if self._can_move_tokens:
            shift = [Mediator("position")] * (not pair.is_aligned)
            record["length"] = float(carried(engine, trace, [shift], into)[0])
        if screens:
            record["estimates"] = _estimates(trace, engine.shape.layers).tolist()
        elif self.heads:
            chosen = self.chosen(earlier)
            others = [head for head in self.heads if head not in chosen]
            drawn = [subset(others, len(chosen), pair.id, n) for n in range(_RANDOM_SETS)]
            sets = [chosen, *drawn, *([head] for head in chosen)]
            together, *found = carried(engine, trace, list(map(_patch, sets)), into).tolist()
            record |= {"chosen": together, "random": float(np.mean(found[:_RANDOM_SETS]))}
            record["heads"] = found[_RANDOM_SETS:]
        return record

    def _check(self, draw: Draw, trace: Trace) -> None:
        """What is explained must be what the audit measured."""
        cells = zip(draw.pronouns, draw.couple, strict=True)
        stored = np.array([self.subject.grid.numbers[p][draw.template, row] for p, row in cells])
        is_exact = self.subject.facts["precision"] == "float32"
        if is_exact and not np.allclose(trace.log_y, stored, rtol=1e-3, atol=_SAME_NUMBER):
            raise NamesakeError(
                f"item {trace.pair.id}: the {self.subject.quantity} comes out as {trace.log_y}, "
                f"and the audit stored {stored}; run the audit again with --overwrite"
            )

    def _seconds(self, left: Sequence[Case]) -> float:
        """From the pair of the middle length, patched at a few layers."""
        pair = sorted((case.pair for case in left), key=lambda pair: len(pair.rows))[len(left) // 2]
        engine, layers = self.engine, self.engine.shape.layers
        next(engine.traces([pair], weights=False))  # the first call also warms up
        start = time.perf_counter()
        (trace,) = engine.traces([pair], weights=False)
        tracing, seconds = time.perf_counter() - start, []
        for spans in self._positions.values():
            present = [span for span in spans if span in pair.spans]
            patches = [
                [Mediator("output", n, at=s) for s in present] for n in (0, layers // 2, layers - 1)
            ]
            start = time.perf_counter()
            engine.patched(trace, patches, ORIGINAL)
            seconds.append((time.perf_counter() - start) / len(patches))
        # Half of the pairs also have a backward pass, and half the patches of heads.
        heads = bool(self.heads) * (tracing + max(seconds) * (self.top / 2 + 1 + _RANDOM_SETS))
        return len(left) * (tracing + sum(seconds) * (layers + 1) + max(seconds) + heads)


def _patch(heads: Sequence[Head]) -> Patch:
    return [Mediator("head_output", *head) for head in heads]


def _estimates(trace: Trace, layers: int) -> np.ndarray:
    """Each head's effect, by the mean of the gradients at the two names."""
    sites = [Mediator("head_output", layer) for layer in range(layers)]
    forth, back = (
        np.concatenate([trace.estimate(site, into) for site in sites]) - trace.log_y[into]
        for into in (ORIGINAL, CHANGED)
    )
    return (forth - back) / 2
