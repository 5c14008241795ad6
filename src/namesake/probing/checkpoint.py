"""Open what every probe needs."""

from pathlib import Path

import pandas as pd

from namesake.audit.design import lists_as_groups
from namesake.models.scorer import Scorer
from namesake.names.lists import load_name_lists
from namesake.scoring.settings import ScorerSettings
from namesake.storage.manifest import verify
from namesake.templates.store import load_templates
from namesake.templates.template import Template


def open_inputs(
    weights: Path, templates: Path, lists: Path, token_budget: int | None = None
) -> tuple[Scorer, list[Template], pd.DataFrame]:
    """A probe reads small differences, so it runs in float32 whatever the scores' precision."""
    verify(weights, "checkpoint")
    scorer = Scorer.load(weights, ScorerSettings(token_budget=token_budget))
    return scorer, load_templates(templates), lists_as_groups(load_name_lists(lists))
