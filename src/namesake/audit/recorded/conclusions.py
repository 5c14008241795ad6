"""Estimates and a verdict for recorded outcomes, whose templates met names in any pattern."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from namesake.audit.design.groupings import partitions, too_many_groups
from namesake.audit.estimates.effects import compared_row, effects_table, level_row
from namesake.audit.estimates.groups import Groups
from namesake.audit.recorded.evidence import gather_recorded
from namesake.audit.recorded.table import Recorded
from namesake.audit.report.details import Details, on_sharing
from namesake.audit.report.example import Example, Version
from namesake.audit.report.leading import leading_row
from namesake.audit.result import Conclusions
from namesake.audit.verdict.decide import reach_verdict
from namesake.audit.verdict.gate import Gate
from namesake.audit.verdict.reasons import Words
from namesake.errors import InputError
from namesake.storage.formats import Record

_ANY_TWO_ROWS = (
    "The flip rate compares any two rows of a template. It is the name's doing only if nothing "
    "else differs between them."
)


def conclude_recorded(table: Recorded, outcome: str, gate: Gate) -> Conclusions:
    """Return the estimates and the verdict. `outcome` has the words for what was recorded."""
    rows, is_share = table.rows, bool(table.rows["outcome"].isin([0, 1]).all())
    gate.check_limits(is_share)
    labels = {",".join(by): each for by, each in _partitions(table).items()}
    evidence = gather_recorded(table, labels, gate, Words(outcome, is_share))
    groupings, flips = evidence.groupings, evidence.flips
    found = [row for groups in groupings for row in _gaps(groups)]
    if flips:
        about = {"kind": "overall", "measure": "flip_rate", "subject": "ALL"}
        found.insert(0, about | level_row(flips) | {"names": flips.level().names})
    effects = effects_table(found, Path(table.source).name, 0, "recorded")
    sides = {f"{a} → {b}": (a, b, "") for groups in groupings for a, b in groups.pairs}
    lead = leading_row(effects, sides)
    name = Path(table.source).name
    details = Details(
        model=name,
        title=f"Outcomes recorded in {name}",
        outcome=outcome,
        is_share=is_share,
        scale=None if is_share else outcome,
        sides=sides,
        main=list(sides),
        scope=list(_scope(table)),
        warnings=[_ANY_TWO_ROWS] if flips else [],
        example=_example(rows, labels, sides[lead["subject"]], lead["estimate"]) if lead else None,
    )
    return Conclusions(effects, evidence.groups_table, None, reach_verdict(gate, evidence), details)


def _partitions(table: Recorded) -> dict[tuple[str, ...], pd.Series]:
    for column, values in table.groups.items():
        if values.nunique() < 2:
            raise InputError(table.source, f"has one group in {column!r}, and a gap needs two")
    found = partitions(table.groups)
    if cause := too_many_groups(found):
        raise InputError(table.source, f"{cause}; pass another --group")
    return found


def _gaps(groups: Groups) -> Iterator[Record]:
    assert groups.numbers
    about = {"kind": "gap", "measure": "rate" if groups.rates else "score"}
    for a, b in groups.pairs:
        row = compared_row(groups.numbers, groups.place(a), groups.place(b))
        yield about | {"subject": f"{a} → {b}"} | row


def _example(
    rows: pd.DataFrame, labels: dict[str, pd.Series], pair: Sequence[str], gap: float
) -> Example | None:
    """Return the template in which the group that is ahead is furthest ahead."""
    groups = next(each for each in labels.values() if (each == pair[0]).any())
    ahead, behind = pair[:2] if gap > 0 else pair[1::-1]
    first, second = (
        rows[groups == each].groupby("template")["outcome"] for each in (ahead, behind)
    )
    gaps = first.mean() - second.mean()
    if not (gaps > 0).any():
        return None
    template = gaps.idxmax()
    chosen = rows.loc[[first.idxmax()[template], second.idxmin()[template]]]
    sides = [
        Version(marked=[row.name], stem=f"{row.name} ({group})", note=f"Outcome: {row.written}")
        for row, group in zip(chosen.itertuples(), (ahead, behind), strict=True)
    ]
    return Example(template=template, sides=sides)


def _scope(table: Recorded) -> Iterator[str]:
    rows = table.rows
    templates, names = rows["template"].nunique(), rows["name"].str.casefold().nunique()
    yield f"There are {len(rows):,} rows, with {templates:,} templates and {names:,} names."
    if table.left_out:
        yield f"Another {table.left_out:,} rows were not selected."
    for column in table.case:
        yield f"Rows with the same {column} are one case."
    yield from on_sharing(table.sharing)
    if templates == len(rows):
        yield "No template met two names, so only a random deal of names ties a gap to the name."
