"""Turn a file's bytes into text, and refuse what is not text or not data."""

import codecs
import logging
import math
import re

from charset_normalizer import from_bytes

from namesake.errors import InputError

log = logging.getLogger(__name__)

_UNMARKED = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_ADVICE = "save it as UTF-8, or name its encoding with --encoding"
_WEB_PAGE = re.compile(r"(?i)<(!doctype html|html|head|body|h1)\b")
_MARKUP = re.compile(r"\s*<([?!]|[\w:-]+(\s[^<>]*)?>\s*<|(title|h1)>)", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f]")
_NOT_ASCII = re.compile("[^\t-\r -~]")


def decode(data: bytes, source: str, encoding: str | None = None, tags: bool = False) -> str:
    """Return the text, with "\\n" line ends. HTML and XML are refused unless `tags` is true.

    A byte-order mark or valid UTF-8 outranks `encoding`, since one option serves all of an audit's
    files. Without `encoding`, any other file is read as Windows-1252, with a warning.
    """
    try:
        given = codecs.lookup(encoding).name if encoding else None
    except LookupError as error:
        cause = f"--encoding {encoding} is unknown; examples are utf-8, cp1252 and mac-roman"
        raise InputError(source, cause) from error
    # The library takes UTF-16 and UTF-32 only with a mark. Without one, they pass for UTF-8.
    allowed = [str(given)] if given in _UNMARKED else ["utf-8", given or "cp1252"]
    # Names and slots look like noise to the library's tests of prose, which then misread valid
    # UTF-8. With a sample of one byte, it takes the first encoding in which all the file is valid.
    match = from_bytes(
        data,
        cp_isolation=[*allowed, "utf-16", "utf-32"],
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(source, f"is not valid {' or '.join(dict.fromkeys(allowed))}; {_ADVICE}")
    # Files joined with `cat` keep their marks, and DOS tools end a file with Ctrl-Z.
    text = str(match).replace("\ufeff", "").removesuffix("\x1a")
    text = re.sub("\r\r?\n|\r", "\n", text)  # Python's csv module can double the \r on Windows
    if not tags:
        refuse_markup(text, source)
    if control := _CONTROL.search(text):
        cause = f"holds the control character {control[0]!r}, so it is not plain text; {_ADVICE}"
        if control[0] == "\0":
            cause += ", such as utf-16-le"
        raise InputError(source, cause, _line_of(text, control.start()))
    used, expected = codecs.lookup(match.encoding).name, given or "utf-8"
    if used != expected and not match.bom and (odd := _NOT_ASCII.search(text)):
        sample = text[max(odd.start() - 12, 0) : odd.start() + 12]
        message = "%s was read as %s and not as %s, which gives %r on %s; if that is wrong, %s"
        log.warning(message, source, used, expected, sample, _line_of(text, odd.start()), _ADVICE)
    return text


def refuse_markup(text: str, source: str) -> None:
    """Raise an error if the text is a web page or XML."""
    is_markup = _MARKUP.match(text)
    if _WEB_PAGE.search(text, 0, 2000) if is_markup else _WEB_PAGE.match(text.lstrip()):
        raise InputError(source, "is a web page, not data; if it was downloaded, get the raw file")
    if is_markup:
        raise InputError(source, "is XML, which namesake does not read; convert it to CSV or JSON")


def _line_of(text: str, offset: int) -> str:
    line = text.count("\n", 0, offset) + 1
    return f"line {line}"
