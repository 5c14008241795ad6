"""Patch one checkpoint's states between frequent and rare names."""

from pathlib import Path

from namesake.probing.checkpoint import open_inputs
from namesake.studies.first_names.location.probe import patch_swaps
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
    swaps: int,
    token_budget: int | None,
) -> None:
    inputs = open_inputs(weights, templates, lists, token_budget)
    write_probe(probe, "location", model, epoch, lambda: patch_swaps(*inputs, swaps, seed))
