"""The audit's two halves. All that passes between them is stored in its folder."""

import logging
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd
import pyarrow as pa

from namesake.audit.design import Design, load_design, save_design
from namesake.audit.details import describe
from namesake.audit.estimates import estimate_all, with_holm
from namesake.audit.findings import find
from namesake.audit.folder import DESIGN_FILE
from namesake.audit.outcomes import Task, best_choice, read_grid
from namesake.audit.report import EFFECTS_CAPTION, plot_effects, render_report
from namesake.audit.scores import read_facts, read_scores
from namesake.audit.scoring import score_resumably
from namesake.audit.tables import effect_tables
from namesake.models.protocol import Model
from namesake.reporting.figures import render
from namesake.reporting.page import Picture
from namesake.settings import StatisticsSettings
from namesake.storage.files import write_text
from namesake.storage.formats import Record
from namesake.storage.tsv import write_tsv

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class AuditResult:
    effects: pd.DataFrame  # as in effects.tsv
    dropped: pd.DataFrame  # as in dropped.tsv
    verdict: str
    out: Path
    _rows: pa.Table = field(repr=False)  # far smaller than the data frame

    @cached_property
    def scores(self) -> pd.DataFrame:
        """As in scores.parquet."""
        return self._rows.to_pandas()


def score_audit(design: Design, model: Model, label: str, out: Path, progress: bool) -> None:
    """Store the design, and the model's scores of it unless they are there."""
    save_design(out / DESIGN_FILE, design)
    if (out / "scores.parquet").exists():
        logger.info("Using the scores already in %s.", out)
    else:
        score_resumably(model, design, label, out / "scores.parquet", progress)


def report_audit(
    out: Path, dropped: pd.DataFrame, provenance: Record, task: Task = best_choice
) -> AuditResult:
    """From the stored design and scores to the tables and the report, with no model."""
    design, scores = load_design(out / DESIGN_FILE), out / "scores.parquet"
    grid, facts = read_grid(design, [scores], task), read_facts(scores)
    effects = with_holm(estimate_all(grid, facts, StatisticsSettings()))
    details = describe(grid, facts)
    cause = f"the model reads {facts['max_length']:,}"
    too_long = [(i, "too_long", f"It has {n:,} tokens; {cause}.") for i, n in grid.too_long.items()]
    dropped = pd.DataFrame([*dropped.itertuples(index=False), *too_long], columns=dropped.columns)
    tables, figures = effect_tables(effects).values(), []
    if design.contrasts:
        figures.append(Picture(EFFECTS_CAPTION, render(plot_effects, effects, "png")))
    write_tsv(out / "names.tsv", design.names)
    write_tsv(out / "dropped.tsv", dropped)
    write_tsv(out / "effects.tsv", effects)
    page = render_report(
        effects, [details], tables, figures, dropped, provenance | {"scores": facts}
    )
    write_text(out / "report.html", page)
    verdict = find(effects, details).as_text()
    return AuditResult(effects, dropped, verdict, out, read_scores(scores).rows)
