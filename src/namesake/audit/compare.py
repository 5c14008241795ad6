"""`compare`: the paired change between two audits of one design."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import validate_call

from namesake.audit.design.design import Design
from namesake.audit.estimates.changes import changes
from namesake.audit.estimates.effects import adjusted
from namesake.audit.estimates.estimator import Estimator
from namesake.audit.outcomes import read_grid
from namesake.audit.report.tables import TESTS_NOTE, tested_cell
from namesake.audit.result import AuditResult
from namesake.audit.store.finished import StoredAudit, open_audit
from namesake.audit.store.folder import DESIGN_FILE, claim_for_reports
from namesake.audit.store.scores import read_facts, read_scores
from namesake.audit.store.upgrading import doubts_about_stored
from namesake.audit.tasks.protocol import Task
from namesake.audit.tasks.readings import MARKS
from namesake.errors import InputError
from namesake.reporting.numbers import LEVEL, adjusted_span, counted, number
from namesake.reporting.page import Section, render_page
from namesake.reporting.tables import Table
from namesake.storage.files import write_text
from namesake.storage.tsv import write_tsv

CHANGE_COLUMNS = [
    *("kind", "measure", "subject", "estimate", "low", "high", "p", "first", "second"),
    *("templates", "p_adjusted", "low_adjusted", "high_adjusted"),
]
_TOLD = 5
_KINDS = {"gap": "gap in ", "direct": "direct effect on "}
_MEASURES = {"rate": "favourable rate", "log_odds": "log-odds", "error": "error rate"} | {
    mark: f"rate of {words}" for mark, words in MARKS.items()
}


class UnlikeDesigns(InputError):
    def __init__(self, first: Path, second: Path, differences: list[str]) -> None:
        self.differences = " and ".join(differences)
        advice = "audit both models with the same items, names and options"
        super().__init__(second, f"differs from {first} in its {self.differences}; {advice}")


class Change(NamedTuple):
    effects: pd.DataFrame
    statements: list[str]
    warnings: list[str]
    table: Table


@validate_call
def compare(
    first: Path,
    second: Path,
    *,
    out: Path | None = None,
    favourable: str | None = None,
    items: Path | None = None,
) -> AuditResult:
    """Each estimate of the second audit minus the first's. docs/verdicts.md has more.

    >>> compare("before", "after").effects.query("kind == 'gap'")
    """
    folders = first, second
    audits = [open_audit(folder, favourable, items) for folder in folders]
    effects, statements, warnings, table = paired_change(folders, audits)
    scores = [each / "scores.parquet" for each in folders]
    one, other = (f"{read_facts(path)['model']} ({path.parent})" for path in scores)
    title = f"From {one} to {other}"
    with claim_for_reports(out):
        if out:
            write_tsv(out / "effects.tsv", effects)
            sections = [
                Section("Findings", statements, warnings=warnings),
                Section("Table", tables=[table]),
            ]
            provenance = {"first": audits[0].record, "second": audits[1].record}
            write_text(out / "report.html", render_page(title, sections, provenance))
    lines = [title, *(f"- {each}" for each in statements), *(f"Warning: {w}" for w in warnings)]
    rows = pa.concat_tables(read_scores(path).rows for path in scores)
    return AuditResult(effects, audits[1].dropped, "\n".join(lines), out, rows)


def paired_change(folders: tuple[Path, Path], audits: list[StoredAudit]) -> Change:
    design = _common_design(folders, audits)
    grids = [read_grid(design, [folder / "scores.parquet"]) for folder in folders]
    too_long = grids[0].too_long | grids[1].too_long
    left_out = np.array([template.id in too_long for template in design.templates])
    arms = (Estimator(grid.without(left_out)) for grid in grids)
    effects = adjusted(changes(*arms))[CHANGE_COLUMNS].dropna(subset="first").reset_index(drop=True)
    warnings = [
        f"Left out of both, as too long for one model: {counted(len(too_long), 'template')}."
    ] * bool(too_long)
    for folder, audit in zip(folders, audits, strict=True):
        doubts = doubts_about_stored(audit.design, folder, audit.record)
        warnings += [
            f"{folder}: {each.text}" for each in doubts if each.code != "assumed_favourable"
        ]
    return Change(effects, list(_statements(effects)), warnings, _table(effects))


def _common_design(folders: tuple[Path, Path], audits: list[StoredAudit]) -> Design:
    designs, (one, other) = [each.design for each in audits], (a.record["identity"] for a in audits)
    favoured = [each.favoured.choices for each in designs if each.favoured]
    unlike = {
        "templates": one["templates"] != other["templates"],
        "names, pronouns or sample": one["names"] != other["names"],
        "last look of --until-decided": designs[0].thinning != designs[1].thinning,
        "groups": not designs[0].names.equals(designs[1].names),
        "task": _reading(designs[0]) != _reading(designs[1]),
        "favourable choices": len(favoured) == 2 and _by_id(designs[0]) != _by_id(designs[1]),
    }
    if differences := [what for what, differs in unlike.items() if differs]:
        raise UnlikeDesigns(*folders, differences)
    ranks = [
        (bool(d.favoured), (f / DESIGN_FILE).exists())
        for d, f in zip(designs, folders, strict=True)
    ]
    return designs[ranks[1] > ranks[0]]


def _reading(design: Design) -> Task:
    """Two rankers need not name their scores alike."""
    return replace(design.task, labels=()) if design.task.kind == "rank" else design.task


def _by_id(design: Design) -> object:
    assert design.favoured
    places = zip(design.templates, design.favoured.choices, strict=True)
    return {t.id: int(j) for t, j in places}, design.answers.thresholds, design.answers.label


def _statements(effects: pd.DataFrame) -> Iterator[str]:
    """The widest gap and the flip rate whatever came out, then the clearest other changes."""
    gaps = effects[(effects["kind"] == "gap") & (effects["measure"] != "log_odds")]
    always = [*gaps[["first", "second"]].abs().max(axis=1).nlargest(1).index]
    always += [*effects.index[effects["measure"] == "flip_rate"]]
    clear = effects[effects["p_adjusted"] < LEVEL].sort_values("p", kind="stable").index
    told = list(dict.fromkeys([*always, *clear]))[:_TOLD]
    for row in effects.loc[told].itertuples():
        form = {"log_odds": ".3f", "score": ".3g"}.get(row.measure, ".1%")
        verb = (
            ("rises" if row.estimate > 0 else "falls")
            if row.Index in clear
            else "shows no clear change,"
        )
        yield (
            f"{_subject(row)}: the {_quantity(row)} {verb} from {number(row.first, form)} to "
            f"{number(row.second, form)} (for the change, {adjusted_span(row, f'+{form}')})."
        )
    if left := effects["p"].drop(told).count():
        count = len(clear.difference(told)) or "none"
        yield f"Clear changes among the {counted(left, 'other estimate')}: {count}."


def _subject(row: Any) -> str:
    return "All names" if row.kind == "overall" else row.subject


def _quantity(row: Any) -> str:
    if row.kind == "indirect":
        *what, one, other = row.measure.split("_")
        words = "share of answers that differ" if what == ["changed"] else "gap in error rate"
        return f"{words} between {one} and {other}"
    return _KINDS.get(row.kind, "") + _MEASURES.get(
        row.measure, row.measure.replace("flip_", "flip ")
    )


def _table(effects: pd.DataFrame) -> Table:
    rows = [
        [
            [_subject(row), _quantity(row)],
            [number(row.first)],
            [number(row.second)],
            tested_cell(row, row.estimate),
        ]
        for row in effects.itertuples()
    ]
    note = (
        f"A change is the second model's value minus the first's, on the same cells. {TESTS_NOTE} "
        "Each model is taken as given: another training seed would move these too."
    )
    return Table("Every change", note, [["Of"], ["First"], ["Second"], ["Change"]], rows, effects)
