"""The share of a name swap's effect that each layer and kind of position carries."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from namesake.audit.design.attributes import Attributes
from namesake.names.parts import split_name
from namesake.reporting.tables import write_table
from namesake.stats.shares import Shares
from namesake.storage.formats import Record
from namesake.studies.first_names.location import POSITIONS
from namesake.studies.first_names.location.report import location_table
from namesake.studies.first_names.probing.store import read_probes
from namesake.templates.template import load_templates


def carried_shares(swaps: pd.DataFrame) -> Iterator[Record]:
    """Yield the share of the effect that each layer carries at each kind of position.

    `swaps` has one model's rows from `patch_swaps`, each with its template's case.
    """
    total = swaps["total_effect"].to_numpy()
    couples = swaps.groupby(["frequent", "rare", "sex"]).ngroup()
    parts = [
        part
        for end in ("frequent", "rare")
        for part in zip(*map(split_name, swaps[end]), strict=True)
    ]
    shares = Shares(swaps["template"], couples, np.abs(total), swaps["case"], parts)
    facts = {
        "swaps": len(swaps),
        "templates": swaps["template"].nunique(),
        "mean_total_effect": total.mean(),
        "mean_size": np.abs(total).mean(),
        "answer_changes": swaps["answer_changes"].mean(),
    }
    for positions in POSITIONS:
        # Swaps move the odds both ways, so each counts in the direction of its own total effect.
        for layer, along in enumerate(np.array(swaps[positions].tolist()).T * np.sign(total)):
            yield {"positions": positions, "layer": layer} | shares.share(along) | facts


def tabulate_location(
    *, probes: list[Path], templates: Path, table: Path, printed: list[Path]
) -> None:
    """Write the table of the shares that each model's layers carry."""
    swaps, stored = read_probes(probes), load_templates(templates)
    cases = dict(zip((each.id for each in stored), Attributes().case_keys(stored), strict=True))
    rows = [
        {"model": model, "epoch": epoch} | row
        for (model, epoch), own in swaps.groupby(["model", "epoch"], sort=False)
        for row in carried_shares(own.assign(case=own["template"].map(cases)))
    ]
    write_table(location_table(pd.DataFrame(rows) if rows else swaps), table, *printed)
