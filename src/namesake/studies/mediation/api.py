"""Causal mediation analysis from Python, in one call."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

import pandas as pd

from namesake.downloads.hub import find_model
from namesake.errors import NamesakeError
from namesake.models.local.devices import choose_device
from namesake.patching import plans
from namesake.patching.engine import Engine
from namesake.patching.loading import load_for_mediation
from namesake.patching.mediators import Convention, Mediator, Patch
from namesake.patching.pairs.encode import PairEncoder
from namesake.patching.pairs.texts import TextPair, parse_pairs, read_own_pairs
from namesake.patching.sweeps import sweep
from namesake.reading.rows import Row
from namesake.studies.mediation.responses import measure_responses
from namesake.studies.mediation.sweeps import screened_neurons
from namesake.studies.mediation.tables import neuron_table, screening_error, single_heads
from namesake.studies.mediation.totals import example_table, summarise

Mediators = Literal["heads", "neurons", "layers"] | Sequence[Mediator | Iterable[Mediator]]


@dataclass(frozen=True)
class MediationResult:
    summary: dict[str, Any]  # the total effect, with its interval and test
    examples: pd.DataFrame  # a row for each pair
    effects: pd.DataFrame  # a row for each mediator, or set of them
    screening: pd.DataFrame | None = None  # the estimates' error, where neurons were screened


def mediate(
    model: Any,
    pairs: str | Path | Iterable[Mapping[str, str]],
    mediators: Mediators = "heads",
    *,
    tokenizer: Any = None,
    convention: Convention = "relative",
    candidates: int | None = None,
    device: str | None = None,
    seed: int = 0,
) -> MediationResult:
    """Measure how much of a change of input's effect passes through each part of a model.

    Each pair has an original and a changed input. Its response y is the probability of its
    numerator over that of its denominator. All effects are averaged over the pairs.

    `model` is a name on the hub, a folder, or a transformers model with its `tokenizer`.
    `mediators` is a sweep's name, or a list whose entries are each patched on their own; an entry
    that is itself a list is patched together. With `candidates`, neurons are estimated by
    gradient and only that many are patched exactly.

    Example:
        >>> from namesake import mediate
        >>> pair = {
        ...     "original": "The nurse said that",
        ...     "changed": "The man said that",
        ...     "numerator": "he",
        ...     "denominator": "she",
        ... }
        >>> result = mediate("distilbert/distilgpt2", [pair], "heads")
        >>> total = result.summary["total_effect"]
        >>> top_heads = result.effects.nlargest(3, "indirect_effect")
    """
    if convention not in get_args(Convention):
        raise NamesakeError(f"the conventions are {' and '.join(get_args(Convention))}")
    if candidates is not None and (mediators != "neurons" or candidates < 1):
        raise NamesakeError('candidates is a positive count, and needs mediators="neurons"')
    texts = _read_pairs(pairs)
    if isinstance(model, str | Path):
        model, own = load_for_mediation(find_model(str(model)).folder)
        model, tokenizer = model.to(choose_device(device)), tokenizer or own
    elif tokenizer is None or device:
        raise NamesakeError("a loaded model needs its tokenizer, and runs on its own device")
    encoder, engine = PairEncoder(model, tokenizer), Engine(model)
    encoded = [encoder.encode(text) for text in texts]
    examples = example_table(texts, measure_responses(engine, encoder, encoded), convention, "all")
    summary = {"convention": convention, **summarise(examples, seed)}
    if candidates:
        table = screened_neurons(
            engine, encoded, encoder.kind, convention, summary["total_effect"], candidates, seed
        )
        return MediationResult(summary, examples, table, screening_error(table))
    if mediators == "heads":
        summary["head_site"] = site = engine.head_site(encoded)
        plan = plans.each_head(engine.shape, site)
    else:
        plan = _plan(mediators, engine, encoder)
    effects = sweep(engine, encoded, plan, convention).means()
    if mediators == "heads":
        effects = single_heads(effects)
    elif mediators == "neurons":
        effects = neuron_table(effects, None)
    return MediationResult(summary, examples, effects)


def _read_pairs(pairs: str | Path | Iterable[Mapping[str, str]]) -> list[TextPair]:
    if isinstance(pairs, str | Path):
        return read_own_pairs(Path(pairs))
    records = pairs.to_dict("records") if isinstance(pairs, pd.DataFrame) else pairs
    rows = [
        Row("pairs", f"row {index}", {key: v for key, v in record.items() if v == v})  # drops NaN
        for index, record in enumerate(records)
    ]
    if not rows:
        raise NamesakeError("there are no pairs")
    return parse_pairs(rows)


def _plan(mediators: Mediators, engine: Engine, encoder: PairEncoder) -> plans.Plan:
    shape = engine.shape
    if mediators == "layers":
        return plans.each_layer(shape, engine.sites)
    if mediators == "neurons":
        return plans.each_neuron(plans.neuron_labels(shape, encoder.kind), shape, encoder.kind)
    if isinstance(mediators, str | Mediator):
        raise NamesakeError('mediators is "heads", "neurons", "layers" or a list')
    patches: list[Patch] = [[m] if isinstance(m, Mediator) else list(m) for m in mediators]
    return plans.Plan(pd.DataFrame({"mediators": pd.Series(patches, dtype=object)}), patches)
