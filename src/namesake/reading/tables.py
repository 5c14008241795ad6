"""Rows from a table in any supported format, which is told by content and not by file name."""

import re
from pathlib import Path

from namesake.errors import InputError
from namesake.reading.archives import SAVE_AS_CSV, is_archive, is_workbook
from namesake.reading.decoding import decode
from namesake.reading.delimited import Layout, delimited_rows
from namesake.reading.json_rows import json_rows
from namesake.reading.limits import read_bytes
from namesake.reading.rows import Row

# A brace followed by a word is a slot such as {name}, not JSON.
_JSON_START = re.compile(r"""\s*(\{\s*["'}]|\[\s*["'{\[\]])""")


def read_rows(path: Path, layout: Layout, encoding: str | None = None) -> list[Row]:
    return parse_rows(read_bytes(path), str(path), layout, encoding)


def parse_rows(data: bytes, source: str, layout: Layout, encoding: str | None = None) -> list[Row]:
    """At least one row."""
    if is_workbook(data):
        raise InputError(source, SAVE_AS_CSV)
    if is_archive(data):
        raise InputError(source, "is an archive; unpack it and pass the table inside")
    if data.startswith(b"PAR1"):
        # pyarrow takes longer to import than most tables take to read.
        from namesake.reading.parquet import parquet_rows

        rows = parquet_rows(data, source)
    elif not (text := decode(data, source, encoding)).strip():
        raise InputError(source, "is empty")
    elif _JSON_START.match(text) or source.lower().endswith((".json", ".jsonl", ".ndjson")):
        bare_field = layout.implied_header[0] if len(layout.implied_header) == 1 else None
        rows = json_rows(text, source, bare_field)
    else:
        rows = delimited_rows(text, source, layout)
    if not rows:
        raise InputError(source, "has no rows")
    return rows
