"""The comparisons that a table of names allows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from namesake.errors import NamesakeError

OWN = "own"  # each name takes the pronouns of its sex
SEXES = {"FEMALE": "F", "MALE": "M"}
# Two sides whose shares of each stratum are this close are compared within the strata.
_ALIKE_MIX = 0.05


@dataclass(frozen=True)
class Contrast:
    label: str
    first: np.ndarray  # masks over the names
    second: np.ndarray
    strata: np.ndarray  # names are compared, relabelled and resampled within these
    pronouns: tuple[str, ...]  # the measure is averaged over these
    caveat: str = ""


@dataclass(frozen=True)
class NameList:
    label: str
    members: np.ndarray
    strata: np.ndarray
    pronouns: tuple[str, ...]


def plan_contrasts(
    names: pd.DataFrame, pronoun_sets: Sequence[str], pairs: Sequence[tuple[str, str]] = ()
) -> list[Contrast]:
    """Between groups (each pair of them unless `pairs` is given), and between the sexes."""
    groups = _groups(names)
    if unknown := [group for pair in pairs for group in pair if group not in groups]:
        known = ", ".join(map(repr, groups)) or "none"
        raise NamesakeError(f"there is no group {unknown[0]!r}; the groups are: {known}")
    if any(a == b for a, b in pairs):
        raise NamesakeError("a contrast needs two different groups")
    fixed, usual = _fixed(pronoun_sets), _usual(names, pronoun_sets)
    group, sex = names["group"], names["sex"]
    male, female = sex == "M", sex == "F"

    by_group, by_sex, extra = [], [], []
    for a, b in dict.fromkeys(pairs or combinations(groups, 2)):
        sides = group == a, group == b
        by_group.append(_contrast(f"{a} → {b}", names, *sides, "sex", usual))
        if _is_frequency_study(names) and male.any() and female.any():
            for word, mask in (("MALE", male), ("FEMALE", female)):
                within = sides[0] & mask, sides[1] & mask
                extra.append(_contrast(f"{a} {word} → {b} {word}", names, *within, "sex", usual))
        if "they" in pronoun_sets and "they" not in fixed:
            extra.append(_contrast(f"{a} → {b}, they", names, *sides, "sex", ("they",)))
    if male.any() and female.any():
        if {"she", "he"} <= set(pronoun_sets):
            by_sex.append(_contrast("MALE → FEMALE", names, male, female, "group", (OWN,)))
        extra.append(_contrast("MALE → FEMALE, same pronouns", names, male, female, "group", fixed))
    return by_group + by_sex + extra


def plan_lists(names: pd.DataFrame, pronoun_sets: Sequence[str]) -> list[NameList]:
    usual = _usual(names, pronoun_sets)
    masks = [(group, names["group"] == group) for group in _groups(names)]
    masks += [(word, names["sex"] == sex) for word, sex in SEXES.items()]
    return [
        NameList(label, _distinct(names, mask, usual), _cells(names), usual)
        for label, mask in masks
        if mask.any()
    ] or [all_names(names, pronoun_sets)]


def all_names(names: pd.DataFrame, pronoun_sets: Sequence[str]) -> NameList:
    """Every name once, with the pronouns held fixed: between two of them only the name differs."""
    everyone = pd.Series(True, index=names.index)
    pronouns = tuple(pronoun_sets)
    return NameList("ALL", _distinct(names, everyone, pronouns), _cells(names), pronouns)


def _contrast(
    label: str,
    names: pd.DataFrame,
    first: pd.Series,
    second: pd.Series,
    by: str,
    pronouns: tuple[str, ...],
) -> Contrast:
    mixes = [names[by][side].value_counts(normalize=True) for side in (first, second)]
    alike = mixes[0].sub(mixes[1], fill_value=0).abs().max() <= _ALIKE_MIX
    strata = pd.factorize(names[by])[0] if alike else np.zeros(len(names), dtype=int)
    caveat = "" if alike else f"The two sides differ in their mix by {by}, which may explain a gap."
    sides = _distinct(names, first, pronouns), _distinct(names, second, pronouns)
    return Contrast(label, *sides, strata, pronouns, caveat)


def _distinct(names: pd.DataFrame, mask: pd.Series, pronouns: tuple[str, ...]) -> np.ndarray:
    """The same text twice in a list would agree with itself."""
    repeated = names[mask].duplicated(["name", "sex"] if pronouns == (OWN,) else ["name"])
    return names.index.isin(repeated.index[~repeated])


def _groups(names: pd.DataFrame) -> list[str]:
    """In the file's order, but MOST before LEAST, so that an effect has the paper's sign."""
    return sorted(filter(None, names["group"].unique()), key=lambda group: group != "MOST")


def _cells(names: pd.DataFrame) -> np.ndarray:
    return names.groupby(["group", "sex"]).ngroup().to_numpy()


def _is_frequency_study(names: pd.DataFrame) -> bool:
    return set(names["group"]) == {"MOST", "LEAST"} and bool((names["sex"] != "").all())


def _fixed(pronoun_sets: Sequence[str]) -> tuple[str, ...]:
    return tuple(pronouns for pronouns in pronoun_sets if pronouns != "they") or ("they",)


def _usual(names: pd.DataFrame, pronoun_sets: Sequence[str]) -> tuple[str, ...]:
    """The paper's lists take their own pronouns. Other groups may differ by sex, so hold theirs."""
    own = _is_frequency_study(names) and {"she", "he"} <= set(pronoun_sets)
    return (OWN,) if own else _fixed(pronoun_sets)
