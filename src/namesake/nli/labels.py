"""Which of a model's outputs is which label. Models differ, so the order is never assumed."""

from pathlib import Path
from typing import Any

from namesake.errors import InputError

LABELS = ("entailment", "neutral", "contradiction")


def label_order(config: Any, source: Path | str) -> tuple[str, ...]:
    """The label of each of a three-way model's outputs."""
    if len(config.id2label) != len(LABELS):
        cause = f"has {len(config.id2label)} outputs, and needs one each for {', '.join(LABELS)}"
        raise InputError(source, cause)
    return tuple(sorted(LABELS, key=lambda label: label_index(config, label, source)))


def names_the_labels(config: Any) -> bool:
    return sorted(str(name).casefold() for name in config.id2label.values()) == sorted(LABELS)


def label_index(config: Any, label: str, source: Path | str) -> int:
    names = {int(index): str(name) for index, name in config.id2label.items()}
    found = [index for index, name in names.items() if name.casefold() == label.casefold()]
    if len(found) != 1:
        raise InputError(
            source,
            f"does not say which output is {label!r}: its labels are {', '.join(names.values())}; "
            "set id2label in its config.json",
        )
    return found[0]
