"""Read CSV and TSV. The delimiter is the one that gives a header, or else rows of equal width."""

import csv
import io
import logging
import re
from contextlib import suppress
from itertools import islice

from namesake.errors import InputError
from namesake.reading import limits
from namesake.reading.grid import (
    Grid,
    Layout,
    Line,
    filled,
    find_header,
    rows_under_header,
    rows_without_header,
    usual_width,
)
from namesake.reading.rows import Row, clean

log = logging.getLogger(__name__)

_DELIMITERS = ",\t;|"
_DECLARED_DELIMITER = re.compile(r'\A"?sep=([^"\w \n])"?[,;\t]*$', re.IGNORECASE | re.MULTILINE)
# Signs that a program quoted the cells, and that the marks are not part of the text.
_DOUBLED_QUOTE = re.compile(r'(?:^|\t)"[^"\t]*""', re.MULTILINE)
_QUOTED_COMMA = re.compile(r'(?:^|\t)"[^"\t\n,;]*+[,;][^"\t\n]*+"', re.MULTILINE)


def delimited_rows(text: str, source: str, layout: Layout) -> list[Row]:
    delimiters = _DELIMITERS
    if declared := _DECLARED_DELIMITER.match(text):
        delimiters, text = declared[1], text[declared.end() :]
    tops = {delimiter: _first_lines(text, delimiter) for delimiter in delimiters}
    headers = {d: line for d, top in tops.items() if (line := find_header(top, layout))}
    if not headers:
        # Under a wrong delimiter every row has one cell, which is even too.
        evenness = {d: (usual_width(top)[1] > 1, *usual_width(top)) for d, top in tops.items()}
        delimiter = max(delimiters, key=evenness.__getitem__)
        return rows_without_header(_grid(text, delimiter, source), layout)

    def rank(delimiter: str) -> tuple[bool, int, int]:
        number, cells = headers[delimiter]
        return len(filled(cells)) > 1, -number, len(cells)

    delimiter = max(headers, key=rank)
    start = headers[delimiter].number - 1
    body = "\n" * start + text.split("\n", start)[-1]
    above = [line for line in tops[delimiter] if line.number <= start]
    return rows_under_header(_grid(body, delimiter, source), above, layout)


def _first_lines(text: str, delimiter: str) -> list[Line]:
    """Read the first records leniently, since a title may hold any quotation mark."""
    start = text[: limits.HEADER_WITHIN_LINES * limits.MAX_FIELD_CHARACTERS]
    reader = csv.reader(io.StringIO(start), delimiter=delimiter, skipinitialspace=True)
    lines, number = [], 1
    with suppress(csv.Error):  # reading the whole file will name the line
        for cells in islice(reader, limits.HEADER_WITHIN_LINES):
            if any(cleaned := [clean(cell) for cell in cells]):
                lines.append(Line(number, cleaned))
            number = reader.line_num + 1
    return lines


def _grid(text: str, delimiter: str, source: str) -> Grid:
    if delimiter != "\t" or '"' not in text:
        return _parse(text, delimiter, source)
    # Spreadsheets quote TSV as they do CSV, and most other programs write it bare.
    try:
        quoted = _parse(text, delimiter, source)
    except InputError:
        if _DOUBLED_QUOTE.search(text):
            raise
        return _parse(text, delimiter, source, quoted=False)
    bare = _parse(text, delimiter, source, quoted=False)
    # Even rows show that no quoted cell holds a tab or a line break.
    is_even = len({len(cells) for _, cells in bare.lines}) == 1
    has_signs = _DOUBLED_QUOTE.search(text) or _QUOTED_COMMA.search(text)
    if has_signs or not is_even or text.lstrip().startswith('"'):
        return quoted
    if bare != quoted:
        log.warning("%s: quotation marks around whole cells were kept as text", source)
    return bare


def _parse(text: str, delimiter: str, source: str, quoted: bool = True) -> Grid:
    reader = csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    lines: list[Line] = []
    number = 1
    try:
        for cells in reader:
            if any(cleaned := [clean(cell) for cell in cells]):
                lines.append(Line(number, cleaned))
                limits.check_row_count(source, len(lines) - 1)
            number = reader.line_num + 1
    except csv.Error as error:
        cause = (
            "has a quotation mark that does not close at the end of its cell; put the whole cell "
            'in quotation marks and double those inside it ("""Yes,"" she said")'
        )
        if "field limit" in str(error):
            limit = limits.MAX_FIELD_CHARACTERS
            cause = f"has a cell beyond the limit of {limit:,} characters, or an unclosed quote"
        raise InputError(source, cause, f"line {number}") from error
    return Grid(source, lines, delimiter)
