"""Draw the matched names, with a model's own tokeniser."""

from pathlib import Path

from namesake.models.local.loading import load_model
from namesake.names.counts import read_name_counts
from namesake.names.lists import lists_as_groups, load_name_lists, population
from namesake.names.table import EVERYTHING, Picking
from namesake.settings import block_count
from namesake.storage.manifest import data_file, verify
from namesake.studies.first_names.design import save_panel
from namesake.studies.first_names.tokenisation.matching import deal_panel, matched_panel


def match_names(
    *,
    source: Path,
    years: tuple[int, int],
    picking: Picking = EVERYTHING,
    weights: Path,
    lists: Path,
    panel: Path,
    k: int,
    bins: list[int],
    bin_names: int,
    seed: int,
    share: float = 1,
) -> None:
    """Draw the names that separate frequency from token count, for one model's tokeniser."""
    verify(weights, "checkpoint")
    _, encoder = load_model(weights)
    drawn = matched_panel(
        lists_as_groups(load_name_lists(lists)),
        population(read_name_counts(data_file(source), picking, years=years)),
        encoder.count_tokens,
        k=k,
        bins=bins,
        bin_names=bin_names,
        seed=seed,
    )
    if share < 1:
        drawn["block"] = deal_panel(drawn, block_count(share), seed)
    save_panel(panel, drawn)
