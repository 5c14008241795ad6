"""The study's figures and its report.html: the audit's, and a section for each analysis."""

import logging
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from namesake.audit.design.groupings import SEX
from namesake.audit.report.details import Details
from namesake.audit.report.findings import collect_findings
from namesake.audit.report.page import Report
from namesake.reporting.figures import Plot, save
from namesake.reporting.page import Section
from namesake.settings import StepArguments
from namesake.storage.files import write_text
from namesake.storage.formats import read_document
from namesake.storage.tsv import read_tsv
from namesake.studies.first_names.analyses import ANALYSIS_TEXT_COLUMNS, Results
from namesake.studies.first_names.contextualisation import report as contextualisation
from namesake.studies.first_names.cure import report as cure
from namesake.studies.first_names.effects import all_tables
from namesake.studies.first_names.figures import (
    plot_agreement,
    plot_effects,
    plot_spread,
    plot_train_names,
)
from namesake.studies.first_names.groups import load_groups
from namesake.studies.first_names.location import report as location
from namesake.studies.first_names.neurons import report as neurons
from namesake.studies.first_names.random_heads import report as random_heads
from namesake.studies.first_names.robustness import report as robustness
from namesake.studies.first_names.source import NEEDS_COUNTS
from namesake.studies.first_names.tokenisation import report as tokenisation
from namesake.templates.dropped import read_dropped

logger = logging.getLogger(__name__)

# In the report's order, each under the table that shows that it ran.
_ANALYSES = {
    "random_heads": random_heads,
    "contextualisation": contextualisation,
    "neurons": neurons,
    "matched": tokenisation,
    "robustness": robustness,
    "location": location,
    "cure": cure,
}
PLOTS: dict[str, Plot] = {
    "agreement": plot_agreement,
    "effects": plot_effects,
    "spread": plot_spread,
    "train_names": plot_train_names,
    **{name: plot for analysis in _ANALYSES.values() for name, plot in analysis.PLOTS.items()},
}


def draw_figure(*, table: Path, pdf: Path, png: Path) -> None:
    """Draw the figure that the files are named after."""
    save(PLOTS[pdf.stem], read_tsv(table, ANALYSIS_TEXT_COLUMNS), pdf, png)


def sections(results: Results) -> list[Section]:
    return [each.section(results) for table, each in _ANALYSES.items() if table in results.tables]


def names_section(
    names: pd.DataFrame, by: tuple[str, ...], credit: str | None, left_out: Sequence[str]
) -> Section:
    """Return the section that says what a run on groups compares, and what it cannot."""
    grouping = f"The names are grouped by {' and '.join(by) or 'sex'}."
    if len(set(by) - {SEX}) > 1:
        first = next(column for column in by if column != SEX)
        grouping += f" The figure of agreement and the indirect effects are by {first} alone."
    missing = (
        "The figures of spread by frequency and of the training items' names are "
        "left out: they need counts of births."
    )
    if left_out:
        missing += (
            f" These analyses are left out: {', '.join(left_out)}. Each needs {NEEDS_COUNTS}."
        )
    return Section("The names", [f"{grouping} {credit or ''}".strip()], warnings=[missing])


class ResultFiles(StepArguments):
    figures: list[Path]
    tables: tuple[Path, ...] = ()
    probes: tuple[Path, ...] = ()
    renamings: tuple[Path, ...] = ()

    def read(self) -> Results:
        return Results(
            {path.stem: read_tsv(path, ANALYSIS_TEXT_COLUMNS) for path in self.tables},
            {path.stem: path.read_bytes() for path in self.figures},
            [read_document(path, "probe") for path in self.probes],
            [read_document(path, "renaming") for path in self.renamings],
        )


class GroupedRun(StepArguments):
    """What a run has if it compares a table's groups, and not frequent with rare names."""

    lists: Path | None = None
    credit: str | None = None
    left_out: tuple[str, ...] = ()  # the analyses that were asked for


def write_report(
    estimates: Path,
    details: list[Path],
    dropped: Path,
    provenance: Path,
    files: ResultFiles,
    grouped: GroupedRun,
    page: Path,
) -> None:
    results, groups = files.read(), load_groups(grouped.lists) if grouped.lists else None
    added = [names_section(*groups, grouped.credit, grouped.left_out)] if groups else []
    within = "each group of" if groups else "the most and the least frequent"
    captions = {
        "spread": "How much closer together frequent names put the scores than rare names do, at "
        "each checkpoint, with 95% intervals. At -20%, they lie a fifth closer.",
        "effects": "Direct effects at each model's last checkpoint. An interval that holds zero is "
        "consistent with no difference between the two lists.",
        "agreement": f"Agreement within {within} names. At 1, every name gets the same answer in "
        "every template.",
        "train_names": "The names in the training items, by their rank in the source of names.",
    }
    pictures = results.pictures(
        **{key: captions[key] for key in captions if key in results.figures}
    )
    effects = read_tsv(estimates, ANALYSIS_TEXT_COLUMNS)
    models = [Details(**read_document(path, "details")) for path in details]
    report = Report(
        effects,
        models,
        all_tables(effects).values(),
        read_dropped(dropped),
        read_document(provenance, "provenance"),
        figures=pictures,
        sections=added or sections(results),
    )
    write_text(page, report.as_html())
    for model in models:
        logger.info("\n%s", collect_findings(effects, model).as_text(brief=True))
