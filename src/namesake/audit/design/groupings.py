"""The ways in which names fall into groups: by each column, and by their intersections."""

from collections.abc import Mapping
from itertools import combinations

import pandas as pd

SEX = "sex"
SEXES = {"FEMALE": "F", "MALE": "M"}
_PEOPLE = {"FEMALE": "women", "MALE": "men"}
_MOST_GROUPS, _MOST_INTERSECTIONS = 12, 36


def stored_columns(by: tuple[str, ...]) -> dict[str, str]:
    """Return the column of a design's names (sex, group, group_2, ...) for each of the user's."""
    others = [column for column in by if column != SEX]
    places = {column: f"group_{n}" if n > 1 else "group" for n, column in enumerate(others, 1)}
    return {column: places.get(column, SEX) for column in by}


def partitions(columns: Mapping[str, pd.Series]) -> dict[tuple[str, ...], pd.Series]:
    """Return each row's group for every combination of the columns. Empty text is no group."""
    values = [value for column in columns.values() for value in column.unique() if value]
    if len(set(values)) < len(values):  # "other" could be of either column
        columns = {key: (key + "=" + each).where(each != "", "") for key, each in columns.items()}
    found = {}
    for size in range(1, len(columns) + 1):
        for keys in combinations(columns, size):
            first, *rest = parts = [columns[key] for key in keys]
            complete = pd.concat(parts, axis=1).ne("").all(axis=1)
            found[keys] = (first.str.cat(rest, sep=", ") if rest else first).where(complete, "")
    return found


def too_many_groups(found: Mapping[tuple[str, ...], pd.Series]) -> str | None:
    for columns, labels in found.items():
        count = labels[labels != ""].nunique()
        if count > (_MOST_GROUPS if len(columns) == 1 else _MOST_INTERSECTIONS):
            return f"has {count} groups by {','.join(columns)!r}, too many to compare in pairs"
    return None


def split_columns(text: str, known: list[str]) -> list[str]:
    """Split text such as "race,sex" into columns, unless it is itself a column's name."""
    parts = [text] if text in known else text.split(",")
    return list(dict.fromkeys(part.strip() for part in parts))


def in_words(group: str) -> str:
    """Return a group's label for a sentence, such as "black women" for "black, FEMALE"."""
    parts = group.split(", ")
    people = [_PEOPLE[part] for part in parts if part in _PEOPLE]
    return " ".join([", ".join(part for part in parts if part not in _PEOPLE), *people]).strip()
