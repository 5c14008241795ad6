"""Write report.html."""

from pathlib import Path

from namesake.audit.report import render_report
from namesake.effects.columns import ANALYSIS_TEXT_COLUMNS, TEXT_COLUMNS
from namesake.outputs.dropped import read_dropped
from namesake.storage.files import write_text
from namesake.storage.formats import read_document
from namesake.storage.tsv import read_tsv
from namesake.studies.first_names.report import sections


def run(
    *,
    estimates: Path,
    details: list[Path],
    dropped: Path,
    provenance: Path,
    figures: list[Path],
    page: Path,
    tables: tuple[Path, ...] = (),
    probes: tuple[Path, ...] = (),
    renamings: tuple[Path, ...] = (),
) -> None:
    pictures = {path.stem: path.read_bytes() for path in figures}
    analyses = sections(
        {path.stem: read_tsv(path, ANALYSIS_TEXT_COLUMNS) for path in tables},
        pictures,
        [read_document(path, "probe") for path in probes],
        [read_document(path, "renaming") for path in renamings],
    )
    html = render_report(
        read_tsv(estimates, TEXT_COLUMNS),
        [read_document(path, "details") for path in details],
        pictures,
        read_dropped(dropped),
        read_document(provenance, "provenance"),
        list(analyses),
    )
    write_text(page, html)
