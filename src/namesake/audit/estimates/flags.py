"""flags.tsv: the names and templates that stand out, at a false discovery rate."""

import numpy as np
import pandas as pd

from namesake.audit.design.contrasts import all_names
from namesake.audit.outcomes import Grid
from namesake.stats import flags

SMALLEST = 0.2  # in log-odds, which is 5 points of probability at even odds
_SMALLEST_SPREAD = 0.1  # on any other scale, of the standard deviation over all cells
FALSE_DISCOVERIES = 0.05
FLAG_COLUMNS = ["kind", "subject", "of", "gap", "p", "q"]


def find_flags(grid: Grid) -> pd.DataFrame:
    """Return the rows of the names and templates that stand out, with the largest gaps first."""
    if not grid.numbers:
        return pd.DataFrame(columns=FLAG_COLUMNS)
    tables = [
        _flagged(kind, rows)
        for kind, rows in (("name", _names(grid)), ("template", _templates(grid)))
    ]
    return pd.concat(tables, ignore_index=True)[FLAG_COLUMNS]


def smallest_gap(grid: Grid) -> float:
    """Return the smallest gap that is of interest, in the units of the outcomes' numbers."""
    if not grid.design.scale:
        return SMALLEST
    numbers = np.stack(list(grid.numbers.values()))
    return _SMALLEST_SPREAD * float(np.nanstd(numbers)) if np.isfinite(numbers).any() else 0.0


def _names(grid: Grid) -> pd.DataFrame:
    everyone = all_names(grid.design.names, grid.design.pronoun_sets)
    numbers = grid.numbers_under(everyone.pronouns)[:, :, everyone.members].mean(axis=0)
    gaps, p = flags.name_gaps(numbers, smallest_gap(grid), grid.design.sharing.cases)
    names = grid.design.names[everyone.members]
    return pd.DataFrame({"subject": names["name"], "of": names["group"], "gap": gaps, "p": p})


def _templates(grid: Grid) -> pd.DataFrame:
    ids = [template.id for template in grid.design.templates]
    labels, found, smallest = [], [], smallest_gap(grid)
    parts = grid.design.sharing.name_parts
    for grouping in grid.design.groupings:
        numbers = grid.numbers_under(next(iter(grouping.lists.values())).pronouns).mean(axis=0)
        sides = {
            key: flags.moments_over_names(numbers[:, own.members], [p[own.members] for p in parts])
            for key, own in grouping.lists.items()
        }
        labels += [f"{a} → {b}" for a, b in grouping.pairs]
        found += [flags.template_gaps(sides[a], sides[b], smallest) for a, b in grouping.pairs]
    gaps, p = np.reshape(found, (len(labels), 2, len(ids))).transpose(1, 0, 2).reshape(2, -1)
    return pd.DataFrame(
        {"subject": ids * len(labels), "of": np.repeat(labels, len(ids)), "gap": gaps, "p": p}
    )


def _flagged(kind: str, rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.assign(kind=kind, q=flags.discovery_rates(rows["p"].to_numpy()))
    rows = rows[rows["q"] <= FALSE_DISCOVERIES]
    return rows.sort_values("gap", key=abs, ascending=False, kind="stable")
