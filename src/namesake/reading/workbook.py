"""Read a spreadsheet, from the one sheet that holds the table."""

import io
import logging
import re
import zipfile
import zlib
from pathlib import PurePosixPath

import pandas as pd
from python_calamine import CalamineError, CalamineSheet

from namesake.errors import InputError
from namesake.reading import limits
from namesake.reading.grid import (
    Grid,
    Layout,
    Line,
    find_header,
    rows_under_header,
    rows_without_header,
)
from namesake.reading.rows import Row, clean

log = logging.getLogger(__name__)

# The column and row of a cell that has content, and not only a format, in an .xlsx file's XML.
_FILLED_CELL = re.compile(
    rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]{1,3})(\d{1,9})["'][^<>]*(?<!/)>(?!</)"""
)
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def workbook_rows(data: bytes, source: str, layout: Layout) -> list[Row]:
    sheets = _sheets(data, source)
    grids = {name: _grid(sheet, f"{source}, sheet {name!r}") for name, sheet in sheets.items()}
    grids = {name: grid for name, grid in grids.items() if grid.lines}
    headers = {
        name: line
        for name, grid in grids.items()
        if (line := find_header(grid.lines[: limits.HEADER_WITHIN_LINES], layout))
    }
    if not (names := list(headers or grids)):
        raise InputError(source, "is empty")
    if len(names) > 1:
        listed = ", ".join(map(repr, names))
        cause = f"has several sheets that may be the table ({listed}); save the right one alone"
        raise InputError(source, cause)
    [name] = names
    if others := [other for other in grids if other != name]:
        log.warning("%s: read the sheet %r, and not %s", source, name, ", ".join(map(repr, others)))
    _warn_of_formatted_cells(sheets[name], grid := grids[name])
    if not headers:
        return rows_without_header(grid, layout)
    start = grid.lines.index(headers[name])
    return rows_under_header(
        Grid(grid.source, grid.lines[start:], None), grid.lines[:start], layout
    )


def _sheets(data: bytes, source: str) -> dict[str, pd.DataFrame]:
    try:
        if data.startswith(b"PK"):
            _check_packed(zipfile.ZipFile(io.BytesIO(data)), source)
        with pd.ExcelFile(io.BytesIO(data), engine="calamine") as file:
            for name in file.sheet_names:
                _check_loaded(file.book.get_sheet_by_name(name), f"{source}, sheet {name!r}")
            return pd.read_excel(file, None, header=None, dtype=object, na_filter=False)
    except _DAMAGE as error:
        cause = f"cannot be read as a spreadsheet ({error}); save the table as CSV (UTF-8)"
        raise InputError(source, cause) from error


def _check_packed(archive: zipfile.ZipFile, source: str) -> None:
    """Measure an .xlsx file's sheets before calamine sets memory aside for every empty cell."""
    limits.check_unpacked_size(source, sum(entry.file_size for entry in archive.infolist()))
    for entry in archive.infolist():
        if "worksheets/" not in entry.filename:
            continue
        with archive.open(entry) as file:
            xml = file.read(entry.file_size)
        rows, columns, filled = 0, set(), 0
        for cell in _FILLED_CELL.finditer(xml):
            rows, filled = max(rows, int(cell[2])), filled + 1
            columns.add(cell[1])
        sheet = f"{source}, {PurePosixPath(entry.filename).stem}"
        limits.check_sheet(sheet, rows, max(map(_column_number, columns), default=0), filled)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


def _check_loaded(sheet: CalamineSheet, source: str) -> None:
    """Measure a sheet of any format before pandas makes an object of every empty cell."""
    rows, columns = (last + 1 for last in sheet.end or (0, 0))
    if rows * columns > limits.MAX_SPARSE_CELLS:
        filled = sum(len(row) - row.count("") for row in sheet.iter_rows())
        limits.check_sheet(source, rows, columns, filled)


def _grid(sheet: pd.DataFrame, source: str) -> Grid:
    sheet = sheet.loc[:, sheet.ne("").any().cummax()]  # a table need not start in column A
    rows = ([clean(str(value)) for value in row] for row in sheet.to_numpy())
    return Grid(source, [Line(n, cells) for n, cells in enumerate(rows, 1) if any(cells)], None)


def _warn_of_formatted_cells(sheet: pd.DataFrame, grid: Grid) -> None:
    """Warn that cells are read as stored: one that shows 50% holds 0.5."""
    for number, row in enumerate(sheet.to_numpy(), 1):
        if odd := [value for value in row if not isinstance(value, str | int)]:
            message = "%s, %s: dates and fractions are read as stored, not as shown, such as %s"
            log.warning(message, grid.source, grid.place(number), odd[0])
            return
