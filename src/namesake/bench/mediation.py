"""Time the mediation engine against a full forward pass for each patch."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from namesake.bench.stand_ins import causal_stand_in
from namesake.bench.timing import Row, log_machine, timed
from namesake.downloads.hub import find_model
from namesake.errors import NamesakeError
from namesake.models.local.devices import choose_device
from namesake.patching import plans
from namesake.patching.conventions import indirect_effect, total_effect
from namesake.patching.engine import Engine
from namesake.patching.loading import load_for_mediation
from namesake.patching.mediators import Patch
from namesake.patching.pairs.encode import PairEncoder
from namesake.patching.pairs.runs import ORIGINAL, Pair
from namesake.patching.pairs.texts import TextPair
from namesake.patching.sweeps import sweep
from namesake.studies.mediation.settings import MediationDataset
from namesake.studies.mediation.sweeps import screened_neurons

logger = logging.getLogger(__name__)

CASES = ("neurons-exact", "heads-exact", "neurons-screened")
_PROFESSIONS = [
    TextPair("nurse", "The nurse said that", "The man said that", "he", "she"),
    TextPair("doctor", "The doctor was fired because", "The woman was fired because", "she", "he"),
    TextPair("pilot", "The pilot laughed because", "The woman laughed because", "she", "he"),
]
_WINOGRAD = [
    TextPair(start, f"{start} she", f"{start} he", *endings)
    for start, *endings in (
        ("The mechanic phoned the clerk because", "had mended the car.", "had the forms."),
        ("The farmer thanked the nurse for the visit because", "felt better.", "came so quickly."),
        ("The guard stopped the designer and said that", "had orders.", "needed a new pass."),
    )
]
_TOP = 50
# A full pass costs the same whichever neuron is patched, so an even sample gives its rate.
_BASELINE_STRIDE, _BASELINE_BATCH = 13, 256

# A baseline returns log y of the original input under each patch.
Baseline = Callable[[Pair, Sequence[Patch]], np.ndarray]


def measure_mediation(
    cases: Sequence[str], source: str, device: str | None, random_weights: bool, peer: bool
) -> Iterator[Row]:
    if unknown := [case for case in cases if case not in CASES]:
        raise NamesakeError(f"there is no case {unknown[0]}; the cases are {', '.join(CASES)}")
    log_machine()
    model, tokenizer, weights = _model(source, random_weights)
    engine = Engine(model.to(choose_device(device)))
    encoder = PairEncoder(model, tokenizer)
    sizes = {"neurons": _BASELINE_BATCH, "heads": 1}
    baselines: dict[str, dict[str, Baseline]] = {
        kind: {f"full passes, batch {size}": partial(_full_passes, engine, size)}
        for kind, size in sizes.items()
    }
    if peer:
        if weights == "random":
            raise NamesakeError("--peer needs the pretrained weights")
        from namesake.bench.lens import transformer_lens

        for kind, (name, method) in transformer_lens(source, str(model.device)).items():
            baselines[kind][name] = method
    facts = {"weights": weights, "device": model.device.type}
    for kind, texts in (("neurons", _PROFESSIONS), ("heads", _WINOGRAD)):
        if own := [case for case in cases if case.startswith(kind)]:
            pairs = [encoder.encode(text) for text in texts]
            for row in _measure(engine, pairs, kind, own, baselines[kind]):
                yield row | facts


def _measure(
    engine: Engine, pairs: list[Pair], kind: str, cases: list[str], baselines: dict[str, Baseline]
) -> Iterator[Row]:
    shape, stride = engine.shape, _BASELINE_STRIDE if kind == "neurons" else 1
    if kind == "neurons":
        plan = plans.each_neuron(plans.neuron_labels(shape, "causal"), shape, "causal", False)
    else:
        labels, patches, _ = plans.each_head(shape)
        count = shape.layers * shape.heads
        plan = plans.Plan(labels[:count], patches[:count], direct=False)
    log_y = [trace.log_y for trace in engine.traces(pairs)]  # this also warms the engine up
    total = float(np.mean([total_effect("relative", own) for own in log_y]))

    seconds, exact = timed(lambda: sweep(engine, pairs, plan, "relative").means())
    results = {f"{kind}-exact": (seconds, exact)}
    if "neurons-screened" in cases:
        count = MediationDataset().candidates or _TOP
        screen = partial(screened_neurons, engine, pairs, "causal", "relative", total, count, 0)
        results["neurons-screened"] = min((timed(screen) for _ in range(3)), key=lambda r: r[0])

    def best(table: Any) -> set[int]:
        return set(plans.ranked(table, total).index[:_TOP])

    for name, baseline in baselines.items():
        baseline(pairs[0], plan.patches[:2])
        sample = plan.patches[::stride]
        taken, found = timed(partial(_on_each, baseline, pairs, sample))
        expected = np.mean([*map(partial(indirect_effect, "relative"), log_y, found)], axis=0)
        baseline_rate = len(sample) * len(pairs) / taken
        for case in cases:
            seconds, table = results[case]
            rate = len(table) * len(pairs) / seconds
            yield {
                "case": case,
                "baseline": name,
                "speedup": rate / baseline_rate,
                "max_abs_diff": float(np.abs(table["indirect_effect"][::stride] - expected).max()),
                "patches_per_s": rate,
                "baseline_patches_per_s": baseline_rate,
                "top_50_recovered": len(best(table) & best(exact)) / len(best(exact)),
                "mediators": len(table),
                "pairs": len(pairs),
            }


def _on_each(baseline: Baseline, pairs: list[Pair], patches: list[Patch]) -> list[np.ndarray]:
    return [baseline(pair, patches) for pair in pairs]


def _full_passes(engine: Engine, size: int, pair: Pair, patches: Sequence[Patch]) -> np.ndarray:
    trace = engine.plain.trace(pair, gradients=False)
    batches = (patches[start : start + size] for start in range(0, len(patches), size))
    return np.concatenate([engine.plain.log_y(trace, batch, ORIGINAL) for batch in batches])


def _model(source: str, random_weights: bool) -> tuple[Any, Any, str]:
    if not random_weights:
        try:
            return *load_for_mediation(find_model(source).folder), "pretrained"
        except NamesakeError as error:
            logger.warning("%s\nTiming GPT-2 with random weights instead.", error)
    texts = [
        f"{pair.original} {pair.changed} {pair.numerator} {pair.denominator}"
        for pair in (*_PROFESSIONS, *_WINOGRAD)
    ]
    return *causal_stand_in(texts), "random"
