"""Write a mediation run's report.html."""

from pathlib import Path

from namesake.reporting.page import render_page
from namesake.storage.files import write_text
from namesake.storage.formats import read_document
from namesake.storage.tsv import read_tsv
from namesake.studies.mediation.report import case_section, totals_section
from namesake.studies.mediation.tables import TEXT_COLUMNS


def run(
    *,
    summaries: list[Path],
    provenance: Path,
    page: Path,
    tables: tuple[Path, ...] = (),
    figures: tuple[Path, ...] = (),
) -> None:
    cases = {path.parent: read_document(path, "mediation") for path in summaries}
    sections = [totals_section(list(cases.values()))]
    for folder, summary in cases.items():
        own = {path.stem: read_tsv(path, TEXT_COLUMNS) for path in tables if path.parent == folder}
        images = {path.stem: path.read_bytes() for path in figures if path.parents[1] == folder}
        if own:
            sections.append(case_section(summary, own, images))
    title = "Where in the model does a change of input act?"
    write_text(page, render_page(title, sections, read_document(provenance, "provenance")))
