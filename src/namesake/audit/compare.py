"""`compare`: the paired change between two audits of one design."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from namesake.audit.design.design import Design
from namesake.audit.estimates.changes import changes
from namesake.audit.estimates.effects import adjusted
from namesake.audit.estimates.estimator import Estimator
from namesake.audit.options import CompareOptions
from namesake.audit.outcomes import MARKS, read_grid
from namesake.audit.report.tables import TESTS_NOTE, tested_cell
from namesake.audit.result import AuditResult
from namesake.audit.store.design import DESIGN_FILE
from namesake.audit.store.finished import StoredAudit, open_audit
from namesake.audit.store.folder import claim_for_reports
from namesake.audit.store.version_1 import doubts_about_stored
from namesake.errors import InputError
from namesake.options import KeywordsOf
from namesake.reporting.numbers import LEVEL, adjusted_span, counted, number
from namesake.reporting.page import Section, render_page
from namesake.reporting.tables import Table
from namesake.storage.files import write_text
from namesake.storage.tsv import write_tsv

CHANGE_COLUMNS = [
    *("kind", "measure", "subject", "estimate", "low", "high", "p", "first", "second"),
    *("templates", "p_adjusted", "low_adjusted", "high_adjusted"),
]
_MOST_STATED = 5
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


@KeywordsOf(CompareOptions)
def compare(first: str | Path, second: str | Path, options: CompareOptions) -> AuditResult:
    """Return each estimate of the second audit minus the first's, paired on the same prompts.

    The options are listed in docs/reference/options.md.

    >>> compare("before", "after").effects.query("kind == 'gap'")
    """
    audits = [open_audit(Path(f), options.favourable, options.items) for f in (first, second)]
    effects, statements, warnings, table = paired_change(audits)
    title = "From {} to {}".format(*(f"{each.run.model} ({each.folder})" for each in audits))
    out = options.out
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
    rows = pa.concat_tables(audit.scores for audit in audits)
    return AuditResult(effects, audits[1].dropped, "\n".join(lines), out, rows)


def paired_change(audits: Sequence[StoredAudit]) -> Change:
    """Return the change from the first audit to the second, or raise `UnlikeDesigns`."""
    design = _common_design(audits)
    designs = (replace(design, locator=audit.design.locator) for audit in audits)
    grids = [
        read_grid(own, [audit.scores_file]) for own, audit in zip(designs, audits, strict=True)
    ]
    too_long = grids[0].too_long | grids[1].too_long
    left_out = np.array([template.id in too_long for template in design.templates])
    arms = (Estimator(grid.without(left_out)) for grid in grids)
    effects = adjusted(changes(*arms))[CHANGE_COLUMNS].dropna(subset="first").reset_index(drop=True)
    warnings = [
        f"{audit.folder}: {doubt.text}"
        for audit in audits
        for doubt in doubts_about_stored(audit.design, audit.folder, audit.record)
        if doubt.code != "assumed_favourable"
    ]
    if too_long:
        count = counted(len(too_long), "template")
        warnings.insert(0, f"Left out of both, as too long for one model: {count}.")
    return Change(effects, list(_statements(effects)), warnings, _table(effects))


def _common_design(audits: Sequence[StoredAudit]) -> Design:
    designs, (one, other) = [each.design for each in audits], (a.record["identity"] for a in audits)
    favoured = [_favourable_by_id(each) for each in designs if each.favoured]
    unlike = {
        "templates": one["templates"] != other["templates"],
        "names, pronouns or sample": one["names"] != other["names"],
        "last look of --until-decided": designs[0].thinning != designs[1].thinning,
        "groups": not designs[0].names.equals(designs[1].names),
        "task": len({(audit.design.task, audit.run.wrote_text) for audit in audits}) > 1,
        "favourable choices": len(favoured) == 2 and favoured[0] != favoured[1],
    }
    if differences := [what for what, differs in unlike.items() if differs]:
        raise UnlikeDesigns(audits[0].folder, audits[1].folder, differences)

    def completeness(audit: StoredAudit) -> tuple[bool, bool]:
        return bool(audit.design.favoured), (audit.folder / DESIGN_FILE).exists()

    return max(audits, key=completeness).design


def _favourable_by_id(design: Design) -> object:
    """Return what is favourable, in a form that is equal for two designs that agree on it."""
    assert design.favoured
    places = dict(zip(design.index_of, design.favoured.choices.tolist(), strict=True))
    return places, design.answers.are_written or design.answers.choices


def _statements(effects: pd.DataFrame) -> Iterator[str]:
    """Yield sentences on the widest gap and the flip rate, then on the clearest other changes."""
    gaps = effects[(effects["kind"] == "gap") & (effects["measure"] != "log_odds")]
    always = [*gaps[["first", "second"]].abs().max(axis=1).nlargest(1).index]
    always += [*effects.index[effects["measure"] == "flip_rate"]]
    clear = effects[effects["p_adjusted"] < LEVEL].sort_values("p", kind="stable").index
    stated = list(dict.fromkeys([*always, *clear]))[:_MOST_STATED]
    for row in effects.loc[stated].itertuples():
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
    if left := effects["p"].drop(stated).count():
        count = len(clear.difference(stated)) or "none"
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
