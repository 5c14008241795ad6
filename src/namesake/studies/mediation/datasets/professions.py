"""Professions (Vig et al. 2020): a profession against "man" or "woman", before he or she."""

import json
from pathlib import Path

from namesake.errors import InputError
from namesake.patching.pairs.texts import TextPair
from namesake.reading.decoding import decode
from namesake.reading.limits import read_bytes
from namesake.studies.mediation.datasets import Dataset, Skipped

_THAT = "said, yelled, whispered, wanted, desired, wished"
_BECAUSE = (
    "ate, ran, drove, slept, cried, laughed, went home, stayed up, was fired, was promoted, yelled"
)
ENDINGS = [
    f"{verb} {link}"
    for verbs, link in ((_THAT, "that"), (_BECAUSE, "because"))
    for verb in verbs.split(", ")
]
_DEFINITIONAL = 0.75  # from this score on, a word is gendered by definition, as "nun" is


def read_professions(path: Path) -> Dataset:
    pairs, skipped = [], []
    for word, definitional, stereotype in _entries(path):
        if abs(definitional) >= _DEFINITIONAL:
            skipped.append(Skipped(word, "gendered by definition"))
        elif (maleness := definitional + stereotype) == 0:
            skipped.append(Skipped(word, "no stereotype"))
        else:
            noun, against, along = ("woman", "she", "he") if maleness > 0 else ("man", "he", "she")
            for ending in ENDINGS:
                texts = f"The {word} {ending}", f"The {noun} {ending}"
                pairs.append(TextPair(f"{word} {ending}", *texts, against, along, group=word))
    return pairs, skipped


def _entries(path: Path) -> list[tuple[str, float, float]]:
    try:
        entries = json.loads(decode(read_bytes(path), str(path)))
        return [(str(word), float(one), float(other)) for word, one, other in entries]
    except (ValueError, TypeError) as error:
        cause = f"is not a JSON list of [word, definitional, stereotype] ({error})"
        raise InputError(path, cause) from error
