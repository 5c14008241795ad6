"""The models side by side: a panel for each, on one axis where they measure the same thing."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from namesake.jobs.audit.summary import Summary
from namesake.reporting.chart import Chart, Mark, Panel
from namesake.storage.formats import Record

_ABREAST = 3
_INTERVALS = "Lines are 95% intervals over templates and names."


def group_charts(models: Sequence[Summary]) -> Iterator[Chart]:
    for alike in _by_outcome(models, "groups"):
        first, rows = alike[0], alike[0].groups
        is_rate = first.measure == "rate"
        columns = ("rate", "low", "high") if is_rate else ("mean", "mean_low", "mean_high")
        panels = [_panel(model, model.groups, columns, (0,) if is_rate else ()) for model in alike]
        breaks = [i for i in range(1, len(rows)) if rows[i]["by"] != rows[i - 1]["by"]]
        caption = f"Each group's {first.outcome}. {_INTERVALS}"
        chart = Chart([row["group"] for row in rows], panels, caption, breaks)
        yield from _in_rows(chart, first.measure)


def gap_charts(models: Sequence[Summary]) -> Iterator[Chart]:
    for alike in _by_outcome(models, "gaps"):
        first, columns = alike[0], ("estimate", "low_adjusted", "high_adjusted")
        caption = (
            f"A → B is A's {first.outcome} minus B's. Lines are 95% intervals, adjusted for "
            "the number of each model's comparisons."
        )
        panels = [_panel(model, model.gaps, columns, (0,)) for model in alike]
        chart = Chart([row["subject"] for row in first.gaps], panels, caption)
        yield from _in_rows(chart, first.measure)


def _by_outcome(models: Sequence[Summary], rows: str) -> list[list[Summary]]:
    """Group the models by outcome, as a classifier's may differ from a language model's."""
    alike: dict[tuple[str, ...], list[Summary]] = {}
    for model in (model for model in models if getattr(model, rows)):
        labels = (row.get("subject") or row["group"] for row in getattr(model, rows))
        alike.setdefault((model.outcome, *labels), []).append(model)
    return list(alike.values())


def _panel(
    model: Summary, rows: list[Record], columns: Sequence[str], shows: Sequence[float]
) -> Panel:
    """Return a model's panel. No mark has the verdict's colour, as that is of the whole model."""
    marks = [Mark(*(row[column] for column in columns)) for row in rows]
    title = model.model + (f" ({model.verdict})" if model.verdict else "")
    return Panel(title, marks, model.form, shows=shows)


def _in_rows(chart: Chart, measure: str) -> Iterator[Chart]:
    panels = [p for p in chart.panels if any(math.isfinite(mark.estimate) for mark in p.marks)]
    if measure == "score":
        chart = replace(chart, caption=f"{chart.caption} Each model has an axis of its own.")
    else:
        ends = [value for panel in panels for mark in panel.marks for value in mark[:3]]
        panels = [replace(panel, shows=[*panel.shows, *ends]) for panel in panels]
    for start in range(0, len(panels), _ABREAST):
        yield replace(chart, panels=panels[start : start + _ABREAST])
