"""Every reply, on disk as soon as it has come, so that none is asked or paid for twice."""

import hashlib
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from namesake.errors import InputError
from namesake.storage.files import write_failure, write_text
from namesake.storage.formats import Record, check_stamp, stamp


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


class ReplyStore:
    """A file of JSON Lines. New replies wait in memory until the store is `writing`."""

    is_private = False  # whether its file is for its owner alone

    def __init__(self, path: Path) -> None:
        self._waiting: list[bytes] = []
        self._file: BinaryIO | None = None
        self._lock = threading.Lock()
        self.move_to(path)

    def move_to(self, path: Path) -> None:
        """Replace the replies with those of this file, keeping any that wait to be written."""
        self.path = path
        self.replies: dict[str, Record] = {}  # in the order in which they came
        self.earlier: set[str] = set()  # the keys of those that another run stored
        lines = path.read_bytes().split(b"\n") if path.is_file() else []
        if lines:
            check_stamp(path, "replies", _parsed(lines[0]))
        # What follows the last line's end is nothing, or a reply that a kill cut short.
        for number, line in enumerate(lines[1:-1], 2):
            if not isinstance(reply := _parsed(line), dict) or "key" not in reply:
                raise InputError(path, "is damaged; delete the line, and rerun", f"line {number}")
            self.replies[reply["key"]] = reply
            self.earlier.add(reply["key"])
        for reply in map(json.loads, self._waiting):
            self.replies.setdefault(reply["key"], reply)

    def add(self, key: str, reply: Record) -> None:
        reply = {"key": key, **reply}
        with self._lock:
            self._waiting.append(json.dumps(reply).encode() + b"\n")
            self._flush()
            self.replies[key] = reply

    @contextmanager
    def writing(self) -> Iterator[None]:
        if not self.path.exists():
            write_text(self.path, json.dumps(stamp("replies")) + "\n", self.is_private)
        with self.path.open("rb+", buffering=0) as file:
            file.truncate(file.seek(file.read().rfind(b"\n") + 1))
            self._file = file
            try:
                self._flush()
                yield
            finally:
                with self._lock:
                    self._file = None

    def _flush(self) -> None:
        if self._file:
            # Unbuffered, so that a full disk leaves nothing to fail again as the file is closed.
            lines, self._waiting, end = b"".join(self._waiting), [], self._file.tell()
            try:
                while lines:
                    lines = lines[self._file.write(lines) :]
            except OSError as error:
                self._file.truncate(self._file.seek(end))
                raise write_failure(self.path, error) from error


def _parsed(line: bytes) -> object:
    try:
        return json.loads(line)
    except ValueError:
        return None
