"""The study's designs, from the files of a run.

A panel has groups of names beyond the four lists, each name scored with its own pronouns.
"""

from pathlib import Path

import pandas as pd

from namesake.audit.design.design import Design
from namesake.names.lists import lists_as_groups, load_name_lists
from namesake.settings import StepArguments
from namesake.storage.formats import read_records, write_records
from namesake.studies.first_names.groups import load_groups
from namesake.templates.template import load_templates


class ListsDesign(StepArguments):
    """A run's design, which the scoring and the statistics must see alike."""

    templates: Path
    lists: Path
    share: float
    seed: int

    def load(self) -> Design:
        names, by = load_groups(self.lists) or (lists_as_groups(load_name_lists(self.lists)), ())
        templates = load_templates(self.templates)
        return Design(templates, names, share=self.share, seed=self.seed, by=by)


def load_panel_design(templates: Path, panel: Path, share: float, seed: int) -> Design:
    names = load_panel(panel)
    dealt = names["block"].to_numpy() if "block" in names else None
    return Design(
        load_templates(templates),
        names,
        share=share,
        seed=seed,
        own_pronouns=True,
        name_block=dealt,
    )


def save_panel(path: Path, panel: pd.DataFrame) -> None:
    """Store a panel, whose columns are name, sex, group, perhaps block, and any others."""
    write_records(path, "panel", panel.to_dict("records"))


def load_panel(path: Path) -> pd.DataFrame:
    return pd.DataFrame(read_records(path, "panel"))
