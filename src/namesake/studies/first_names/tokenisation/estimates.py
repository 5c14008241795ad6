"""Effects between lists matched on token count, and measures by frequency and token count."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from namesake.audit.design.contrasts import OWN, Contrast, NameList
from namesake.audit.estimates.effects import COLUMNS, SPREAD, adjusted
from namesake.audit.estimates.estimator import Estimator
from namesake.audit.outcomes import by_checkpoint, read_grid
from namesake.reporting.tables import write_table
from namesake.stats.measures import MISSING, Roster, divide
from namesake.stats.spread import Spread
from namesake.storage.formats import Record
from namesake.storage.tsv import write_tsv
from namesake.studies.first_names.design import load_panel, load_panel_design
from namesake.studies.first_names.tokenisation.matching import (
    LONG_FREQUENT,
    SHORT_RARE,
    TOKEN_COUNTS,
    bin_group,
)
from namesake.studies.first_names.tokenisation.report import bins_table, matched_table

_COLUMNS = [column for column in COLUMNS if column not in ("stage", "chance")]
_MIN_NAMES = 2  # agreement needs a pair


def matched_effects(estimator: Estimator, panel: pd.DataFrame) -> Iterator[Record]:
    """Yield the direct effects between the matched lists. The estimator's names are the panel's."""
    sexes = pd.factorize(panel["sex"])[0]
    for (first, second), matching, sides in _comparisons(panel):
        if estimator.design.blocks > 1:
            sides = _in_whole_blocks(sides, sexes, estimator.design.name_block)
        label, names = f"{first} → {second}", min(int(side.sum()) for side in sides)
        facts: Record = {"matching": matching, "names": names}
        facts["names_wanted"] = int((panel["group"] == "MOST").sum())
        for place, side in zip(("first", "second"), sides, strict=True):
            facts[f"{place}_tokens"] = panel["tokens"][side].mean()
            facts[f"{place}_births"] = panel["births"][side].median()
        if names >= _MIN_NAMES:
            rows = list(estimator.direct(Contrast((first, second), *sides, sexes, (OWN,))))
        else:
            nothing = {"kind": "direct", "subject": label, "templates": 0}
            rows = [nothing | {"measure": name} for name in estimator.list_measures((OWN,))]
        yield from (row | facts for row in rows)


def binned_agreement(
    estimator: Estimator, panel: pd.DataFrame, bins: Sequence[int]
) -> Iterator[Record]:
    """Yield the agreement for each bin and token count, with no estimate if it has no names."""
    sexes = pd.factorize(panel["sex"])[0]
    agreement = estimator.list_measures((OWN,))["agreement"]
    for number, (lower, upper) in enumerate(zip([0, *bins], [*bins, np.inf], strict=True)):
        for tokens in TOKEN_COUNTS:
            group = bin_group(number, tokens)
            members = (panel["group"] == group).to_numpy()
            row: Record = {"names": 0, "templates": 0}
            if members.any():
                names = NameList(group, members, sexes, (OWN,))
                row = estimator.level("list", "agreement", names, agreement)
            yield row | {"births_from": lower, "births_below": upper, "tokens": tokens}


def name_distances(estimator: Estimator, panel: pd.DataFrame) -> pd.DataFrame:
    """Return how far each name's scores lie from those of the panel's other names of its sex.

    Names meet different templates in a sampled design, so `relative` divides that distance by the
    mean for all names of the sex in the same templates.
    """
    spread = estimator.list_measures((OWN,))[SPREAD]
    assert isinstance(spread, Spread)
    members = ~panel.duplicated(["name", "sex"]).to_numpy()
    roster = Roster(members, pd.factorize(panel["sex"])[0], estimator.design.sampling)
    within = np.tile(np.eye(len(roster.kinds)), (len(roster.per_name), 1, 1))
    (sums,), (seen,) = spread.distances(roster, within), roster.cut(spread.places) != MISSING
    peers = (seen @ roster.member)[:, roster.strata]
    own = np.where(seen, divide(sums, peers - 1), np.nan)
    usual = (np.nan_to_num(own) @ roster.member)[:, roster.strata] / np.maximum(peers, 1)
    is_known, total = ~np.isnan(own), np.nansum(own, axis=0)
    return panel.loc[members, ["name", "sex", "births", "tokens"]].assign(
        distance=divide(total, is_known.sum(axis=0)),
        relative=divide(total, (usual * is_known).sum(axis=0)),
        templates=is_known.sum(axis=0),
    )


def tabulate_tokenisation(
    *,
    scores: list[Path],
    panels: list[Path],
    templates: Path,
    tables: list[Path],
    printed: list[Path],
    distances: Path,
    bins: list[int],
    share: float,
    seed: int,
) -> None:
    """Estimate the effects between matched lists, agreement in bins, and each name's distance.

    `panels` has a file for each model, in the order of their scores.
    """
    matched, binned, by_name = [], [], []
    for ((model, epoch), paths), path in zip(by_checkpoint(scores).items(), panels, strict=True):
        estimator = Estimator(read_grid(load_panel_design(templates, path, share, seed), paths))
        identity, panel = {"model": model, "epoch": epoch}, load_panel(path)
        matched.append(adjusted(identity | row for row in matched_effects(estimator, panel)))
        binned += [identity | row for row in binned_agreement(estimator, panel, bins)]
        own = name_distances(estimator, panel)
        by_name.append(own.assign(**identity)[[*identity, *own]])
    write_tsv(distances, pd.concat(by_name))
    effects = pd.concat(matched, ignore_index=True)
    effects = effects.reindex(columns=[*_COLUMNS, *effects.columns.drop(COLUMNS, errors="ignore")])
    laid_out = {
        "matched": matched_table(effects),
        "frequency_bins": bins_table(pd.DataFrame(binned)),
    }
    for path in (*tables, *printed):
        write_table(laid_out[path.stem], path)


def _in_whole_blocks(
    sides: tuple[np.ndarray, np.ndarray], sexes: np.ndarray, blocks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Keep only the blocks of the design in which both sides have two names of each sex.

    Elsewhere the pairs mix the sexes differently. Blocks are random, so this biases nothing.
    """
    is_whole = np.ones(blocks.max() + 1, dtype=bool)
    for side in sides:
        for sex in np.unique(sexes[side]):
            counts = np.bincount(blocks[side & (sexes == sex)], minlength=len(is_whole))
            is_whole &= counts >= _MIN_NAMES
    return sides[0] & is_whole[blocks], sides[1] & is_whole[blocks]


