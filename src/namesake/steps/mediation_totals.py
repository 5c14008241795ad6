"""Write the table of total effects."""

from pathlib import Path

from namesake.mediation.report import totals_table
from namesake.outputs.markup import write_table
from namesake.stored import read_document


def run(*, summaries: list[Path], tables: list[Path]) -> None:
    write_table(totals_table([read_document(path, "mediation") for path in summaries]), *tables)
