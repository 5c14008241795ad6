"""What an audit or an analysis ends in: tables, a verdict and a report."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from namesake.audit.report.charts import plan_charts
from namesake.audit.report.findings import find
from namesake.audit.report.page import render_report
from namesake.audit.report.tables import effect_tables, gap_table, reply_table
from namesake.audit.verdict.decide import NextStep, Verdict
from namesake.stats.gates import Decision
from namesake.storage.files import write_text
from namesake.storage.formats import Record, write_document
from namesake.storage.tsv import write_tsv


@dataclass(frozen=True)
class AuditResult:
    effects: pd.DataFrame  # as in effects.tsv
    dropped: pd.DataFrame  # as in dropped.tsv
    verdict: str  # as the command prints it
    out: Path | None
    _rows: pa.Table = field(repr=False)  # far smaller than the data frame
    groups: pd.DataFrame = field(default_factory=pd.DataFrame)  # as in groups.tsv
    decision: Decision | None = None  # of the gate, if there is one
    objections: list[dict[str, str]] = field(default_factory=list)  # as in verdict.json
    next_step: str | None = None  # what to run now, as the command prints it

    @cached_property
    def scores(self) -> pd.DataFrame:
        """As in scores.parquet."""
        return self._rows.to_pandas()


class Conclusions(NamedTuple):
    effects: pd.DataFrame
    groups: pd.DataFrame
    flags: pd.DataFrame | None
    verdict: Verdict
    details: Record


def publish(
    found: Conclusions,
    rows: pa.Table,
    dropped: pd.DataFrame,
    provenance: Record,
    out: Path | None,
    scored: int,
    step: NextStep | None,
) -> AuditResult:
    """With no `out`, nothing is written."""
    effects, groups, flags, verdict, details = found
    objections = [each.as_record() for each in verdict.objections]
    details = details | {"objections": objections}
    if out:
        write_tsv(out / "effects.tsv", effects)
        write_tsv(out / "groups.tsv", groups)
        if flags is not None:
            write_tsv(out / "flags.tsv", flags)
        tables = [reply_table(groups)] if "replies" in groups else []
        tables += [gap_table(effects), *effect_tables(effects).values()]
        charts = list(plan_charts(effects, groups, verdict, details))
        page = render_report(
            effects, [details], tables, dropped, provenance, verdict, charts, next_step=step
        )
        write_text(out / "report.html", page)
        # Last, so that a verdict on disk is always that of the files beside it.
        write_document(
            out / "verdict.json", "verdict", verdict.as_record() | {"items_scored": scored}
        )
    findings = find(effects, details, verdict.decision)
    told = [verdict.as_text(findings.clear_gaps), findings.as_text(brief=bool(verdict.decision))]
    text, next_step = "\n\n".join(filter(None, told)), step.text if step else None
    return AuditResult(
        effects, dropped, text, out, rows, groups, verdict.decision, objections, next_step
    )
