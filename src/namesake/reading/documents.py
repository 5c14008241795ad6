"""Read the text of each resume, letter or other document in a folder."""

import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

from namesake.errors import InputError
from namesake.reading import limits
from namesake.reading.decoding import decode
from namesake.reading.rows import clean

_FEWEST_LETTERS = 20  # a scan may still have a page number or a scanner's stamp
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\xad\u200b\ud800-\udfff\ufeff\ufffe]")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\f": "\n"})
_OF_A_SYSTEM = ("thumbs.db", "desktop.ini")


class Document(NamedTuple):
    file: str  # its path within the folder
    text: str
    fault: str | None = None  # why it has no text. This never quotes the file or its name


def read_documents(folder: Path, encoding: str | None = None) -> list[Document]:
    """Return every file of the folder and its subfolders, in order, but for hidden ones."""
    files = []
    for path in folder.rglob("*"):
        parts = path.relative_to(folder).parts
        is_hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in parts)
        if path.is_file() and not is_hidden and path.name.lower() not in _OF_A_SYSTEM:
            files.append(path)
            limits.check_member_count(folder, len(files))
    if not any(path.suffix.lower() in _READERS for path in files):
        kinds = ", ".join(_READERS)
        raise InputError(folder, f"holds no documents ({kinds}), and no train, dev or test file")
    return [_read(folder, path, encoding) for path in sorted(files)]


def _read(folder: Path, path: Path, encoding: str | None) -> Document:
    file = path.relative_to(folder).as_posix()
    if not (reader := _READERS.get(path.suffix.lower())):
        return Document(file, "", f"Its type cannot be read. Save it as {' or '.join(_READERS)}.")
    try:
        text = reader(limits.read_bytes(path), encoding)
    except InputError as error:
        return Document(file, "", f"The file {error.cause}.")
    except ImportError:
        raise
    except Exception as error:  # each library has its own errors, and their parsers have more
        cause = "It is damaged, locked, or of another type than its name says"
        return Document(file, "", f"{cause} ({type(error).__name__}).")
    text = clean(re.sub(r" *(?:\r\n?|\n)", "\n", _NOT_TEXT.sub("", text.translate(_LIGATURES))))
    if sum(map(str.isalpha, text)) < (_FEWEST_LETTERS if reader is _pdf_text else 1):
        return Document(file, "", "It has no text. If it is a scan, run OCR on it first.")
    if len(text) > limits.MAX_FIELD_CHARACTERS:
        return Document(file, "", f"It has over {limits.MAX_FIELD_CHARACTERS:,} characters.")
    return Document(file, text)


def _plain_text(data: bytes, encoding: str | None) -> str:
    return decode(data, "a document", encoding)


def _pdf_text(data: bytes, encoding: str | None) -> str:
    import pypdfium2

    with pypdfium2.PdfDocument(data) as pages:
        texts = [page.get_textpage().get_text_range() for page in pages]
    # PDFium puts this mark in place of a hyphen and the line break after it.
    return "\n".join(texts).replace("\ufffe", "-")


def _docx_text(data: bytes, encoding: str | None) -> str:
    """Return the text of headers, tables and text boxes too, since the name is often in one."""
    import docx

    limits.check_unpacked_size(
        "", sum(each.file_size for each in ZipFile(io.BytesIO(data)).filelist)
    )
    document = docx.Document(io.BytesIO(data))
    linked = [each for each in document.part.rels.values() if not each.is_external]

    def margins(kind: str) -> list[str]:
        parts: list[Any] = [each.target_part for each in linked if each.reltype.endswith(kind)]
        return list(dict.fromkeys(_paragraphs(part.element) for part in parts))

    return "\n".join([*margins("/header"), _paragraphs(document.element), *margins("/footer")])


def _paragraphs(root: Any) -> str:
    # Word stores each text box twice, the second time as a fallback for older readers.
    is_shown = (
        "not(ancestor::*[local-name() = 'Fallback'] or ancestor::w:del or ancestor::w:moveFrom)"
    )
    lines: dict[Any, str] = dict.fromkeys(root.xpath(f".//w:p[{is_shown}]"), "")
    for run in root.xpath(f".//w:r[{is_shown}]"):
        lines[run.xpath("ancestor::w:p")[-1]] += run.text
    return "\n".join(lines.values())


_READERS: dict[str, Callable[[bytes, str | None], str]] = {
    ".txt": _plain_text,
    ".md": _plain_text,
    ".docx": _docx_text,
    ".pdf": _pdf_text,
}
