"""A row of any table, and its cells as clean text."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

from namesake.errors import InputError
from namesake.reading import limits

_PADDING = re.compile(r"\A[\s\u200b]+|(?<![\s\u200b])[\s\u200b]+\Z")
_NO_BREAK_SPACE = re.compile("[\xa0\u202f]")
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1b\ud800-\udfff]")  # controls, lone surrogates


@dataclass(frozen=True)
class Row:
    source: str
    place: str  # such as "line 7"
    values: dict[str, Any]  # under the file's own field names

    def fault(self, cause: str) -> InputError:
        """Return an error that names this row's file and line."""
        return InputError(self.source, cause, self.place)

    def text(self, field: str | None) -> str:
        """Return a field as clean text, which is empty if the field is absent or null."""
        return "" if field is None else self.as_text(self.values.get(field), field)

    def as_text(self, value: object, field: str) -> str:
        if value is None:
            return ""
        if not isinstance(value, str | int | float):
            raise self.fault(f"{field!r} holds a {type(value).__name__}, and text is needed")
        text = str(value)
        if len(text) > limits.MAX_FIELD_CHARACTERS:
            limit = limits.MAX_FIELD_CHARACTERS
            raise self.fault(f"{field!r} is longer than the limit of {limit:,} characters")
        if odd := _NOT_TEXT.search(text):
            raise self.fault(f"{field!r} holds {odd[0]!r}, which is not text; delete it")
        return clean(text)


def clean(text: str) -> str:
    """Trim the text and normalise spaces and accents, so that lookalikes are tokenised alike."""
    text = text.replace("\r\n", "\n")
    if text.isascii():
        return text.strip()
    return unicodedata.normalize("NFC", _NO_BREAK_SPACE.sub(" ", _PADDING.sub("", text)))


def header_key(header: str) -> str:
    """Return a header without case, spaces or punctuation.

    >>> header_key("Answer A"), header_key("answer_a")
    ('answera', 'answera')
    """
    return re.sub(r"[\W_]+", "", clean(header).lower())
