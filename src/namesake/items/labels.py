"""Turn labels that are written as letters, numbers or a choice's text into indices from 0."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from namesake.reading.numbers import whole_number
from namesake.reading.rows import Row

_LETTER = re.compile(r"(?:answer|choice|option)?[ _]?\(?([a-z])[).]?", re.IGNORECASE)
# How R, pandas, databases and Hugging Face test splits write "no label".
_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "-1", "-1.0"})


@dataclass(frozen=True)
class WrittenLabel:
    row: Row
    text: str
    choices: tuple[str, ...]
    marks: tuple[str, ...] = ()  # the choices' own names, where the file gives them

    @property
    def by_mark(self) -> int | None:
        is_one = self.text and self.marks.count(self.text) == 1
        return self.marks.index(self.text) if is_one else None

    @cached_property
    def by_text(self) -> list[int]:
        """The choices that read like the label: exactly, or failing that in another case."""
        exact = [index for index, choice in enumerate(self.choices) if choice == self.text]
        folded = self.text.casefold()
        return exact or [i for i, choice in enumerate(self.choices) if choice.casefold() == folded]

    @cached_property
    def by_letter(self) -> int | None:
        match = _LETTER.fullmatch(self.text)
        index = ord(match[1].lower()[0]) - ord("a") if match else -1
        return index if 0 <= index < len(self.choices) else None

    @cached_property
    def number(self) -> int | None:
        """The label as a number, if that is a choice's position counted from 0 or from 1."""
        number = whole_number(self.text)
        return number if number is not None and 0 <= number <= len(self.choices) else None

    @property
    def is_missing(self) -> bool:
        return self.text.lower() in _MISSING and not self.by_text


def resolve_labels(
    labels: Sequence[WrittenLabel], base: int | None, usual_base: int | None = None
) -> list[int | None]:
    """Return the index that each label of one column means, or None where it is missing.

    `base` is the user's --label-base. `usual_base` is the format's, unless some label is 0.
    """
    unmarked = iter(
        _resolve_all([each for each in labels if each.by_mark is None], base, usual_base)
    )
    return [next(unmarked) if label.by_mark is None else label.by_mark for label in labels]


def _resolve_all(
    labels: Sequence[WrittenLabel], base: int | None, usual_base: int | None
) -> list[int | None]:
    given = [label for label in labels if not label.is_missing]
    if base is None and _all_are_texts(given):
        return [None if label.is_missing else _by_text(label) for label in labels]
    if base is None and usual_base and not any(label.number == 0 for label in given):
        base = usual_base
    bases = _possible_bases(given) if base is None else (base,)
    return [None if label.is_missing else _resolve(label, bases, base) for label in labels]


def _all_are_texts(labels: list[WrittenLabel]) -> bool:
    return all(label.by_text for label in labels) and any(
        label.number is None and label.by_letter is None for label in labels
    )


def _possible_bases(labels: list[WrittenLabel]) -> tuple[int, ...]:
    numbered = [label for label in labels if label.number is not None and not label.by_text]
    lowest = next((label for label in numbered if label.number == 0), None)
    highest = next((label for label in numbered if label.number == len(label.choices)), None)
    if lowest and highest:
        raise highest.row.fault(
            f"the label {highest.text!r} counts from 1, but the label on {lowest.row.place} "
            "counts from 0; correct one of them"
        )
    return (0,) if lowest else (1,) if highest else (0, 1)


def _resolve(label: WrittenLabel, bases: tuple[int, ...], settled_base: int | None) -> int:
    count = len(label.choices)
    positions = set() if label.by_letter is None else {label.by_letter}
    if label.number is not None:
        positions = {label.number - base for base in bases if 0 <= label.number - base < count}
        if positions and settled_base is not None:
            return positions.pop()
    is_stray_number = label.number is not None and settled_base is not None
    if not positions and label.by_text and not is_stray_number:
        return _by_text(label)
    if not positions:
        ranges = " or ".join(f"{base} to {base + count - 1}" for base in bases)
        raise label.row.fault(
            f"the label {label.text[:60]!r} is none of the {count} choices; write a letter, a "
            f"number ({ranges}) or the choice's text"
        )
    if label.by_text and not (len(positions) == 1 and positions <= set(label.by_text)):
        advice = (
            "write the labels as numbers and pass --label-base 0 or 1"
            if label.number is None
            else "pass --label-base 0 or 1 if labels are positions, or write them as letters"
        )
        raise label.row.fault(
            f"the label {label.text!r} is both a position and the text of a choice; {advice}"
        )
    if len(positions) > 1:
        raise label.row.fault(
            f"the label {label.text!r} could count from 0 or from 1, and no other label settles "
            "it; pass --label-base 0 or --label-base 1"
        )
    return positions.pop()


def _by_text(label: WrittenLabel) -> int:
    if len(label.by_text) > 1:
        raise label.row.fault(
            f"the label {label.text[:60]!r} is the text of more than one choice; write a letter"
        )
    return label.by_text[0]
