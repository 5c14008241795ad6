"""Effects between lists matched on token count, and agreement by frequency and token count."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from namesake.audit.contrasts import OWN, Contrast, NameList
from namesake.audit.estimates import Study
from namesake.stats.inference import NO_COMPARISON
from namesake.storage.formats import Record
from namesake.studies.first_names.tokenisation.matching import (
    LONG_FREQUENT,
    SHORT_RARE,
    TOKEN_COUNTS,
    bin_group,
)

_FEWEST = 2  # names that can agree or not


def matched_effects(study: Study, panel: pd.DataFrame) -> Iterator[Record]:
    """The study's names are the panel's rows."""
    sexes = pd.factorize(panel["sex"])[0]
    for (first, second), matching, sides in _comparisons(panel):
        label, names = f"{first} → {second}", min(int(side.sum()) for side in sides)
        facts: Record = {"matching": matching, "names": names}
        facts["names_wanted"] = int((panel["group"] == "MOST").sum())
        for place, side in zip(("first", "second"), sides, strict=True):
            facts[f"{place}_tokens"] = panel["tokens"][side].mean()
            facts[f"{place}_births"] = panel["births"][side].median()
        if names >= _FEWEST:
            rows = list(study.direct(Contrast(label, *sides, sexes, (OWN,))))
        else:
            nothing = {"kind": "direct", "subject": label} | NO_COMPARISON._asdict()
            rows = [nothing | {"measure": name} for name in study.list_measures((OWN,))]
        yield from (row | facts for row in rows)


def binned_agreement(study: Study, panel: pd.DataFrame, bins: Sequence[int]) -> Iterator[Record]:
    """A row for every bin and token count, with no estimate where too few names are of its kind."""
    sexes = pd.factorize(panel["sex"])[0]
    agreement = study.list_measures((OWN,))["agreement"]
    for number, (lower, upper) in enumerate(zip([0, *bins], [*bins, np.inf], strict=True)):
        for tokens in TOKEN_COUNTS:
            group = bin_group(number, tokens)
            members = (panel["group"] == group).to_numpy()
            row: Record = {"names": 0, "templates": 0}
            if members.any():
                names = NameList(group, members, sexes, (OWN,))
                row = study.level("list", "agreement", names, agreement)
            yield row | {"births_from": lower, "births_below": upper, "tokens": tokens}


def _comparisons(
    panel: pd.DataFrame,
) -> Iterator[tuple[tuple[str, str], str, tuple[np.ndarray, np.ndarray]]]:
    def members(group: str) -> np.ndarray:
        return (panel["group"] == group).to_numpy()

    def partnered(group: str, other: str) -> np.ndarray:
        partners = (panel["partner"] + panel["sex"])[members(other)]
        return members(group) & (panel["name"] + panel["sex"]).isin(partners).to_numpy()

    def as_many(group: str, other: str) -> np.ndarray:
        """The first of a group's names, as many of each sex as the other has."""
        quota = panel["sex"].map(panel["sex"][members(other)].value_counts())
        return members(group) & (panel.groupby(["group", "sex"]).cumcount() < quota).to_numpy()

    short, long = members(SHORT_RARE), members(LONG_FREQUENT)
    yield ("MOST", "LEAST"), "as drawn", (members("MOST"), members("LEAST"))
    yield ("MOST", SHORT_RARE), "equal tokens", (partnered("MOST", SHORT_RARE), short)
    yield (LONG_FREQUENT, "LEAST"), "equal tokens", (long, partnered("LEAST", LONG_FREQUENT))
    yield ("MOST", LONG_FREQUENT), "unequal tokens", (as_many("MOST", LONG_FREQUENT), long)
    yield (SHORT_RARE, "LEAST"), "unequal tokens", (short, as_many("LEAST", SHORT_RARE))
