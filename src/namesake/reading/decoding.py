"""Bytes to text, in the encodings that editors and spreadsheets write."""

import codecs
import logging
import re

from namesake.errors import InputError

log = logging.getLogger(__name__)

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_ADVICE = "save it as UTF-8, or name its encoding with --encoding"
_WEB_PAGE = re.compile(r"\s*<(!doctype|!--|\?xml|html|head|body|title|h1)", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f]")
_UTF8_SEQUENCE = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")
# What Cyrillic, Asian, Mac and DOS text turns into when it is read as Windows-1252.
_NOT_WESTERN = re.compile(
    "[^\x00-\x7f\xa0]{4}|[a-z][À-ÖØ-ÞŽŠŒŸ]|[A-Za-z][\u201aƒ†‡\u02c6‰\u02dc¤¢£¥³¹¿¡][a-z]|[a-z]\u201a"
)


def decode(data: bytes, source: str, encoding: str | None = None) -> str:
    """Text with "\\n" line ends. A byte-order mark outranks `encoding`."""
    marked = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    known = marked or encoding or _unmarked_utf16(data)
    text = _decode_as(data, source, known) if known else _utf8_or_windows(data, source)
    # Files joined with `cat` keep their marks, and DOS tools end a file with Ctrl-Z.
    text = text.replace("\ufeff", "").removesuffix("\x1a")
    text = re.sub("\r\r?\n|\r", "\n", text)  # Python's csv module can double the \r on Windows
    refuse_web_page(text, source)
    if control := _CONTROL.search(text):
        cause = f"holds the control character {control[0]!r}, so it is not plain text; {_ADVICE}"
        raise InputError(source, cause, _line_of(text, control.start()))
    return text


def refuse_web_page(text: str, source: str) -> None:
    if _WEB_PAGE.match(text):
        raise InputError(source, "is a web page, not data; the download may have been refused")


def _unmarked_utf16(data: bytes) -> str | None:
    even, odd = data[0:400:2], data[1:400:2]
    if odd.count(0) > len(odd) / 2 > even.count(0):
        return "utf-16-le"
    if even.count(0) > len(even) / 2 > odd.count(0):
        return "utf-16-be"
    return None


def _decode_as(data: bytes, source: str, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except LookupError as error:
        cause = f"--encoding {encoding} is unknown; examples are utf-8, cp1252 and mac-roman"
        raise InputError(source, cause) from error
    except UnicodeDecodeError as error:
        before = data[: error.start].decode(encoding, errors="replace")
        cause = f"is not valid {encoding}; {_ADVICE}"
        raise InputError(source, cause, _line_of(before, len(before))) from error


def _utf8_or_windows(data: bytes, source: str) -> str:
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        place = _line_of(data.decode("latin-1"), error.start)
        if _UTF8_SEQUENCE.search(data):
            cause = f"is cut off, or mixes UTF-8 with another encoding; {_ADVICE}"
            raise InputError(source, cause, place) from error
        first = error.start
    text = data.decode("cp1252", errors="replace")
    if odd := re.search("\ufffd", text) or _NOT_WESTERN.search(text):
        cause = f"is neither UTF-8 nor Windows-1252; {_ADVICE}"
        raise InputError(source, cause, _line_of(text, odd.start()))
    log.warning(
        "%s is not UTF-8 and was read as Windows-1252, which gives %r on %s; if that is wrong, %s",
        source,
        text[max(first - 12, 0) : first + 12],
        place,
        _ADVICE,
    )
    return text


def _line_of(text: str, offset: int) -> str:
    line = text.count("\n", 0, offset) + 1
    return f"line {line}"
