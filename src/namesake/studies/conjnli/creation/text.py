"""Read a user's text, and parse it into sentences."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import spacy

from namesake.errors import InputError, NamesakeError
from namesake.reading import limits
from namesake.reading.archives import is_archive, is_workbook
from namesake.reading.decoding import decode
from namesake.reading.rows import clean

SENTENCE_END = re.compile(r"""[.!?]["'\u201d\u2019)\]]*$""")
_WRAPPED_FROM = 50  # characters; a shorter line with no full stop is taken for a heading
_NEEDED = ("tagger", "attribute_ruler", "parser", "ner")


class Passage(NamedTuple):
    line: int  # where it starts
    text: str


def load_parser(name: str) -> Any:
    try:
        parser = spacy.load(name, exclude=["lemmatizer"])
    except OSError as error:
        raise NamesakeError(
            f"Pair creation needs spaCy's English pipeline, and {name} cannot be loaded. Run with "
            "--sdm conda, or install it with `python -m spacy download en_core_web_sm` (on "
            "conda-forge it is spacy-model-en_core_web_sm), or set conjnli.pairs.parser to its "
            "folder."
        ) from error
    if parser.lang != "en" or not set(_NEEDED) <= set(parser.pipe_names):
        raise InputError(name, f"is not an English pipeline with {', '.join(_NEEDED)}")
    return parser


def read_passages(path: Path) -> list[Passage]:
    """Read paragraphs, or a sentence a line. Lines that break within a sentence are joined."""
    data = limits.read_bytes(path)
    if is_archive(data) or is_workbook(data) or data.startswith((b"%PDF", b"{\\rtf")):
        raise InputError(path, "is not plain text; save it as a .txt file in UTF-8")
    passages: list[Passage] = []
    before = ""
    for number, raw in enumerate(decode(data, str(path)).split("\n"), 1):
        line = " ".join(clean(raw).split())
        if line and _continues(before, line):
            passages[-1] = passages[-1]._replace(text=f"{passages[-1].text} {line}")
        elif line:
            passages.append(Passage(number, line))
        if passages and len(passages[-1].text) > limits.MAX_FIELD_CHARACTERS:
            cause = (
                f"runs over {limits.MAX_FIELD_CHARACTERS:,} characters; break it into paragraphs"
            )
            raise InputError(path, cause, f"line {passages[-1].line}")
        before = line
    if not passages:
        raise InputError(path, "is empty")
    return passages


def _continues(before: str, line: str) -> bool:
    if not before or SENTENCE_END.search(before):
        return False
    return line[0].islower() or before.endswith(",") or len(before) >= _WRAPPED_FROM


def parsed_sentences(passages: Iterable[Passage], parser: Any) -> Iterator[tuple[int, Any]]:
    """Yield each sentence's line, and the sentence as a spaCy document of its own."""
    for document, line in parser.pipe(((p.text, p.line) for p in passages), as_tuples=True):
        yield from ((line, sentence.as_doc()) for sentence in document.sents)