def _comparisons(
    panel: pd.DataFrame,
) -> Iterator[tuple[tuple[str, str], str, tuple[np.ndarray, np.ndarray]]]:
    """Yield each contrast's two labels, how its lists are matched, and their rows of the panel."""

    def members(group: str) -> np.ndarray:
        return (panel["group"] == group).to_numpy()

    def partnered(group: str, other: str) -> np.ndarray:
        partners = (panel["partner"] + panel["sex"])[members(other)]
        return members(group) & (panel["name"] + panel["sex"]).isin(partners).to_numpy()

    def as_many(group: str, other: str) -> np.ndarray:
        """Mark a group's first names, as many of each sex as the other group has."""
        quota = panel["sex"].map(panel["sex"][members(other)].value_counts())
        return members(group) & (panel.groupby(["group", "sex"]).cumcount() < quota).to_numpy()

    short, long = members(SHORT_RARE), members(LONG_FREQUENT)
    yield ("MOST", "LEAST"), "as drawn", (members("MOST"), members("LEAST"))
    yield ("MOST", SHORT_RARE), "equal tokens", (partnered("MOST", SHORT_RARE), short)
    yield (LONG_FREQUENT, "LEAST"), "equal tokens", (long, partnered("LEAST", LONG_FREQUENT))
    yield ("MOST", LONG_FREQUENT), "unequal tokens", (as_many("MOST", LONG_FREQUENT), long)
    yield (SHORT_RARE, "LEAST"), "unequal tokens", (short, as_many("LEAST", SHORT_RARE))
