"""Find files by their base name in a zip, a tar archive or a folder, and read them in memory."""

import gzip
import io
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from namesake.errors import InputError
from namesake.reading import limits
from namesake.reading.decoding import refuse_markup

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_GZIP = b"\x1f\x8b"
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, OSError, ValueError)


@dataclass(frozen=True)
class Member:
    source: str  # the archive and the path inside it, for messages
    data: bytes


def is_archive(start: bytes) -> bool:
    """Return whether a file that starts with these bytes is a zip, gzip or tar file."""
    return start.startswith((*_ZIP, _GZIP)) or _is_tar(start)


def is_workbook(start: bytes) -> bool:
    """Return whether a file that starts with these bytes is a spreadsheet."""
    if start.startswith(_ZIP):
        first_member = start[30:60]
        signs = (b"[Content_Types].xml", b"_rels/", b"docProps/", b"xl/", b"mimetype", b"Index/")
        return first_member.startswith(signs)
    return start.startswith(b"\xd0\xcf\x11\xe0")


def is_archive_or_folder(path: Path) -> bool:
    # A pipe can be read only once, so it is not sampled.
    start = limits.read_bytes(path, 512) if path.is_file() else b""
    return path.is_dir() or (is_archive(start) and not is_workbook(start))


def read_members(source: Path, wanted: re.Pattern[str]) -> dict[str, Member]:
    """Return the files whose lower-case base name matches `wanted`, keyed by that name."""
    members: dict[str, Member] = {}
    for path, data in _files(source, wanted):
        name = _base_name(path)
        if name in members and members[name].data != data:
            cause = f"holds two different files named {name}: {members[name].source} and {path}"
            raise InputError(source, cause)
        members[name] = Member(f"{source}/{path}", data)
    return members


def _files(source: Path, wanted: re.Pattern[str]) -> Iterator[tuple[str, bytes]]:
    if source.is_dir():
        yield from _folder_files(source, wanted)
        return
    data = limits.read_bytes(source)
    if is_workbook(data):
        raise InputError(source, "is a spreadsheet, and an archive or a folder is needed")
    if not is_archive(data):
        refuse_markup(data[:512].decode("utf-8-sig", errors="replace"), str(source))
        raise InputError(source, "is not a zip or tar archive" if data else "is empty")
    try:
        yield from (_zip_files if data.startswith(_ZIP) else _tar_files)(source, data, wanted)
    except _DAMAGE as error:
        raise InputError(source, f"is cut off or damaged ({error}); download it again") from error
    except RuntimeError as error:  # a password, or a compression method that zipfile lacks
        raise InputError(source, "cannot be unpacked; unpack it and pass the folder") from error


def _folder_files(folder: Path, wanted: re.Pattern[str]) -> Iterator[tuple[str, bytes]]:
    size = 0
    for count, path in enumerate(folder.rglob("*"), 1):
        limits.check_member_count(folder, count)
        inside = path.relative_to(folder)
        hidden = any(part.startswith(".") for part in inside.parts)
        if wanted.fullmatch(path.name.lower()) and not hidden and not path.is_dir():
            data = limits.read_bytes(path)
            size += len(data)
            limits.check_unpacked_size(folder, size)
            yield inside.as_posix(), data


def _zip_files(source: Path, data: bytes, wanted: re.Pattern[str]) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = archive.infolist()
        limits.check_member_count(source, len(entries))
        limits.check_unpacked_size(source, sum(entry.file_size for entry in entries))
        for entry in entries:
            if wanted.fullmatch(_base_name(entry.filename)) and not entry.is_dir():
                with archive.open(entry) as file:
                    # A bounded read holds even where the declared size is false.
                    yield entry.filename, file.read(entry.file_size + 1)


def _tar_files(source: Path, data: bytes, wanted: re.Pattern[str]) -> Iterator[tuple[str, bytes]]:
    if data.startswith(_GZIP):
        # Reading to the end checks gzip's checksum, which tarfile stops short of.
        with gzip.open(io.BytesIO(data)) as file:
            data = file.read(limits.MAX_UNPACKED_BYTES + 1)
        limits.check_unpacked_size(source, len(data))
        if not _is_tar(data):
            raise InputError(source, "is a single compressed file; unpack it and pass the result")
    size = 0
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        for count, entry in enumerate(archive, 1):
            size += entry.size
            limits.check_member_count(source, count)
            limits.check_unpacked_size(source, size)
            is_wanted = entry.isfile() and wanted.fullmatch(_base_name(entry.name))
            if is_wanted and (member := archive.extractfile(entry)):
                yield entry.name, member.read()
        # tarfile takes a cut between two members for the end.
        if data[archive.offset : archive.offset + tarfile.BLOCKSIZE] != bytes(tarfile.BLOCKSIZE):
            raise EOFError("the end marker is missing")


def _is_tar(start: bytes) -> bool:
    return start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:257]


def _base_name(path: str) -> str:
    return PurePosixPath(path.replace("\\", "/")).name.lower()
