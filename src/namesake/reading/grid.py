"""Turn lines of cells into rows under a header. The caller says what a header looks like."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from namesake.errors import InputError
from namesake.reading.limits import HEADER_WITHIN_LINES
from namesake.reading.rows import Row, header_key

log = logging.getLogger(__name__)

_NOTE = re.compile(r"[*#\u00a9\u2020]|.*[:\d].* .* |.*: |(\S+ ){6}")

Cells = Sequence[str]


class Line(NamedTuple):
    number: int  # of the line on which the record starts, from 1
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    """How to recognise one kind of table, such as items or names."""

    is_header: Callable[[Cells], bool]
    expected: str  # the columns, in words
    # Gives the columns of a file that has no header, from an early row. Empty if they are unknown.
    implied_header: Callable[[Cells], Cells] = lambda cells: ()
    # Tells the user what to do, from the first rows of a file whose columns are unknown.
    advice: Callable[[Sequence[Cells]], str] = lambda rows: ""
    bare_field: str | None = None  # the field that a bare string in a JSON list fills
    has_notes: bool = False  # whether a sentence below the table can be told from a row


@dataclass(frozen=True)
class Grid:
    source: str
    lines: list[Line]  # without the blank ones
    delimiter: str | None  # None for a spreadsheet, whose cells cannot shift

    def place(self, number: int) -> str:
        return f"{'line' if self.delimiter else 'row'} {number}"


def filled(cells: Cells) -> list[str]:
    return [cell for cell in cells if cell]


def usual_width(lines: Sequence[Line]) -> tuple[int, int]:
    """Return how many lines have the commonest number of filled cells, and that number."""
    widths = Counter(len(filled(cells)) for _, cells in lines)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def find_header(top: Sequence[Line], layout: Layout) -> Line | None:
    found = [line for line in top if layout.is_header(filled(line.cells))]
    # A title such as "First names" passes for a header of one column.
    wide = [line for line in found if len(filled(line.cells)) > 1]
    if wide:
        return wide[0]
    return found[0] if found and (usual_width(top)[1] == 1 or len(top) < 3) else None


def rows_under_header(grid: Grid, above: Sequence[Line], layout: Layout) -> list[Row]:
    """Return the rows of a grid whose first line is its header. `above` are the lines before it."""
    (number, header), *lines = grid.lines
    _check_titles(grid, above, len(filled(header)))
    seen = set()
    for column in filled(header):
        key = " ".join(column.lower().split())
        if key in seen:
            cause = f"has two columns named {column!r}; rename or delete one"
            raise InputError(grid.source, cause, grid.place(number))
        seen.add(key)
    return list(_rows(grid, header, lines, layout))


def rows_without_header(grid: Grid, layout: Layout) -> list[Row]:
    """Return the rows under the header that the layout infers, or raise an error with advice."""
    _, width = usual_width(top := grid.lines[:HEADER_WITHIN_LINES])
    start = next(
        (index for index, (_, cells) in enumerate(top) if len(filled(cells)) >= min(width, 2)), 0
    )
    table = [cells for _, cells in top[start:]]
    first = table[0] if table else []
    usual = [cells for cells in table if len(filled(cells)) >= width]
    if not (header := list(next(filter(None, map(layout.implied_header, usual)), ()))):
        shown = (grid.delimiter or ", ").join(first)[:80]
        advice = layout.advice(table) if table else ""
        cause = f"has no header with {layout.expected}; it starts with {shown!r}"
        raise InputError(grid.source, ". ".join(filter(None, [cause, advice])))
    _check_titles(grid, top[:start], width)
    if header[0].isdigit() or len(header) == 1:  # an unknown header would look the same
        message = "%s has no header, so %r is its first %s"
        log.warning(
            message, grid.source, first[0][:80], "row" if header[0].isdigit() else header[0]
        )
    return list(_rows(grid, header, grid.lines[start:], layout))


def _check_titles(grid: Grid, above: Sequence[Line], width: int) -> None:
    for number, cells in above:
        text = " ".join(filled(cells))
        # One word above a one-column header could be a name from the list.
        is_data = len(filled(cells)) >= width if width > 1 else len(text.split()) == 1
        if is_data and not text.startswith("#"):
            cause = "looks like data but stands above the header; move or delete it"
            raise InputError(grid.source, cause, grid.place(number))
        log.warning("%s, %s: skipped as a title: %r", grid.source, grid.place(number), text[:80])


def _without_notes(grid: Grid, lines: list[Line]) -> list[Line]:
    end = len(lines)
    while end and not any(lines[end - 1].cells[1:]) and _NOTE.match(lines[end - 1].cells[0]):
        end -= 1
    if notes := lines[end:]:
        cause = f"skipped as a note: {notes[0].cells[0][:80]!r}"
        _warn_once(grid, [number for number, _ in notes], cause)
    return lines[:end]


def _warn_once(grid: Grid, numbers: Sequence[int], cause: str) -> None:
    """Give one warning for all these lines, since thousands would bury every other message."""
    if numbers:
        more = f" and {len(numbers) - 1:,} more" if len(numbers) > 1 else ""
        log.warning("%s, %s%s: %s", grid.source, grid.place(numbers[0]), more, cause)


def _rows(grid: Grid, header: list[str], lines: list[Line], layout: Layout) -> Iterator[Row]:
    source, delimiter = grid.source, grid.delimiter
    named = [index for index, column in enumerate(header) if column]
    width = named[-1] + 1
    unnamed = [index for index in range(width) if not header[index]]
    keys = [header_key(column) for column in header[:width]]
    spanning, repeats = [], []
    for number, cells in _without_notes(grid, lines) if layout.has_notes and width > 1 else lines:
        place = grid.place(number)
        # With a cell too few or too many, every later cell would sit under the wrong header.
        if len(cells) < width:
            cause = (
                f"has {len(cells)} of the {width} cells; keep a {delimiter!r} for each empty "
                "cell, and delete notes below the table"
            )
            raise InputError(source, cause, place)
        if any(cells[width:]):
            cause = f"has more cells than the {width} named columns; name every column"
            if delimiter:
                cause += f", and put a cell that holds {delimiter!r} in quotation marks"
            raise InputError(source, cause, place)
        if delimiter and any("\n" in c and c.count(delimiter) >= width - 1 > 0 for c in cells):
            spanning.append(number)
        if all(header_key(cell) == key for cell, key in zip(cells, keys, strict=False)):
            repeats.append(number)
            continue
        # Numbers in an unnamed first column are the row index that pandas and R write.
        if any(cells[index] and (index or not cells[0].isdigit()) for index in unnamed):
            raise InputError(source, "has a value in a column without a header; name it", place)
        yield Row(source, place, {header[index]: cells[index] for index in named})
    _warn_once(grid, spanning, "a quoted cell spans lines that may be rows")
    _warn_once(grid, repeats, "skipped a repeat of the header")
