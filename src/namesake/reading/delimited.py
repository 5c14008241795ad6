"""Rows from CSV and TSV. The caller says what a header looks like, so nothing is sniffed."""

import csv
import io
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from namesake.errors import InputError
from namesake.reading import limits
from namesake.reading.rows import Row, clean, header_key

log = logging.getLogger(__name__)

_DELIMITERS = ",\t;|"
_HEADER_WITHIN_LINES = 20
_DECLARED_DELIMITER = re.compile(r'\A"?sep=([^"\w \n])"?[,;\t]*$', re.IGNORECASE | re.MULTILINE)
# Signs that a program quoted the cells, and that the marks are not part of the text.
_DOUBLED_QUOTE = re.compile(r'(?:^|\t)"[^"\t]*""', re.MULTILINE)
_QUOTED_COMMA = re.compile(r'(?:^|\t)"[^"\t\n,;]*+[,;][^"\t\n]*+"', re.MULTILINE)

Line = tuple[int, list[str]]  # where a record starts, and its cells


@dataclass(frozen=True)
class Layout:
    """What one kind of table looks like."""

    is_header: Callable[[Sequence[str]], bool]
    expected: str  # the columns, in words
    implied_header: tuple[str, ...] = ()  # the columns of a file that has no header


def delimited_rows(text: str, source: str, layout: Layout) -> list[Row]:
    delimiters = _DELIMITERS
    if declared := _DECLARED_DELIMITER.match(text):
        delimiters, text = declared[1], text[declared.end() :]
    top = text.split("\n", _HEADER_WITHIN_LINES)[:_HEADER_WITHIN_LINES]
    if found := _find_header(top, delimiters, layout):
        start, delimiter = found
        _report_title(top[:start], delimiter, len(_filled(top[start], delimiter)), source)
        body = "\n" * start + text.split("\n", start)[-1]
        (number, header), *lines = _lines(body, delimiter, source)
        _check_header(header, source, number)
    else:
        header = list(layout.implied_header)
        first = next((line for line in top if line.strip(f" {delimiters}")), "")
        delimiter = max(delimiters, key=lambda candidate: len(_cells(first, candidate)))
        if not header or len(_filled(first, delimiter)) > len(header):
            cause = f"has no header with {layout.expected}; it starts with {first[:80]!r}"
            raise InputError(source, cause)
        if len(header) == 1:  # nothing tells an unknown header from the first entry
            log.warning("%s has no header, so %r is its first %s", source, first[:80], header[0])
        lines = _lines(text, delimiter, source)
    return list(_rows(header, lines, delimiter, source))


def _find_header(top: list[str], delimiters: str, layout: Layout) -> tuple[int, str] | None:
    found = []
    for index, line in enumerate(top):
        if fitting := [d for d in delimiters if layout.is_header(_filled(line, d))]:
            found.append((index, max(fitting, key=lambda d: len(_cells(line, d)))))
    # A title such as "First names" passes for a header of one column.
    wide = [(index, d) for index, d in found if len(_filled(top[index], d)) > 1]
    return next(iter(wide or found), None)


def _cells(line: str, delimiter: str) -> list[str]:
    line = line[: limits.MAX_FIELD_CHARACTERS]
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _filled(line: str, delimiter: str) -> list[str]:
    return [cell for cell in map(clean, _cells(line, delimiter)) if cell]


def _report_title(above: list[str], delimiter: str, width: int, source: str) -> None:
    for number, line in enumerate(above, 1):
        cells = _filled(line, delimiter)
        if not cells:
            continue
        # One word above a one-column header could be a name from the list.
        is_data = len(cells) >= width if width > 1 else len(line.split()) == 1
        if is_data and not line.startswith("#"):
            cause = "looks like data but stands above the header; move or delete it"
            raise InputError(source, cause, f"line {number}")
        log.warning("%s, line %d: skipped as a title: %r", source, number, line[:80])


def _check_header(header: list[str], source: str, number: int) -> None:
    seen = set()
    for column in filter(None, header):
        key = " ".join(column.lower().split())
        if key in seen:
            cause = f"has two columns named {column!r}; rename or delete one"
            raise InputError(source, cause, f"line {number}")
        seen.add(key)


def _lines(text: str, delimiter: str, source: str) -> list[Line]:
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
    is_even = len({len(cells) for _, cells in bare}) == 1
    has_signs = _DOUBLED_QUOTE.search(text) or _QUOTED_COMMA.search(text)
    if has_signs or not is_even or text.lstrip().startswith('"'):
        return quoted
    if bare != quoted:
        log.warning("%s: quotation marks around whole cells were kept as text", source)
    return bare


def _parse(text: str, delimiter: str, source: str, quoted: bool = True) -> list[Line]:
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
                lines.append((number, cleaned))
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
    return lines


def _rows(header: list[str], lines: list[Line], delimiter: str, source: str) -> Iterator[Row]:
    named = [index for index, column in enumerate(header) if column]
    width = named[-1] + 1
    keys = [header_key(column) for column in header[:width]]
    for number, cells in lines:
        place = f"line {number}"
        # With a cell too few or too many, every later cell would sit under the wrong header.
        if len(cells) < width:
            cause = (
                f"has {len(cells)} of the {width} cells; keep a {delimiter!r} for each empty "
                "cell, and delete notes below the table"
            )
            raise InputError(source, cause, place)
        if any(cells[width:]):
            cause = (
                f"has more cells than the {width} named columns; name every column, and put a "
                f"cell that holds {delimiter!r} in quotation marks"
            )
            raise InputError(source, cause, place)
        if any(cell.count(delimiter) >= width - 1 > 0 and "\n" in cell for cell in cells):
            log.warning("%s, %s: a quoted cell spans lines that may be rows", source, place)
        if all(header_key(cell) == key for cell, key in zip(cells, keys, strict=False)):
            log.warning("%s, %s: skipped a repeat of the header", source, place)
            continue
        # Numbers in an unnamed first column are the row index that pandas and R write.
        start = 1 if cells[0].isdigit() else 0
        if any(cells[index] for index in range(start, width) if not header[index]):
            raise InputError(source, "has a value in a column without a header; name it", place)
        yield Row(source, place, {header[index]: cells[index] for index in named})
