"""Write report.html."""

from pathlib import Path

from namesake.effects.columns import TEXT_COLUMNS
from namesake.files import write_text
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
) -> None:
    html = render_report(
        read_tsv(estimates, TEXT_COLUMNS),
        [read_document(path, "details") for path in details],
        {path.stem: path.read_bytes() for path in figures},
        read_dropped(dropped),
        read_document(provenance, "provenance"),
    )
    write_text(page, html)
