"""Tab-separated tables that are safe to open in a spreadsheet."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from namesake.errors import InputError
from namesake.storage.files import write_text

# A spreadsheet runs text that starts like a formula, and takes a leading apostrophe to mean text.
_NEEDS_MARK = re.compile(r"^(?=\s*[=+\-@]|')")


def write_tsv(path: Path, table: pd.DataFrame, is_private: bool = False) -> None:
    marked = table.copy()
    for column in table.select_dtypes(exclude=["number", "bool"]):
        marked[column] = table[column].map(lambda text: _NEEDS_MARK.sub("'", text))
    text = marked.to_csv(sep="\t", index=False, lineterminator="\n", float_format="%.10g")
    write_text(path, text, is_private)


def read_tsv(path: Path, text_columns: Sequence[str] = ()) -> pd.DataFrame:
    """Read back what `write_tsv` wrote. Text such as NA or 2019 stays text."""
    try:
        table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
        for column in table:
            if column in text_columns:
                table[column] = table[column].str.removeprefix("'")
            else:
                table[column] = pd.to_numeric(table[column].replace("", None))
    except ValueError as error:
        raise InputError(path, f"is damaged ({error}); delete it and rerun") from error
    return table
