"""Read a column of categories, such as groups, whose values people spell in several ways."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

from namesake.reading.rows import header_key

log = logging.getLogger(__name__)

# NFKC of the whole text would also turn 10² into 102.
_OTHER_WIDTH = re.compile("[\uff01-\uffee]+")
# What R, SQL, Python, JavaScript, SAS and spreadsheets write in place of a value. In lower case,
# "none" is an answer, as to a question about religion.
_MISSING = re.compile(
    r"None|(?i:[#<(]?(n[/.]?a\.?|nan|null|nil|undefined|missing|blank)[>)]?|\\N"
    r"|#(div/0|name|null|num|ref|value)[!?])|[-.?\u2013\u2014]+"
)


def category_key(text: str) -> str:
    """Return the text without its case, its letters' width, repeated spaces or a last full stop.

    >>> category_key("\uff37hite"), category_key("WHITE.")
    ('white', 'white')
    """
    key = " ".join(_usual_width(text).casefold().split())
    return key.removesuffix(".") or key


def may_be_missing(text: str, named: Collection[str] = ()) -> bool:
    """Return whether the text is a mark for no value, such as NA, and none of the `named` values.

    NA may also be North America, so a user who asks for it by name gets it.
    """
    is_mark = _MISSING.fullmatch(_usual_width(text))
    return bool(is_mark) and category_key(text) not in map(category_key, named)


def in_one_spelling(
    cells: Sequence[str], column: str, source: str, preferred: Collection[str] = ()
) -> list[str]:
    """Return the cells with each value in its `preferred` spelling, or else in its commonest."""
    counts = Counter(cells)
    usual = {category_key(text): text for text in preferred}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        usual.setdefault(category_key(text), text)
    spelt = {text: usual[category_key(text)] for text in counts}
    if len(set(spelt.values())) < len(spelt):
        odd = next(text for text in spelt if spelt[text] != text)
        message = "%s: spellings of one %s count as one value, such as %r and %r"
        log.warning(message, source, column, odd, spelt[odd])
    _report_lookalikes(list(spelt.values()), column, source)
    return [spelt[cell] for cell in cells]


def _report_lookalikes(values: Sequence[str], column: str, source: str) -> None:
    """Warn of values that differ in punctuation. They stay apart, since A+ is not A-."""
    seen: dict[str, str] = {}
    for value in values:
        if any(map(str.isalpha, value)) and seen.setdefault(header_key(value), value) != value:
            message = "%s: %r and %r count as different values of %s"
            log.warning(message, source, seen[header_key(value)], value, column)
            return


def _usual_width(text: str) -> str:
    return _OTHER_WIDTH.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
