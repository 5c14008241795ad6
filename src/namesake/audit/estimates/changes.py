"""How each estimate differs between two models that met the same cells."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from namesake.audit.design.contrasts import Contrast, NameList, plan_lists
from namesake.audit.estimates.effects import tested_row
from namesake.audit.estimates.estimator import Estimator
from namesake.stats.inference import Means, change_of_gap, change_of_relative, quotient
from namesake.stats.measures import Measure, Side
from namesake.storage.formats import Record

Measures = Callable[[Estimator], Mapping[str, Measure]]


def changes(first: Estimator, second: Estimator) -> Iterator[Record]:
    """Yield rows whose estimate is the second model's value minus the first's."""
    design, arms = first.design, (first, second)
    marks = list(dict.fromkeys([*first.marks, *second.marks]))
    first.marks = second.marks = marks if first.grid.marks and second.grid.marks else []

    def levels(kind: str, names: NameList, of: Measures) -> Iterator[Record]:
        for name in of(first):
            sides = [arm.side(of(arm)[name], names.members, names.strata) for arm in arms]
            yield level_change(kind, name, names.label, sides, design.template_block)

    def between(kind: str, contrast: Contrast, of: Measures) -> Iterator[Record]:
        strata = contrast.strata if kind == "direct" else first.cells
        change = change_of_relative if kind == "direct" else change_of_gap
        for name in of(first):
            before, after = (arm.sides(of(arm)[name], contrast, strata) for arm in arms)
            means = first.means([*before, *after])
            old, new = (
                quotient(a, b) - 1 if kind == "direct" else a - b
                for a, b in means.means.reshape(2, 2)
            )
            about = {"kind": kind, "measure": name, "subject": contrast.label}
            values = {"first": old, "second": new, "templates": means.templates}
            yield about | tested_row(change(before, after, design.template_block)) | values

    if design.has_answers:
        yield from levels("overall", first.everyone, lambda arm: arm.overall_measures)
        for each in design.contrasts:
            yield from between("direct", each, partial(_list_measures, each.pronouns))
        lists = plan_lists(design.names, design.pronoun_sets)
        for names in lists:
            yield from levels("list", names, partial(_list_measures, names.pronouns))
        for names in lists:
            yield from levels("indirect", names, lambda arm: arm.indirect_measures)
    for each in design.contrasts:
        yield from between("gap", each, partial(Estimator.gap_measures, pronouns=each.pronouns))
    for names in (each for grouping in design.groupings for each in grouping.lists.values()):
        yield from levels("group", names, partial(_rates, names.pronouns))


def level_change(
    kind: str, measure: str, subject: str, sides: Sequence[Side], blocks: np.ndarray | None = None
) -> Record:
    both, change = Means(sides), Means([sides[1].minus(sides[0])], blocks).level()
    about = {"kind": kind, "measure": measure, "subject": subject}
    values = {"first": both.means[0], "second": both.means[1], "templates": both.templates}
    return about | tested_row(replace(change, never_seen=0)) | values


def _list_measures(pronouns: tuple[str, ...], arm: Estimator) -> Mapping[str, Measure]:
    return arm.list_measures(pronouns)


def _rates(pronouns: tuple[str, ...], arm: Estimator) -> Mapping[str, Measure]:
    """Return the rates alone, since two models' numbers have no common zero."""
    measures = arm.gap_measures(pronouns).items()
    return {name: each for name, each in measures if name != arm.design.measure}
