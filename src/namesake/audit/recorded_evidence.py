"""The evidence in recorded outcomes: groups over all rows, in segments, and within templates."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from namesake.audit.evidence import Evidence, Objection, Part
from namesake.audit.gate import Gate
from namesake.audit.groupings import partitions, too_many_groups
from namesake.audit.groups import Groups
from namesake.audit.recorded_table import Recorded
from namesake.audit.segments import testable_segments
from namesake.audit.sufficiency import one_answer, too_few_cases
from namesake.names.parts import split_name
from namesake.stats.clusters import Sharing
from namesake.stats.inference import Means
from namesake.stats.measures import Side
from namesake.stats.recorded import flip_side, group_sides, template_sides


def gather_recorded(
    table: Recorded, labels: Mapping[str, pd.Series], gate: Gate, is_share: bool
) -> Evidence:
    """`labels` has each row's group, for each way of grouping."""
    rows, sharing = _numbered(table.rows), sharing_of(table)

    def groups_of(by: str, sides: Mapping[Any, Side]) -> Groups:
        means, sizes = Means(list(sides.values())), {g: s.seen.shape[1] for g, s in sides.items()}
        return Groups(by, sizes, list(combinations(sides, 2)), means if is_share else None, means)

    def pooled(own: pd.DataFrame, ways: Mapping[str, pd.Series], sharing: Sharing) -> list[Groups]:
        sides = {
            by: group_sides(own.assign(group=each), is_share, sharing) for by, each in ways.items()
        }
        return [groups_of(by, each) for by, each in sides.items() if len(each) > 1]

    flips = Means([flip_side(rows, sharing)]) if gate.max_flips is not None else None
    found = Evidence(pooled(rows, labels, sharing), flips, objections=list(_too_alike(table)))
    if rows["template"].is_unique:  # there is nothing to compare within a template
        within = {}
    else:
        within = {
            by: template_sides(rows.assign(group=g), is_share, sharing) for by, g in labels.items()
        }
    # Each pair is taken over the templates that both of its groups met.
    pairs = {
        by: [groups_of(by, {each: sides[each] for each in pair}) for pair in combinations(sides, 2)]
        for by, sides in within.items()
    }
    found = replace(found, by_template=[each for own in pairs.values() for each in own])
    if uneven := [by for by in within if not _is_even(rows["template"], labels[by])]:
        both = (pairs[each.by] if each.by in uneven else [each] for each in found.groupings)
        found = replace(found, within_templates=[each for own in both for each in own])
    if not gate.compares_groups:
        return found

    parts = []
    cases = _of_templates(table, _case_of(table))
    segments = {column: _of_templates(table, each) for column, each in table.segments.items()}
    for _, label, templates in testable_segments(segments, cases):
        own = rows[templates[rows["template"]]]
        own = own.assign(template=pd.factorize(own["template"], sort=True)[0])
        own_sharing = sharing._replace(
            cases=Sharing.of(np.array(cases)[templates].tolist(), ()).cases
        )
        parts.append(Part("segment", label, pooled(own, labels, own_sharing)))
    return replace(found, parts=parts, others=pooled(rows, _other_labels(table), sharing))


def sharing_of(table: Recorded) -> Sharing:
    names = table.rows["name"].str.casefold().unique()
    return Sharing.of(
        _of_templates(table, _case_of(table)), zip(*map(split_name, names), strict=True)
    )


def _numbered(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(
        template=pd.factorize(rows["template"])[0],
        name=pd.factorize(rows["name"].str.casefold())[0],
    )


def _case_of(table: Recorded) -> pd.Series:
    return next(iter(table.case.values()), table.rows["template"])


def _of_templates(table: Recorded, column: pd.Series) -> list[str]:
    return list(column[~table.rows["template"].duplicated()])


def _other_labels(table: Recorded) -> dict[str, pd.Series]:
    found = partitions(table.groups | table.other_groups)
    return {
        ",".join(by): each
        for by, each in found.items()
        if table.other_groups.keys() & {*by} and not too_many_groups({by: each})
    }


def _is_even(templates: pd.Series, groups: pd.Series) -> bool:
    """Whether each group's rows are spread over the templates as everyone's are."""
    counts = groups.groupby([templates, groups]).size().unstack(fill_value=0)
    return np.allclose(
        counts / counts.sum(), (counts.sum(axis=1) / len(groups)).to_numpy()[:, None]
    )


def _too_alike(table: Recorded) -> Iterator[Objection]:
    rows, cases = table.rows, _case_of(table)
    is_usual = rows["outcome"] == rows["outcome"].mode()[0]
    usual = f"“{rows['written'][is_usual].iloc[0]}”"
    if is_usual.all():
        yield one_answer(f"The outcome is {usual} in all {len(rows):,} rows.")
    elif is_usual.mean() >= 0.5:
        yield from too_few_cases(cases[~is_usual].nunique(), cases.nunique(), usual)
