"""Write a ConjNLI run's report.html."""

from pathlib import Path

from namesake.reporting.page import render_page
from namesake.storage.files import write_text
from namesake.storage.formats import Record, read_document
from namesake.storage.tsv import read_tsv
from namesake.studies.conjnli.pairs import load_pairs
from namesake.studies.conjnli.report import report_sections
from namesake.studies.conjnli.tables import TEXT_COLUMNS


def run(
    *,
    tables: list[Path],
    pairs: list[Path],
    sources: dict[str, Record],
    provenance: Path,
    page: Path,
    tagger: Path | None = None,
    curve: Path | None = None,
) -> None:
    sections = report_sections(
        {path.stem: read_tsv(path, TEXT_COLUMNS) for path in tables},
        {path.stem: load_pairs(path) for path in pairs},
        sources,
        read_document(tagger, "tagger-summary") if tagger else None,
        curve.read_bytes() if curve else None,
    )
    title = 'Does the model understand "and", "or" and "but"?'
    write_text(page, render_page(title, sections, read_document(provenance, "provenance")))
