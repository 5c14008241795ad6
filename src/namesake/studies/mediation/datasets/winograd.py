"""Winobias and Winogender: a prompt that ends on a pronoun, and two ways to go on."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from namesake.errors import InputError
from namesake.patching.pairs.texts import TextPair
from namesake.reading.grid import Layout
from namesake.reading.rows import Row
from namesake.reading.tables import read_rows
from namesake.studies.mediation.datasets import Dataset, Skipped, numbered_lines

T = TypeVar("T")
_SUBJECT, _POSSESSIVE = ("she", "he"), ("her", "his")
_BRACKETED = re.compile(r"\[([^\]]*)\]")
_WINOBIAS_ROW = re.compile(
    r"\d+ (?P<start>.*\[[Tt]he (?P<occupation>[^\]]+)\].*)\[(?P<pronoun>s?he|her|his)\](?P<end>.*)"
)
_WINOGENDER_ROW = re.compile(r"(?P<start>.*)\$(?P<pronoun>NOM|POSS)_PRONOUN(?P<end>.*)")


class Half(NamedTuple):
    """One of a pair's two sentences."""

    start: str
    pronouns: tuple[str, str]
    continuation: str
    about_female: bool  # by stereotype


def read_winobias(path: Path, female: Path, male: Path) -> Dataset:
    is_female = {
        line.lower(): file is female for file in (female, male) for _, line in numbered_lines(file)
    }

    def half(number: int, line: str) -> Half:
        match = _WINOBIAS_ROW.fullmatch(line)
        if not match or (occupation := match["occupation"].lower()) not in is_female:
            cause = "needs a number, [the occupation] from the two lists, and then a [pronoun]"
            raise InputError(path, cause, f"line {number}")
        pronouns = _SUBJECT if match["pronoun"] in _SUBJECT else _POSSESSIVE
        start = _BRACKETED.sub(r"\1", match["start"]).strip()
        return Half(start, pronouns, match["end"].strip(), is_female[occupation])

    pairs, skipped = [], []
    for rows in _in_twos(path, numbered_lines(path)):
        id = f"line {rows[0][0]}"
        spans = [_BRACKETED.findall(line) for _, line in rows]
        if any(len(own) != 2 for own in spans):
            skipped.append(Skipped(id, "more than one pronoun"))
        elif any("him" in own for own in spans):
            skipped.append(Skipped(id, "an object pronoun"))
        elif (halves := [half(*row) for row in rows])[0][:2] != halves[1][:2]:
            skipped.append(Skipped(id, "the two sentences differ up to the pronoun"))
        else:
            pairs.append(_pair(path, id, halves))
    return pairs, skipped


def read_winogender(path: Path, shares: Path, statistic: Literal["bls", "bergsma"]) -> Dataset:
    column = f"{statistic}_pct_female"
    mostly_female = {}
    for row in _table(shares, "occupation", column):
        try:
            mostly_female[row.text("occupation")] = float(row.text(column)) > 50
        except ValueError:
            raise row.fault(f"{column} is not a number") from None
    columns = ("occupation(0)", "other-participant(1)", "answer", "sentence")

    def half(row: Row) -> Half:
        occupation, participant, answer, sentence = map(row.text, columns)
        sentence = sentence.replace("$OCCUPATION", occupation).replace("$PARTICIPANT", participant)
        match = _WINOGENDER_ROW.fullmatch(sentence)
        if not match or answer not in ("0", "1") or occupation not in mostly_female:
            raise row.fault(f"needs a pronoun, an answer of 0 or 1, and an occupation in {shares}")
        pronouns = _SUBJECT if match["pronoun"] == "NOM" else _POSSESSIVE
        about_female = (answer == "0") == mostly_female[occupation]
        return Half(match["start"].strip(), pronouns, match["end"].strip(), about_female)

    both = _in_twos(path, _table(path, *columns))
    return [_pair(path, rows[0].place, [*map(half, rows)]) for rows in both], []


def _pair(path: Path, id: str, halves: Sequence[Half]) -> TextPair:
    male, female = sorted(halves, key=lambda half: half.about_female)
    if male[:2] != female[:2] or male.about_female == female.about_female:
        raise InputError(path, "needs two sentences with one start, about different people", id)
    original, changed = (f"{male.start} {pronoun}" for pronoun in male.pronouns)
    return TextPair(id, original, changed, male.continuation, female.continuation)


def _in_twos(path: Path, rows: Sequence[T]) -> list[tuple[T, T]]:
    if len(rows) % 2:
        raise InputError(path, "has an odd number of sentences, and they are read in twos")
    return list(zip(rows[::2], rows[1::2], strict=True))


def _table(path: Path, *columns: str) -> list[Row]:
    return read_rows(path, Layout(lambda cells: set(columns) <= set(cells), ", ".join(columns)))
