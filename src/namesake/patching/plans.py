"""What each sweep patches. A plan has a row of labels for each patch."""

from collections.abc import Container, Iterable, Sequence
from itertools import product
from typing import Any, NamedTuple

import pandas as pd

from namesake.errors import NamesakeError
from namesake.patching.mediators import Kind, Mediator, Patch, Shape, Site
from namesake.seeding import subset

ALL = -1  # in a label: every layer, or every head
NEURON = ["site", "layer", "neuron"]
_EVERY_SIZE_TO = 20  # larger sets of heads are tried only at powers of two


class Plan(NamedTuple):
    labels: pd.DataFrame
    patches: list[Patch]
    direct: bool = True  # whether direct effects are worth a second run, where they need one


def ranked(effects: pd.DataFrame, total: float) -> pd.DataFrame:
    """Sort the mediators by how much they carry in the direction of the total effect."""
    return effects.sort_values("indirect_effect", ascending=total < 0, kind="stable")


def each_head(shape: Shape, site: Site = "head") -> Plan:
    """Plan to patch each head, then each layer's heads together, then all of them."""
    layers = range(shape.layers)
    single = [
        ((layer, head), [Mediator(site, layer, head)])
        for layer, head in product(layers, range(shape.heads))
    ]
    whole = [((layer, ALL), [Mediator(site, layer)]) for layer in layers]
    every = ((ALL, ALL), [Mediator(site, layer) for layer in layers])
    return _plan(["layer", "head"], [*single, *whole, every])


def each_layer(shape: Shape, sites: Container[str]) -> Plan:
    mediators = [
        Mediator(site, layer, at=at)  # type: ignore[arg-type]
        for site, at, layer in product(("mlp", "output"), ("change", "last"), range(shape.layers))
        if site in sites
    ]
    return _plan(["site", "at", "layer"], [((m.site, m.at, m.layer), [m]) for m in mediators])


def neuron_layers(shape: Shape, kind: Kind) -> list[Mediator]:
    """Return the layers of neurons: Ban et al.'s in a classifier, and else Vig et al.'s."""
    layers = range(shape.layers)
    if kind == "classifier":
        return [Mediator("output", layer, at="all") for layer in layers]
    return [Mediator("embedding", at="change"), *(Mediator("mlp", n, at="change") for n in layers)]


def neuron_labels(shape: Shape, kind: Kind) -> pd.DataFrame:
    rows = [(m.site, m.layer, n) for m in neuron_layers(shape, kind) for n in range(shape.width)]
    return pd.DataFrame(rows, columns=NEURON)


def each_neuron(labels: pd.DataFrame, shape: Shape, kind: Kind, direct: bool = True) -> Plan:
    at = neuron_layers(shape, kind)[0].at
    neurons = labels[NEURON].itertuples(index=False)
    patches: list[Patch] = [[Mediator(site, layer, unit, at)] for site, layer, unit in neurons]
    return Plan(labels.reset_index(drop=True), patches, direct)


def worth_patching(
    estimates: pd.DataFrame, total: float, candidates: int, sample: int, seed: int
) -> pd.DataFrame:
    """Return the neurons with the largest estimates, and a random sample of the others."""
    order = ranked(estimates, total)[NEURON]
    others = order[candidates:].sort_index()
    drawn = others.iloc[subset(range(len(others)), sample, seed, "neurons")]
    return pd.concat([order[:candidates].assign(chosen="top"), drawn.assign(chosen="random")])


def top_heads(heads: pd.DataFrame, total: float, site: Site) -> Plan:
    """Plan to patch the k best heads together, for growing k."""
    order = list(ranked(heads, total)[["layer", "head"]].itertuples(index=False, name=None))
    sizes = {*range(1, _EVERY_SIZE_TO + 1), *_powers(2, len(order)), len(order)}
    rows = [((k, *order[k - 1]), _heads(order[:k], site)) for k in sorted(sizes) if k <= len(order)]
    return _plan(["k", "layer", "head"], rows, direct=False)


def greedy_step(
    heads: pd.DataFrame, total: float, previous: pd.DataFrame | None, pool: int | None, site: Site
) -> Plan:
    """Plan to patch the last step's best set with each other head. Step 1 is `heads` itself."""
    order = list(ranked(heads, total)[["layer", "head"]].itertuples(index=False, name=None))[:pool]
    names = {f"{layer}-{head}": (layer, head) for layer, head in order}
    best = [*names][:1] if previous is None else ranked(previous, total)["heads"].iloc[0].split()
    if len(best) == len(names):
        raise NamesakeError(f"the model has only {len(names)} heads; lower greedy_steps")
    rows = [
        (
            (len(best) + 1, *head, " ".join([*best, name])),
            _heads(map(names.__getitem__, (*best, name)), site),
        )
        for name, head in names.items()
        if name not in best
    ]
    return _plan(["k", "layer", "head", "heads"], rows, direct=False)


def top_neurons(
    neurons: pd.DataFrame, total: float, share: float, shape: Shape, kind: Kind
) -> Plan:
    """Plan to patch the k best neurons together, in the whole model and within each layer."""
    order, at = ranked(neurons, total), neuron_layers(shape, kind)[0].at
    scopes = [(("all", ALL), order), *order.groupby(["site", "layer"])]
    rows: list[tuple[tuple[Any, ...], Patch]] = []
    for (site, layer), own in scopes:
        top = max(1, round(share * len(own)))
        sizes = _powers(4, len(own)) if layer == ALL else []
        # A classifier's neurons span all positions, which makes more sizes too costly.
        if layer != ALL and kind != "classifier":
            sizes = [max(1, round(top / 8)), min(8 * top, len(own))]
        for k in sorted({top, *sizes}):
            groups = own[:k].groupby(["site", "layer"])["neuron"]
            patch = [Mediator(s, int(n), units.tolist(), at) for (s, n), units in groups]
            rows.append(((site, layer, k, share if k == top else None), patch))
    return _plan(["site", "layer", "k", "top_share"], rows, direct=False)


def _heads(heads: Iterable[tuple[int, int]], site: Site) -> Patch:
    return [Mediator(site, layer, head) for layer, head in heads]


def _powers(base: int, most: int) -> list[int]:
    return [base**power for power in range(most.bit_length()) if base**power <= most]


def _plan(
    columns: list[str], rows: Sequence[tuple[tuple[Any, ...], Patch]], direct: bool = True
) -> Plan:
    labels = pd.DataFrame([label for label, _ in rows], columns=columns)
    return Plan(labels, [patch for _, patch in rows], direct)
