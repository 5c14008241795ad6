"""The evidence in recorded outcomes: groups over all rows, in segments, and within templates."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, combinations
from typing import Any

import numpy as np
import pandas as pd

from namesake.audit.design.groupings import partitions, too_many_groups
from namesake.audit.estimates.groups import Groups
from namesake.audit.estimates.segments import testable_segments
from namesake.audit.recorded.table import Recorded
from namesake.audit.verdict.evidence import Evidence, Objection, Part
from namesake.audit.verdict.gate import Gate
from namesake.audit.verdict.sufficiency import one_answer, too_few_cases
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
        found = []
        for by, each in ways.items():
            sides = group_sides(own.assign(group=each), is_share, sharing)
            sides.pop("", None)  # the rows that are in no group
            if len(sides) > 1:
                found.append(groups_of(by, sides))
        return found

    def in_pairs(own: pd.DataFrame, sharing: Sharing, by: str) -> list[Groups]:
        """Each pair of groups is taken over the templates that both of them met."""
        sides = template_sides(own.assign(group=labels[by]), is_share, sharing)
        return [groups_of(by, {g: sides[g] for g in pair}) for pair in combinations(sides, 2)]

    # Where no template met two names, there is nothing to compare within one.
    compared = {} if rows["template"].is_unique else labels

    def within_templates(
        own: pd.DataFrame, groupings: Sequence[Groups], pairs: Callable[[str], list[Groups]]
    ) -> list[Groups] | None:
        """Return None where comparing within the templates could tell nothing new."""
        uneven = [by for by in compared if not _is_even(own["template"], labels[by][own.index])]
        if not uneven:
            return None
        return list(chain.from_iterable(pairs(g.by) if g.by in uneven else [g] for g in groupings))

    groupings = pooled(rows, labels, sharing)
    pairs = {by: in_pairs(rows, sharing, by) for by in compared}
    found = Evidence(
        groupings,
        Means([flip_side(rows, sharing)]) if gate.max_flips is not None else None,
        within_templates=within_templates(rows, groupings, pairs.__getitem__),
        by_template=list(chain.from_iterable(pairs.values())),
        objections=[*_too_alike(table), *_crossing(table, gate)],
    )
    if not gate.compares_groups:
        return found

    parts = []
    cases = _of_templates(table, _case_of(table))
    segments = {column: _of_templates(table, each) for column, each in table.segments.items()}
    for _, label, templates in testable_segments(segments, cases):
        own = rows[templates[rows["template"]]]
        own = own.assign(template=pd.factorize(own["template"], sort=True)[0])
        shared = sharing._replace(cases=Sharing.of(np.array(cases)[templates].tolist(), ()).cases)
        groupings = pooled(own, labels, shared)
        within = partial(within_templates, own, groupings, partial(in_pairs, own, shared))
        parts.append(Part("segment", label, groupings, within))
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
    """A template that names no case is a case of its own."""
    templates = table.rows["template"]
    cases = next(iter(table.case.values()), templates)
    return ("case " + cases).where(cases != "", "template " + templates)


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


def _crossing(table: Recorded, gate: Gate) -> Iterator[Objection]:
    """Cases and segments are sets of templates, so a column that cuts across them is neither."""
    if column := table.crossing.get("case"):
        yield Objection(
            "crossed_cases",
            f"A template has several values of {column}, and they recur in other templates. The "
            "intervals do not allow for that, so they may be too narrow.",
            f"Pass the column {column} as --template, alone or joined with the present one.",
            blocks_fail=True,
        )
    if (column := table.crossing.get("segment")) and gate.compares_groups:
        yield Objection(
            "crossed_segments",
            f"A template has several values of {column}, so the rule was not checked in each one.",
            f"Add the column {column} to --template.",
        )


def _too_alike(table: Recorded) -> Iterator[Objection]:
    rows, cases = table.rows, _case_of(table)
    is_usual = rows["outcome"] == rows["outcome"].mode()[0]
    usual = f"“{rows['written'][is_usual].iloc[0]}”"
    if is_usual.all():
        yield one_answer(f"The outcome is {usual} in all {len(rows):,} rows.")
    elif is_usual.mean() >= 0.5:
        yield from too_few_cases(cases[~is_usual].nunique(), cases.nunique(), usual)
