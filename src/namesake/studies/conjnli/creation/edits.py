"""Edit a sentence, and correct the "a" or "an" and the capital that an edit touches."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_ARTICLE = re.compile(r"""\b(an?|An?) ["\u201c]?$""")
_TAKES_AN = re.compile(
    r"[aeio]|u[ltpmrg]|un[^i]|hono|hour|heir|honest|8|1[18](\D|$)", re.IGNORECASE
)
# Spelling does not settle these: a European, an MP, a NATO base, a one-off, an 1850s house.
_UNSURE = re.compile(r"(?i:eu|one|once|uni|ur|ut)|[A-Z][A-Z.\d-]|1[18]\d")


class Edit(NamedTuple):
    start: int  # in characters
    end: int
    text: str


def apply_edits(sentence: str, edits: Iterable[Edit]) -> str | None:
    """Return the edited sentence, or None if it is unclear whether a new word takes "a" or "an"."""
    for start, end, text in sorted(edits, reverse=True):
        before, after = sentence[:start], text + sentence[end:]
        article = _ARTICLE.search(before)
        if article and after.split()[:1] != sentence[start:].split()[:1]:
            word = after.lstrip('"\u201c')
            if _UNSURE.match(word):
                return None
            mended = article[1][0] + ("n" if _TAKES_AN.match(word) else "")
            before = before[: article.start()] + mended + before[article.end(1) :]
        sentence = before + after
    return sentence[0].upper() + sentence[1:]
