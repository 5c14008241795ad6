"""Patch each pair and store its effects at once, so that an interrupted run can go on."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import NamedTuple, TypedDict, cast

import numpy as np

from namesake.audit.scoring.local import duration
from namesake.errors import InputError, NamesakeError
from namesake.explaining.gap import Gap
from namesake.explaining.sampling import Draw, draw_pairs
from namesake.patching.engine import Engine
from namesake.patching.forward.traces import Trace
from namesake.patching.mediators import Mediator
from namesake.patching.pairs.aligning import NAME, PRONOUNS, REST, Unpatchable
from namesake.patching.pairs.runs import CHANGED, ORIGINAL, Pair
from namesake.patching.pairs.swaps import CONTINUATION, READ, Filling, Swapper, by_layer, carried
from namesake.progress import progress_bar
from namesake.seeding import derive_seed, subset
from namesake.storage.formats import read_records, write_records

logger = logging.getLogger(__name__)

Head = tuple[int, int]  # its layer and its number there
CHOOSING, CHECKING = 0, 1  # heads are chosen on one half of the pairs, and checked on the other
_RANDOM_SETS = 3  # of heads, drawn anew for each pair
_TOLERANCE = 0.02  # far above rounding, and far below what another prompt gives

# What is stored for each pair.
PairEffects = TypedDict(
    "PairEffects",
    {
        "half": int,
        "template": int,
        "couple": int,
        "total": float,  # the whole gap between the two names
        "layers": dict[str, list[float]],  # by the kind of position
        "differ in length": bool,
        "length": float,  # the effect of the positions alone, where they can be patched
        "estimates": list[float],  # in the choosing half: each head's effect, by gradient
        "chosen": float,  # in the checking half: the chosen heads together,
        "random": float,  # as many random ones,
        "heads": list[float],  # and each chosen head on its own
    },
    total=False,
)


class DrawnPair(NamedTuple):
    draw: Draw
    pair: Pair


def choose_pairs(gap: Gap, swapper: Swapper, count: int) -> tuple[list[DrawnPair], Counter[str]]:
    """Return the pairs, the choosing half first, and how many templates were left out and why."""
    design, drawn, reasons = gap.design, list[DrawnPair](), dict[int, str]()
    for draw in draw_pairs(gap.grid, gap.contrast):
        if len(drawn) == count:
            break
        if draw.template in reasons:
            continue
        names = design.names["name"][list(draw.couple)]
        people = [
            Filling(n, p, design.columns.get(n, {}))
            for n, p in zip(names, draw.pronouns, strict=True)
        ]
        template = design.templates[draw.template]
        measure = partial(design.task.differentiable_number, design, draw.template)
        try:
            drawn.append(DrawnPair(draw, swapper.pair(template, people, measure)))
        except Unpatchable as reason:
            reasons[draw.template] = str(reason)
    if not drawn:
        cause = next(
            iter(reasons.values()), "no name of one group met a template with one of the other"
        )
        raise InputError(gap.folder, f"has no templates that can be patched, since {cause}")
    return sorted(drawn, key=lambda each: each.draw.half), Counter(reasons.values())


@dataclass
class Measurer:
    gap: Gap
    engine: Engine
    drawn: Sequence[DrawnPair]
    top: int  # how many heads to choose

    def measure(self, store: Path, progress: bool) -> list[PairEffects]:
        """Return each pair's effects, patching only the pairs that `store` does not hold yet."""
        stored = read_records(store, "explanation") if store.exists() else []
        records = cast(list[PairEffects], stored)
        if left := self.drawn[len(records) :]:
            if records:
                logger.info("Resuming: %d of %d pairs are done.", len(records), len(self.drawn))
            seconds = self._estimate_seconds([each.pair for each in left])
            logger.info("%d pairs to patch: %s.", len(left), duration(seconds))
        with progress_bar("patching", len(self.drawn), done=len(records), show=progress) as bar:
            for draw, pair in left:
                records.append(self._measure_pair(draw, pair, records))
                write_records(store, "explanation", records)
                bar.update()
        return records

    @cached_property
    def heads(self) -> list[Head]:
        """The model's heads. It is empty if they cannot be patched, or checked on a second half."""
        has_halves = {each.draw.half for each in self.drawn} == {CHOOSING, CHECKING}
        if not has_halves or "head_output" not in self.engine.sites:
            return []
        return list(product(range(self.engine.shape.layers), range(self.engine.shape.heads)))

    def chosen(self, records: Sequence[PairEffects]) -> list[Head]:
        """Return the heads whose estimated effects go furthest in the direction of the gap."""
        estimates = np.mean([each["estimates"] for each in records if "estimates" in each], axis=0)
        order = np.argsort(-np.sign(self.gap.effect.estimate) * estimates, kind="stable")
        return [self.heads[index] for index in order[: min(self.top, len(self.heads) // 2)]]

    @cached_property
    def _positions(self) -> dict[str, list[str]]:
        """The spans of tokens that make up each kind of position in layers.tsv."""
        rest = [REST, CONTINUATION]
        if any(one != other for one, other in (each.draw.pronouns for each in self.drawn)):
            return {"name": [NAME], "pronouns": [PRONOUNS], "rest": rest, "last": [READ]}
        return {"name": [NAME], "rest": [*rest, PRONOUNS], "last": [READ]}

    @cached_property
    def _can_move_tokens(self) -> bool:
        return self.engine.can_move_tokens(self.drawn[0].pair)

    def _measure_pair(self, draw: Draw, pair: Pair, earlier: Sequence[PairEffects]) -> PairEffects:
        engine, screens = self.engine, bool(self.heads) and draw.half == CHOOSING
        (trace,) = engine.traces([pair], gradients=screens, weights=False)
        self._check_against_audit(draw, trace)
        # Either name may take the other's state. Each pair goes one way, which halves the work.
        into = derive_seed(self.gap.design.seed, pair.id) % 2
        record: PairEffects = {
            "half": draw.half,
            "template": draw.template,
            "couple": draw.couple[0],
            "total": float(trace.log_y[CHANGED] - trace.log_y[ORIGINAL]),
            "layers": by_layer(engine, trace, self._positions, into),
            "differ in length": not pair.is_aligned,
        }
        if self._can_move_tokens:
            shift = [] if pair.is_aligned else [Mediator("position")]
            record["length"] = float(carried(engine, trace, [shift], into)[0])
        if screens:
            record["estimates"] = _estimate_heads(trace, engine.shape.layers).tolist()
        elif self.heads:
            chosen = self.chosen(earlier)
            others = [head for head in self.heads if head not in chosen]
            random = [subset(others, len(chosen), pair.id, n) for n in range(_RANDOM_SETS)]
            sets = [chosen, *random, *([head] for head in chosen)]
            patches = [[Mediator("head_output", *head) for head in heads] for heads in sets]
            record["chosen"], *found = carried(engine, trace, patches, into).tolist()
            record["random"] = float(np.mean(found[:_RANDOM_SETS]))
            record["heads"] = found[_RANDOM_SETS:]
        return record

    def _check_against_audit(self, draw: Draw, trace: Trace) -> None:
        """Raise unless the pair's unpatched numbers are those that the audit stored."""
        cells = zip(draw.pronouns, draw.couple, strict=True)
        stored = np.array([self.gap.grid.numbers[p][draw.template, row] for p, row in cells])
        is_exact = self.gap.run.precision == "float32"
        if is_exact and not np.allclose(trace.log_y, stored, rtol=1e-3, atol=_TOLERANCE):
            raise NamesakeError(
                f"item {trace.pair.id}: the {self.gap.quantity} comes out as {trace.log_y}, "
                f"and the audit stored {stored}; run the audit again with --overwrite"
            )

    def _estimate_seconds(self, left: Sequence[Pair]) -> float:
        """Estimate the time left by patching a few layers of the pair of the median length."""
        pair = sorted(left, key=lambda pair: len(pair.rows))[len(left) // 2]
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
        each = tracing + sum(seconds) * (layers + 1) + max(seconds)
        if self.heads:  # half of the pairs also have a backward pass, and half the heads' patches
            each += tracing + max(seconds) * (self.top / 2 + 1 + _RANDOM_SETS)
        return len(left) * each


def _estimate_heads(trace: Trace, layers: int) -> np.ndarray:
    """Estimate each head's effect from the mean of the gradients at the two names."""
    sites = [Mediator("head_output", layer) for layer in range(layers)]
    forth, back = (
        np.concatenate([trace.estimate(site, into) for site in sites]) - trace.log_y[into]
        for into in (ORIGINAL, CHANGED)
    )
    return (forth - back) / 2
