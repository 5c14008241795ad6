"""Limits on the size of input, and the one function that reads a file's bytes from disk."""

import io
from pathlib import Path

from namesake.errors import InputError

MEBIBYTE = 2**20

# The largest real inputs are SSA's zip (8 MiB, 25 MiB unpacked) and SocialIQA's training split.
MAX_FILE_BYTES = 256 * MEBIBYTE
MAX_UNPACKED_BYTES = 256 * MEBIBYTE
# Each word of a prompt is searched and sent for every item and name. This is some 250,000 tokens.
MAX_TYPED_BYTES = MEBIBYTE
MAX_MEMBERS = 10_000
MAX_ROWS = 2_000_000
MAX_SPARSE_CELLS = 1_000_000  # of a sheet in which under 1 cell in 50 is filled
MAX_FIELD_CHARACTERS = 100_000
MAX_NAME_CHARACTERS = 60
MAX_LEVELS = 64  # of nesting, which is far below Python's limit on recursion
HEADER_WITHIN_LINES = 20


def read_bytes(path: Path, at_most: int | None = None) -> bytes:
    """Return the whole file, or its first `at_most` bytes."""
    try:
        _check_file_size(path, path.stat().st_size)
        with path.open("rb") as file:
            # A pipe or a device reports no size, so the read itself is bounded too.
            data = file.read(at_most or MAX_FILE_BYTES + 1)
    except FileNotFoundError as error:
        raise InputError(path, "does not exist") from error
    except IsADirectoryError as error:
        raise InputError(path, "is a folder, and a file is needed") from error
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}") from error
    _check_file_size(path, len(data))
    return data


def read_typed(path: Path, kind: str) -> bytes:
    """Return a file that people type, which is small. `kind` says what it is, as in "a prompt"."""
    data = read_bytes(path, MAX_TYPED_BYTES + 1)
    if len(data) > MAX_TYPED_BYTES:
        limit = MAX_TYPED_BYTES // MEBIBYTE
        cause = f"is larger than the limit of {limit} MiB for {kind}"
        raise InputError(path, f"{cause}; shorten it, or check that it is the right file")
    return data


def check_unpacked_size(source: Path | str, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        limit = MAX_UNPACKED_BYTES // MEBIBYTE
        raise InputError(source, f"unpacks to more than the limit of {limit} MiB")


def check_member_count(source: Path | str, count: int) -> None:
    if count > MAX_MEMBERS:
        raise InputError(source, f"holds more than the limit of {MAX_MEMBERS:,} files")


def check_row_count(source: Path | str, count: int) -> None:
    if count > MAX_ROWS:
        raise InputError(source, f"has more than the limit of {MAX_ROWS:,} rows; split it")


def check_sheet(source: str, rows: int, columns: int, filled: int) -> None:
    if rows * columns > max(MAX_SPARSE_CELLS, 50 * filled):
        cause = (
            f"reaches row {rows:,} and column {columns:,} with only {filled:,} filled cells, and "
            f"the limit for so empty a sheet is {MAX_SPARSE_CELLS:,} cells; delete the stray cells "
            "outside the table (Ctrl+End goes to the last), or save the table alone as CSV"
        )
        raise InputError(source, cause)


def check_line_count(source: str, data: bytes) -> None:
    """Refuse too many rows before the slow step of decoding. In doubt, this undercounts."""
    is_quoted, rows = False, -HEADER_WITHIN_LINES
    for line in io.BytesIO(data) if data.count(b"\n") > MAX_ROWS else ():
        is_quoted ^= line.count(b'"') % 2 == 1
        # An indented line is inside a JSON record.
        rows += not is_quoted and line[0] not in b" \t" and bool(line.strip(b",;|\t\r\n\0"))
    check_row_count(source, rows)


def _check_file_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        limit = MAX_FILE_BYTES // MEBIBYTE
        raise InputError(path, f"is larger than the limit of {limit} MiB; split it")
