"""Write the table of total effects."""

from pathlib import Path

from namesake.reporting.tables import write_table
from namesake.storage.formats import read_document
from namesake.studies.mediation.report import totals_table


def run(*, summaries: list[Path], tables: list[Path]) -> None:
    write_table(totals_table([read_document(path, "mediation") for path in summaries]), *tables)
