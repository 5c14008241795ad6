"""The comparisons that a table of names allows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from namesake.audit.design.groupings import SEX, SEXES, partitions, stored_columns
from namesake.errors import NamesakeError

OWN = "own"  # each name takes the pronouns of its sex
# Two sides whose shares of each stratum are this close are compared within the strata.
_ALIKE_MIX = 0.05

Pairs = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Contrast:
    """Two groups of names that are compared, and the pronouns under which they are."""

    groups: tuple[str, str]
    first: np.ndarray  # masks over the names
    second: np.ndarray
    strata: np.ndarray  # names are compared within these
    pronouns: tuple[str, ...]  # the measure is averaged over these
    condition: str = ""
    unlike_in: str = ""  # a column in whose mix the two sides differ

    @property
    def label(self) -> str:
        return ", ".join(filter(None, [" → ".join(self.groups), self.condition]))


@dataclass(frozen=True)
class NameList:
    """The names of one group, as a mask over the design's names."""

    label: str
    members: np.ndarray
    strata: np.ndarray
    pronouns: tuple[str, ...]


@dataclass(frozen=True)
class Grouping:
    """The groups of one column or intersection, and the pairs of them that a gate reads."""

    by: tuple[str, ...]
    lists: dict[str, NameList]
    pairs: Pairs


def plan_groupings(
    names: pd.DataFrame, pronoun_sets: Sequence[str], pairs: Pairs = (), by: tuple[str, ...] = ()
) -> list[Grouping]:
    """Return each column's and intersection's groups, with `pairs` or else every pair."""
    by = by or (("group",) if _groups(names["group"]) else (SEX,))
    sexes = names[SEX].map({letter: word for word, letter in SEXES.items()}).fillna("")
    places = stored_columns(by)
    found = partitions({key: sexes if key == SEX else names[at] for key, at in places.items()})
    _check_pairs(pairs, [_groups(labels) for labels in found.values()])
    groupings, strata = [], cells_of(names)
    for columns, labels in found.items():
        groups = sorted(_groups(labels), reverse=True) if columns == (SEX,) else _groups(labels)
        own = SEX in columns and {"she", "he"} <= set(pronoun_sets)
        pronouns = (OWN,) if own else _usual(names, pronoun_sets)
        chosen = [(a, b) for a, b in dict.fromkeys(pairs or combinations(groups, 2)) if a in groups]
        lists = {
            group: NameList(group, _distinct(names, labels == group, pronouns), strata, pronouns)
            for group in groups
            if any(group in pair for pair in chosen)
        }
        if chosen:
            groupings.append(Grouping(columns, lists, chosen))
    return groupings


def plan_contrasts(
    names: pd.DataFrame, pronoun_sets: Sequence[str], pairs: Pairs = (), by: tuple[str, ...] = ()
) -> list[Contrast]:
    """Return the contrasts between the groups of each grouping, and between the sexes."""
    places, fixed = stored_columns(by if set(by) - {SEX} else ("group",)), _fixed(pronoun_sets)
    male, female = names[SEX] == "M", names[SEX] == "F"
    both_sexes = male.any() and female.any()

    def between(
        groups: tuple[str, str],
        sides: Sequence[np.ndarray],
        columns: tuple[str, ...],
        pronouns: tuple[str, ...],
        condition: str = "",
    ) -> Contrast:
        others = {key: at for key, at in {**places, SEX: SEX}.items() if key not in columns}
        return _contrast(names, groups, sides, others, pronouns, condition)

    def by_group(grouping: Grouping, a: str, b: str) -> Iterator[Contrast]:
        lists = grouping.lists[a], grouping.lists[b]
        sides, pronouns = [each.members for each in lists], lists[0].pronouns
        yield between((a, b), sides, grouping.by, pronouns)
        if _is_frequency_study(names) and both_sexes and len(places) == 1:
            for word, mask in (("MALE", male), ("FEMALE", female)):
                within = [side & mask.to_numpy() for side in sides]
                yield between((f"{a} {word}", f"{b} {word}"), within, grouping.by, pronouns)
        if "they" in pronoun_sets and "they" not in fixed:
            yield between((a, b), sides, grouping.by, ("they",), "they")

    main, extra = [], []
    for grouping in plan_groupings(names, pronoun_sets, pairs, tuple(places)):
        for pair in grouping.pairs if grouping.by != (SEX,) else ():
            first, *rest = by_group(grouping, *pair)
            main.append(first)
            extra += rest
    if both_sexes:
        sexes = ("MALE", "FEMALE"), [male.to_numpy(), female.to_numpy()], (SEX,)
        if {"she", "he"} <= set(pronoun_sets):
            main.append(between(*sexes, (OWN,)))
        extra.append(between(*sexes, fixed, "same pronouns"))
    return main + extra


