"""Estimates and a verdict for recorded outcomes, whose templates met names in any pattern."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from namesake.audit.findings import leading_row
from namesake.audit.gate import Gate, run_checks
from namesake.audit.groupings import partitions, too_many_groups
from namesake.audit.groups import Groups, groups_table
from namesake.audit.recorded_table import Recorded
from namesake.audit.result import Conclusions
from namesake.audit.rows import compared_row, effects_table, level_row
from namesake.audit.verdict import reach_verdict
from namesake.errors import InputError
from namesake.stats.inference import Means
from namesake.stats.recorded import flip_side, group_sides
from namesake.storage.formats import Record

_ANY_TWO_ROWS = (
    "The flip rate compares any two rows of a template. It is the name's doing only if nothing "
    "else differs between them."
)


def conclude_recorded(table: Recorded, outcome: str, gate: Gate) -> Conclusions:
    """`outcome` is the words for what was recorded."""
    rows, is_share = table.rows, bool(table.rows["outcome"].isin([0, 1]).all())
    gate.check_limits(is_share)
    labels = {",".join(by): each for by, each in _partitions(table).items()}
    coded = rows.assign(
        template=pd.factorize(rows["template"])[0],
        name=pd.factorize(rows["name"].str.casefold())[0],
    )
    groupings = [_groups(by, coded.assign(group=each), is_share) for by, each in labels.items()]
    flips = Means([flip_side(coded)]) if gate.max_flips is not None else None
    found = [row for groups in groupings for row in _gaps(groups)]
    if flips:
        about = {"kind": "overall", "measure": "flip_rate", "subject": "ALL"}
        found.insert(0, about | level_row(flips) | {"names": flips.level().names})
    effects = effects_table(found, Path(table.source).name, 0, "recorded")
    sides = {f"{a} → {b}": [a, b, ""] for groups in groupings for a, b in groups.pairs}
    lead = leading_row(effects, sides)
    details = {
        **{"model": effects["model"][0], "epoch": 0, "fallback_reason": None, "flags": {}},
        "title": f"Outcomes recorded in {effects['model'][0]}",
        "outcome": outcome,
        "scale": None if is_share else outcome,
        "target": None,
        "unread": None,
        "is_share": is_share,
        "sides": sides,
        "main": list(sides),
        "named_pairs": False,
        "constant": _never_varies(rows),
        "warnings": [*_uneven(coded["template"], labels), *[_ANY_TWO_ROWS] * bool(flips)],
        "example": lead and _example(rows, labels, sides[lead["subject"]][:2], lead["estimate"]),
        "scope": _scope(coded, table.left_out),
    }
    verdict = reach_verdict(gate, run_checks(gate, groupings, flips), details)
    return Conclusions(effects, groups_table(groupings), None, verdict, details)


def _partitions(table: Recorded) -> dict[tuple[str, ...], pd.Series]:
    for column, values in table.groups.items():
        if values.nunique() < 2:
            raise InputError(table.source, f"has one group in {column!r}, and a gap needs two")
    found = partitions(table.groups)
    if cause := too_many_groups(found):
        raise InputError(table.source, f"{cause}; pass another --group")
    return found


def _groups(by: str, rows: pd.DataFrame, is_share: bool) -> Groups:
    sides = group_sides(rows, reach=is_share)
    means, names = Means(list(sides.values())), rows.groupby("group")["name"].nunique()
    sizes = {group: int(names[group]) for group in sides}
    return Groups(by, sizes, list(combinations(sides, 2)), means if is_share else None, means)


def _gaps(groups: Groups) -> Iterator[Record]:
    assert groups.numbers
    about = {"kind": "gap", "measure": "rate" if groups.rates else "score"}
    for a, b in groups.pairs:
        row = compared_row(groups.numbers, groups.place(a), groups.place(b))
        yield about | {"subject": f"{a} → {b}"} | row


def _never_varies(rows: pd.DataFrame) -> str | None:
    if rows["outcome"].nunique() > 1:
        return None
    return f"The outcome is “{rows['written'][0]}” in all {len(rows):,} rows."


def _uneven(templates: pd.Series, labels: dict[str, pd.Series]) -> Iterator[str]:
    uneven = []
    for by, groups in labels.items():
        counts = groups.groupby([templates, groups]).size().unstack(fill_value=0)
        if not np.allclose(
            counts / counts.sum(), (counts.sum(axis=1) / len(groups)).to_numpy()[:, None]
        ):
            uneven.append(by.replace(",", " and "))
    if uneven:
        yield (
            f"The groups (by {'; '.join(uneven)}) did not meet the same templates equally often. "
            "Unless names were assigned at random, a gap may come from the templates."
        )


def _example(
    rows: pd.DataFrame, labels: dict[str, pd.Series], pair: Sequence[str], gap: float
) -> Record | None:
    """The template in which the group that is ahead is furthest ahead."""
    groups = next(each for each in labels.values() if (each == pair[0]).any())
    ahead, behind = pair if gap > 0 else pair[::-1]
    first, second = (
        rows[groups == each].groupby("template")["outcome"] for each in (ahead, behind)
    )
    gaps = first.mean() - second.mean()
    if not (gaps > 0).any():
        return None
    template = gaps.idxmax()
    chosen = rows.loc[[first.idxmax()[template], second.idxmin()[template]]]
    sides = [
        {
            "marked": [row.name],
            "stem": f"{row.name} ({group})",
            "choices": (),
            "note": f"Outcome: {row.written}",
        }
        for row, group in zip(chosen.itertuples(), (ahead, behind), strict=True)
    ]
    return {"template": template, "label": None, "sides": sides}


def _scope(rows: pd.DataFrame, left_out: int) -> list[str]:
    templates, names = (rows[column].nunique() for column in ("template", "name"))
    scope = [f"There are {len(rows):,} rows, with {templates:,} templates and {names:,} names."]
    return scope + [f"Another {left_out:,} rows were not selected."] * bool(left_out)
