"""Write report.html."""

from pathlib import Path

from namesake.effects.columns import ANALYSIS_TEXT_COLUMNS, TEXT_COLUMNS
from namesake.files import write_text
from namesake.outputs.analyses.sections import sections
from namesake.outputs.dropped import read_dropped
from namesake.outputs.report import render_report
from namesake.stored import read_document
from namesake.tsv import read_tsv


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
