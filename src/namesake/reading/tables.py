"""Read a table in any supported format. Its content decides the format, and not its name."""

import re
from pathlib import Path

from namesake.errors import InputError
from namesake.reading.archives import is_archive, is_workbook
from namesake.reading.decoding import decode
from namesake.reading.delimited import delimited_rows
from namesake.reading.grid import Layout
from namesake.reading.json_rows import json_rows
from namesake.reading.limits import check_line_count, read_bytes
from namesake.reading.rows import Row

# A brace followed by a word is a slot such as {name}, not JSON.
_JSON_START = re.compile(r"""\s*(\{\s*["'}]|\[\s*["'{\[\]])""")


def read_rows(path: Path, layout: Layout, encoding: str | None = None) -> list[Row]:
    return parse_rows(read_bytes(path), str(path), layout, encoding)


def parse_rows(data: bytes, source: str, layout: Layout, encoding: str | None = None) -> list[Row]:
    """Return the rows of a file's bytes. A file with no rows is an error."""
    # pandas and pyarrow take longer to import than most tables take to read.
    if is_workbook(data):
        from namesake.reading.workbook import workbook_rows

        rows = workbook_rows(data, source, layout)
    elif is_archive(data):
        raise InputError(source, "is an archive; unpack it and pass the table inside")
    elif data.startswith(b"PAR1"):
        from namesake.reading.parquet import parquet_rows

        rows = parquet_rows(data, source)
    else:
        check_line_count(source, data)
        rows = _text_rows(decode(data, source, encoding), source, layout)
    if not rows:
        raise InputError(source, "has no rows")
    return rows


def _text_rows(text: str, source: str, layout: Layout) -> list[Row]:
    if not text.strip():
        raise InputError(source, "is empty")
    if _JSON_START.match(text) or source.lower().endswith((".json", ".jsonl", ".ndjson")):
        return json_rows(text, source, layout)
    return delimited_rows(text, source, layout)
