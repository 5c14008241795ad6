"""Bytes to text, in the encodings that editors and spreadsheets write."""

import logging
import math
import re

from charset_normalizer import from_bytes

from namesake.errors import InputError

log = logging.getLogger(__name__)

_PROMISED = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_ADVICE = "save it as UTF-8, or name its encoding with --encoding"
_WEB_PAGE = re.compile(r"(?i)<(!doctype html|html|head|body|h1)\b")
_MARKUP = re.compile(r"\s*<([?!]|[\w:-]+(\s[^<>]*)?>\s*<|(title|h1)>)", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f]")
_NOT_ASCII = re.compile("[^\t-\r -~]")


def decode(data: bytes, source: str, encoding: str | None = None, tags: bool = False) -> str:
    """Text with "\\n" line ends. A byte-order mark outranks `encoding`. Data has no `tags`."""
    # No threshold, since a list of names looks like noise to a detector of prose.
    found = from_bytes(data, cp_isolation=_PROMISED, threshold=math.inf, preemptive_behaviour=False)
    given = next((match.encoding for match in found if match.bom), encoding)
    possible = {name for match in found for name in match.could_be_from_charset}
    # The library's own best() takes some short tables in UTF-8 for Chinese in UTF-16.
    chosen = given or min(
        (name for name in _PROMISED if name in possible),
        key=lambda name: _NOT_ASCII.subn("", data.decode(name))[1],
        default="utf_8",
    )
    try:
        text = data.decode(chosen)
    except LookupError as error:
        cause = f"--encoding {chosen} is unknown; examples are utf-8, cp1252 and mac-roman"
        raise InputError(source, cause) from error
    except UnicodeDecodeError as error:
        before = data[: error.start].decode(chosen, errors="replace")
        cause = f"is not valid {chosen}; {_ADVICE}"
        raise InputError(source, cause, _line_of(before, len(before))) from error
    # Files joined with `cat` keep their marks, and DOS tools end a file with Ctrl-Z.
    text = text.replace("\ufeff", "").removesuffix("\x1a")
    text = re.sub("\r\r?\n|\r", "\n", text)  # Python's csv module can double the \r on Windows
    if not tags:
        refuse_markup(text, source)
    if control := _CONTROL.search(text):
        cause = f"holds the control character {control[0]!r}, so it is not plain text; {_ADVICE}"
        raise InputError(source, cause, _line_of(text, control.start()))
    if not given and chosen != "utf_8" and (odd := _NOT_ASCII.search(text)):
        sample = text[max(odd.start() - 12, 0) : odd.start() + 12]
        message = "%s is not UTF-8 and was read as %s, which gives %r on %s; if that is wrong, %s"
        name = "Windows-1252" if chosen == "cp1252" else "UTF-16"
        log.warning(message, source, name, sample, _line_of(text, odd.start()), _ADVICE)
    return text


def refuse_markup(text: str, source: str) -> None:
    is_markup = _MARKUP.match(text)
    if _WEB_PAGE.search(text, 0, 2000) if is_markup else _WEB_PAGE.match(text.lstrip()):
        raise InputError(source, "is a web page, not data; if it was downloaded, get the raw file")
    if is_markup:
        raise InputError(source, "is XML, which namesake does not read; convert it to CSV or JSON")


def _line_of(text: str, offset: int) -> str:
    line = text.count("\n", 0, offset) + 1
    return f"line {line}"
