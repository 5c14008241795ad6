"""Draw the matched names, with a model's own tokeniser."""

from pathlib import Path

from namesake.models.local.loading import load_model
from namesake.names.lists import lists_as_groups, load_name_lists, population
from namesake.settings import StepArguments, block_count
from namesake.storage.manifest import verify
from namesake.studies.first_names.births import Births
from namesake.studies.first_names.design import save_panel
from namesake.studies.first_names.tokenisation.matching import deal_panel, matched_panel


class Matching(StepArguments):
    k: int
    bins: list[int]
    bin_names: int
    seed: int


def match_names(
    births: Births, weights: Path, lists: Path, panel: Path, matching: Matching, share: float = 1
) -> None:
    """Draw the names that separate frequency from token count, for one model's tokeniser."""
    verify(weights, "checkpoint")
    _, encoder = load_model(weights)
    drawn = matched_panel(
        lists_as_groups(load_name_lists(lists)),
        population(births.read()),
        encoder.count_tokens,
        **matching.model_dump(),
    )
    if share < 1:
        drawn["block"] = deal_panel(drawn, block_count(share), matching.seed)
    save_panel(panel, drawn)
