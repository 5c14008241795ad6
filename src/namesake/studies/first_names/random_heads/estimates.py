"""Each direct effect under each random head, and over all of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from namesake.audit.design.contrasts import OWN
from namesake.audit.design.design import Design
from namesake.audit.estimates.estimator import list_measures
from namesake.audit.outcomes import Grid
from namesake.reporting.tables import write_table
from namesake.stats.inference import Means, Relative, quotient
from namesake.stats.measures import MISSING, Roster, Side
from namesake.storage.formats import Record, read_document
from namesake.studies.first_names.design import ListsDesign
from namesake.studies.first_names.random_heads.report import heads_table
from namesake.studies.first_names.random_heads.store import unpack_answers

_COLUMNS = (
    "model epoch measure contrast head effect low high p heads positive "
    "head_low head_high smallest largest templates"
)


class _SumOverHeads:
    """A running sum of one effect's two lists, so that one head is in memory at a time."""

    def __init__(self) -> None:
        self.totals: list[Side] = []
        self.by_head: list[np.ndarray] = []

    def add(self, sides: Sequence[Side]) -> None:
        values = np.stack([side.values for side in sides])
        usable = values[:, ~np.isnan(values).any(axis=0)]
        self.by_head.append(usable.mean(axis=1) if usable.size else np.full(2, np.nan))
        if self.totals:
            sides = [
                replace(
                    new, values=new.values + old.values, residuals=new.residuals + old.residuals
                )
                for new, old in zip(sides, self.totals, strict=True)
            ]
        self.totals = list(sides)

    def rows(self, template_blocks: np.ndarray) -> list[Record]:
        count = len(self.by_head)
        averaged = [replace(side.scaled(1 / count), reach=side.reach) for side in self.totals]
        means = Means(averaged, template_blocks, np.array(self.by_head).T)
        effect, each = Relative(means), np.array([quotient(*pair) - 1 for pair in self.by_head])
        overall: Record = dict(zip(("low", "high"), effect.interval(), strict=True))
        overall |= {"effect": effect.estimate, "p": effect.p, "templates": means.templates}
        # No interpolation, since an effect over a base of zero is infinite.
        spread = np.quantile(each, [0.025, 0.975, 0, 1], method="nearest")
        overall |= dict(zip(("head_low", "head_high", "smallest", "largest"), spread, strict=True))
        overall |= {"heads": count, "positive": np.mean(each > 0)}
        return [overall, *({"head": head, "effect": one} for head, one in enumerate(each))]


def over_heads(design: Design, grids: Iterable[Grid]) -> Iterator[Record]:
    """Yield each effect over all heads, and then under each. `grids` has one for each head."""
    rosters = {
        each.label: [
            Roster(side, each.strata, design.sampling) for side in (each.first, each.second)
        ]
        for each in design.contrasts
        if each.pronouns == (OWN,)
    }
    sums: dict[tuple[str, str], _SumOverHeads] = defaultdict(_SumOverHeads)
    for grid in grids:
        for name, measure in list_measures(grid, (OWN,)).items():
            for label, pair in rosters.items():
                sums[name, label].add([*map(measure.side, pair)])
    for (name, label), total in sums.items():
        identity = {"measure": name, "contrast": label}
        yield from (identity | row for row in total.rows(design.template_block))


def head_grids(design: Design, rows: Sequence[Record]) -> Iterator[Grid]:
    offered = design.offered
    stored = {design.index_of[row["template"]]: unpack_answers(row) for row in rows}
    for head in range(rows[0]["heads"]):
        answers = np.full(offered.shape, MISSING, dtype=np.int16)
        for index, own in stored.items():
            answers[index, offered[index]] = own[head]
        yield Grid(design, dict.fromkeys(design.pronoun_sets, answers), {})


def tabulate_random_heads(
    probes: list[Path], stored: ListsDesign, table: Path, printed: list[Path]
) -> None:
    """Write the table of each model's effects over its random heads."""
    design = stored.load()
    rows = [
        {"model": probe["model"], "epoch": probe["epoch"]} | row
        for probe in (read_document(path, "probe") for path in probes)
        if probe["rows"]
        for row in over_heads(design, head_grids(design, probe["rows"]))
    ]
    data = pd.DataFrame(rows, columns=_COLUMNS.split())
    whole_numbers = dict.fromkeys(("head", "heads", "templates"), "Int64")
    write_table(heads_table(data.astype(whole_numbers)), table, *printed)
