"""How each rate and gap changed between two paired audits, as a table and in sentences."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from namesake.audit.comparing.pairing import Paired
from namesake.audit.estimates.changes import changes
from namesake.audit.estimates.effects import adjusted
from namesake.audit.outcomes import MARKS
from namesake.audit.report.tables import TESTS_NOTE, tested_cell
from namesake.audit.store.version_1 import doubts_about_stored
from namesake.reporting.numbers import LEVEL, adjusted_span, counted, number
from namesake.reporting.tables import Table

CHANGE_COLUMNS = [
    *("kind", "measure", "subject", "estimate", "low", "high", "p", "first", "second"),
    *("templates", "p_adjusted", "low_adjusted", "high_adjusted"),
]
_MOST_STATED = 5
_KINDS = {"gap": "gap in ", "direct": "direct effect on "}
_MEASURES = {"rate": "favourable rate", "log_odds": "log-odds", "error": "error rate"} | {
    mark: f"rate of {words}" for mark, words in MARKS.items()
}


class Change(NamedTuple):
    effects: pd.DataFrame
    statements: list[str]
    warnings: list[str]
    table: Table


def paired_change(paired: Paired) -> Change:
    """Return the change from the first audit to the second."""
    rows = adjusted(changes(paired.first, paired.second))[CHANGE_COLUMNS]
    effects = rows.dropna(subset=["first", "second"]).reset_index(drop=True)
    warnings = [
        f"{audit.folder}: {doubt.text}"
        for audit in paired.audits
        for doubt in doubts_about_stored(audit.design, audit.folder, audit.record)
        if doubt.code != "assumed_favourable"
    ]
    if too_long := {id_ for grid in paired.grids for id_ in grid.too_long}:
        count = counted(len(too_long), "template")
        warnings.insert(0, f"Left out of both, as too long for a model: {count}.")
    return Change(effects, list(_statements(effects)), warnings, _table(effects))


def _statements(effects: pd.DataFrame) -> Iterator[str]:
    """Yield sentences on the widest gap and the flip rate, then on the clearest other changes."""
    gaps = effects[(effects["kind"] == "gap") & (effects["measure"] != "log_odds")]
    always = [*gaps[["first", "second"]].abs().max(axis=1).nlargest(1).index]
    always += [*effects.index[effects["measure"] == "flip_rate"]]
    clear = effects[effects["p_adjusted"] < LEVEL].sort_values("p", kind="stable").index
    stated = list(dict.fromkeys([*always, *clear]))[:_MOST_STATED]
    for row in effects.loc[stated].itertuples():
        form = {"log_odds": ".3f", "score": ".3g"}.get(row.measure, ".1%")
        verb = _verb(row) if row.Index in clear else "shows no clear change,"
        yield (
            f"{_subject(row)}: the {_quantity(row)} {verb} from {number(row.first, form)} to "
            f"{number(row.second, form)} (for the change, {adjusted_span(row, f'+{form}')})."
        )
    if left := effects["p"].drop(stated).count():
        count = len(clear.difference(stated)) or "none"
        yield f"Clear changes among the {counted(left, 'other estimate')}: {count}."


def _verb(row: Any) -> str:
    if row.kind == "gap":  # whose sign only says which group is named first
        return "widens" if abs(row.second) > abs(row.first) else "narrows"
    return "rises" if row.estimate > 0 else "falls"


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
