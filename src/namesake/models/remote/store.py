"""Every reply, on disk as soon as it has come, so that none is asked or paid for twice."""

import hashlib
import json
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from namesake.errors import InputError
from namesake.models.remote.quick_json import dump_json, parse_json
from namesake.storage.files import write_failure, write_text
from namesake.storage.formats import Record, check_stamp, stamp

_BLOCK = 4096  # bytes that are read at a time, in search of the last line's end


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


class _Span(NamedTuple):
    start: int
    length: int


class ReplyStore:
    """A file of JSON Lines, of which memory holds only where each key's line is.

    New replies wait in memory until the store is `writing`.
    """

    is_private = False  # whether its file is for its owner alone

    def __init__(self, path: Path) -> None:
        self._waiting: list[tuple[str, bytes]] = []
        self._file: BinaryIO | None = None
        self._end = 0  # of the file, while it is open
        self._lock = threading.Lock()
        self.move_to(path)

    def move_to(self, path: Path) -> None:
        """Replace the replies with those of this file, keeping any that wait to be written."""
        self.path = path
        self._places: dict[str, int] = {}
        self._lines: list[_Span | bytes] = []  # by place; one that waits is held whole
        for key, span in _spans_in(path) if path.is_file() else ():
            self._remember(key, span)
        self.earlier_count = self.count  # of the replies that other runs stored
        for key, line in self._waiting:
            if key not in self:
                self._remember(key, line)

    @property
    def count(self) -> int:
        return len(self._places)

    def __contains__(self, key: str) -> bool:
        return key in self._places

    def __getitem__(self, key: str) -> Record:
        (reply,) = self.read([key])
        return reply

    def place_of(self, key: str) -> int:
        """Return how many replies came before this one."""
        return self._places[key]

    def is_earlier(self, key: str) -> bool:
        """Return whether another run stored this reply."""
        return key in self and self.place_of(key) < self.earlier_count

    def read(self, keys: Iterable[str]) -> Iterator[Record]:
        """Yield the reply of each key, reading one at a time."""
        # The file stays open no longer, since NFS cannot remove a folder that holds an open one.
        with ExitStack() as stack:
            file = None
            for key in keys:
                if isinstance(line := self._lines[self.place_of(key)], _Span):
                    try:
                        file = file or stack.enter_context(self.path.open("rb", buffering=0))
                        line = os.pread(file.fileno(), line.length, line.start)
                    except OSError as error:
                        raise InputError(self.path, f"can no longer be read: {error}") from error
                if not isinstance(reply := _parsed(line), dict) or reply.get("key") != key:
                    raise InputError(self.path, "was changed during the audit; run it again")
                yield reply

    def add(self, key: str, reply: Record) -> None:
        line = dump_json({"key": key, **reply}) + b"\n"
        with self._lock:
            if self._file:
                self._remember(key, self._append(self._file, line))
            else:
                self._waiting.append((key, line))
                self._remember(key, line)

    @contextmanager
    def writing(self) -> Iterator[None]:
        if not self.path.exists():
            write_text(self.path, json.dumps(stamp("replies")) + "\n", self.is_private)
        # Unbuffered, so that a full disk leaves nothing to fail again as the file is closed.
        with self.path.open("rb+", buffering=0) as file:
            try:
                with self._lock:
                    self._end = file.truncate(file.seek(_end_of_last_line(file)))
                    self._write_waiting(file)
                    self._file = file
                yield
            finally:
                with self._lock:
                    self._file = None

    def _remember(self, key: str, line: _Span | bytes) -> None:
        if key in self._places:
            self._lines[self._places[key]] = line
        else:
            self._lines.append(line)
            self._places[key] = len(self._places)

    def _write_waiting(self, file: BinaryIO) -> None:
        waiting, self._waiting = self._waiting, []
        for key, line in waiting:
            span = self._append(file, line)
            if self._lines[self.place_of(key)] is line:  # or else the file had one already
                self._remember(key, span)

    def _append(self, file: BinaryIO, line: bytes) -> _Span:
        span = _Span(self._end, len(line))
        try:
            while line:
                line = line[file.write(line) :]
        except OSError as error:
            file.truncate(file.seek(span.start))
            raise write_failure(self.path, error) from error
        self._end += span.length
        return span


def _spans_in(path: Path) -> Iterator[tuple[str, _Span]]:
    with path.open("rb") as file:
        check_stamp(path, "replies", _parsed(header := file.readline()))
        start = len(header)
        for number, line in enumerate(file, 2):
            if not line.endswith(b"\n"):  # a kill cut it short
                return
            if not isinstance(reply := _parsed(line), dict) or "key" not in reply:
                raise InputError(path, "is damaged; delete the line, and rerun", f"line {number}")
            yield reply["key"], _Span(start, len(line))
            start += len(line)


def _end_of_last_line(file: BinaryIO) -> int:
    for start in reversed(range(0, file.seek(0, os.SEEK_END), _BLOCK)):
        if (place := os.pread(file.fileno(), _BLOCK, start).rfind(b"\n")) >= 0:
            return start + place + 1
    return 0


def _parsed(line: bytes) -> object:
    try:
        return parse_json(line)
    except ValueError:
        return None