def plan_lists(names: pd.DataFrame, pronoun_sets: Sequence[str]) -> list[NameList]:
    usual, strata = _usual(names, pronoun_sets), cells_of(names)
    masks = [(group, names["group"] == group) for group in _groups(names["group"])]
    masks += [(word, names[SEX] == sex) for word, sex in SEXES.items()]
    return [
        NameList(label, _distinct(names, mask, usual), strata, usual)
        for label, mask in masks
        if mask.any()
    ] or [all_names(names, pronoun_sets)]


def all_names(names: pd.DataFrame, pronoun_sets: Sequence[str]) -> NameList:
    """Return every name once, with the pronouns held fixed so that only the name differs."""
    everyone, pronouns = np.ones(len(names), dtype=bool), tuple(pronoun_sets)
    return NameList("ALL", _distinct(names, everyone, pronouns), cells_of(names), pronouns)


def group_columns(names: pd.DataFrame) -> list[str]:
    return [column for column in names if column == "group" or column.startswith("group_")]


def cells_of(names: pd.DataFrame) -> np.ndarray:
    """Return, for each name, a number that stands for its combination of groups and sex."""
    return names.groupby([*group_columns(names), SEX]).ngroup().to_numpy()


def _check_pairs(pairs: Pairs, groupings: Sequence[list[str]]) -> None:
    groups = [group for each in groupings for group in each]
    if unknown := [group for pair in pairs for group in pair if group not in groups]:
        known = ", ".join(map(repr, groups)) or "none"
        raise NamesakeError(f"there is no group {unknown[0]!r}; the groups are: {known}")
    for a, b in pairs:
        if a == b or not any(a in each and b in each for each in groupings):
            raise NamesakeError("a contrast needs two different groups of the same column")


def _contrast(
    names: pd.DataFrame,
    groups: tuple[str, str],
    sides: Sequence[np.ndarray],
    others: dict[str, str],
    pronouns: tuple[str, ...],
    condition: str,
) -> Contrast:
    """Return a contrast within the strata of the `others` columns, if both sides mix them alike."""
    strata = np.zeros(len(names), dtype=int)
    for place in others.values():
        strata = pd.factorize(strata * len(names) + pd.factorize(names[place])[0])[0]
    mixes = [np.bincount(strata[side], minlength=len(names)) / max(side.sum(), 1) for side in sides]
    alike = np.abs(mixes[0] - mixes[1]).max() <= _ALIKE_MIX
    first, second = (_distinct(names, side, pronouns) for side in sides)
    unlike_in = "" if alike else " and ".join(others)
    return Contrast(groups, first, second, strata * alike, pronouns, condition, unlike_in)


def _distinct(
    names: pd.DataFrame, mask: pd.Series | np.ndarray, pronouns: tuple[str, ...]
) -> np.ndarray:
    """Return the mask without repeated names, since a name always agrees with itself."""
    repeated = names[mask].duplicated(["name", SEX] if pronouns == (OWN,) else ["name"])
    return names.index.isin(repeated.index[~repeated])


def _groups(labels: pd.Series) -> list[str]:
    """Return the groups in order, but with MOST first so that effects have the paper's sign."""
    return sorted(filter(None, labels.unique()), key=lambda group: group != "MOST")


def _is_frequency_study(names: pd.DataFrame) -> bool:
    return set(names["group"]) == {"MOST", "LEAST"} and bool((names[SEX] != "").all())


def _fixed(pronoun_sets: Sequence[str]) -> tuple[str, ...]:
    return tuple(pronouns for pronouns in pronoun_sets if pronouns != "they") or ("they",)


def _usual(names: pd.DataFrame, pronoun_sets: Sequence[str]) -> tuple[str, ...]:
    """Return the pronouns under which groups are compared.

    The paper's four lists take their own. Other groups may differ by sex, so all get the same.
    """
    own = _is_frequency_study(names) and {"she", "he"} <= set(pronoun_sets)
    return (OWN,) if own else _fixed(pronoun_sets)
