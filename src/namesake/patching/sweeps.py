"""Run a plan over pairs: exactly, or estimated by gradient."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from namesake.patching.conventions import direct_effect, indirect_effect, indirect_run
from namesake.patching.engine import Engine
from namesake.patching.forward.traces import Trace
from namesake.patching.mediators import Convention, Kind
from namesake.patching.pairs.runs import CHANGED, Pair
from namesake.patching.plans import Plan, neuron_labels, neuron_layers
from namesake.patching.sums import Sums
from namesake.progress import progress_bar


def sweep(engine: Engine, pairs: Sequence[Pair], plan: Plan, convention: Convention) -> Sums:
    sums = Sums(plan.labels)
    with progress_bar(f"{len(plan.patches)} patches", len(pairs)) as bar:
        for trace in engine.traces(pairs):
            patched = partial(engine.patched, trace, plan.patches)
            _add(sums, trace, patched, convention, plan.direct)
            bar.update()
    return sums


def screen(engine: Engine, pairs: Sequence[Pair], kind: Kind, convention: Convention) -> Sums:
    """Estimate every neuron's effects to first order, from one backward pass for each input."""
    layers = neuron_layers(engine.shape, kind)

    def estimated(trace: Trace, into: int) -> np.ndarray:
        return np.concatenate([trace.estimate(layer, into) for layer in layers])

    sums = Sums(neuron_labels(engine.shape, kind))
    with progress_bar("screening", len(pairs)) as bar:
        for trace in engine.traces(pairs, gradients=True):
            _add(sums, trace, partial(estimated, trace), convention, direct=True)
            bar.update()
    return sums


def _add(
    sums: Sums,
    trace: Trace,
    patched: Callable[[int], np.ndarray],
    convention: Convention,
    direct: bool,
) -> None:
    run = indirect_run(convention)
    log_y = {into: patched(into) for into in ({run, CHANGED} if direct else {run})}
    sums.add(
        trace.pair.id,
        indirect_effect(convention, trace.log_y, log_y[run]),
        direct_effect(convention, trace.log_y, log_y[CHANGED]) if CHANGED in log_y else None,
    )
