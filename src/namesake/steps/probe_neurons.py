"""Factorise one checkpoint's neuron activations on one template."""

from pathlib import Path

from namesake.probing.checkpoint import open_inputs
from namesake.studies.first_names.neurons.probe import neuron_components
from namesake.studies.first_names.probing.store import write_probe


def run(
    *,
    weights: Path,
    templates: Path,
    lists: Path,
    probe: Path,
    model: str,
    epoch: int,
    seed: int,
    template: str | None,
    names: int,
    components: int,
) -> None:
    scorer, all_templates, all_names = open_inputs(weights, templates, lists)
    shown = all_names.groupby(["group", "sex"], sort=False).head(names)
    write_probe(
        probe,
        "neurons",
        model,
        epoch,
        lambda: neuron_components(scorer, all_templates, shown, template, components, seed),
    )
