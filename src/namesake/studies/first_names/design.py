"""A panel: groups of names beyond the four lists, each name scored with its own pronouns."""

from pathlib import Path

import pandas as pd

from namesake.storage.formats import read_records, write_records


def save_panel(path: Path, panel: pd.DataFrame) -> None:
    """The columns are name, sex and group, and whatever else an analysis wants to keep."""
    write_records(path, "panel", panel.to_dict("records"))


def load_panel(path: Path) -> pd.DataFrame:
    return pd.DataFrame(read_records(path, "panel"))
