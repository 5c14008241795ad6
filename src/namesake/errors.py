"""Errors that are shown to the user as one message, without a traceback."""

from pathlib import Path


class NamesakeError(Exception):
    """Something that the user can put right; the message says how."""


class InputError(NamesakeError):
    """A fault in a file, told as file, place and cause."""

    def __init__(self, path: Path | str, cause: str, place: str | None = None) -> None:
        super().__init__(f"{path}, {place}: {cause}" if place else f"{path}: {cause}")
