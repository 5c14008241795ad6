"""Measure how alike one checkpoint's vectors for different names are."""

from pathlib import Path

from namesake.probing.checkpoint import open_inputs
from namesake.studies.first_names.contextualisation.probe import contextualisation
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
    token_budget: int | None,
) -> None:
    inputs = open_inputs(weights, templates, lists, token_budget)
    write_probe(probe, "contextualisation", model, epoch, lambda: contextualisation(*inputs, seed))
