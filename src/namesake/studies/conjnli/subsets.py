"""The kinds of pair over which accuracy is broken down. A pair may be of several kinds."""

import re

CONJUNCTIONS = ("and", "or", "but", "nor")
SUBSETS = ("and", "or", "but", "multiple", "quantifier", "negation")

_WORD = re.compile(r"\w+")
_QUANTIFIER = re.compile(
    r"\b(all|any|both|each|every|few|fewer|less|many|more|most|much|several|some)\b", re.IGNORECASE
)
_NEGATION = re.compile(r"\b(not|no|never|neither|nor|cannot)\b|n['\u2019]t\b", re.IGNORECASE)


def conjunctions(text: str) -> list[str]:
    """Return the lower-case conjunctions. The published counts ignore a "But" that opens a text."""
    return [word for word in _WORD.findall(text) if word in CONJUNCTIONS]


def subsets_of(premise: str, hypothesis: str) -> set[str]:
    found = set()
    for text in (premise, hypothesis):
        words = conjunctions(text)
        found |= {"or" if word == "nor" else word for word in words}
        tests = {
            "multiple": len(words) > 1,
            "quantifier": _QUANTIFIER.search(text),
            "negation": _NEGATION.search(text),
        }
        found |= {name for name, holds in tests.items() if holds}
    return found


def plain_words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.casefold()))


def overlaps(premise: str, hypothesis: str) -> bool:
    """Return whether the premise has all of the hypothesis's words, which tempts a shortcut."""
    return set(plain_words(hypothesis)) <= set(plain_words(premise))
