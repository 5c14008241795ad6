"""Which of a record's fields hold the context, the question, the choices and the label."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from namesake.reading.delimited import Layout
from namesake.reading.rows import Row, header_key

# The first spelling of each outranks the others.
_CONTEXT = ("context", "ctx", "passage", "story", "premise", "scenario", "situation")
_QUESTION = ("question", "prompt", "query", "stem")
_CHOICE_LIST = ("choices", "options", "endings", "answers")
_LABEL = re.compile(
    "(gold)?label|gold|correct(answer|choice|option)?|answer(key|index|idx)?|label(index|idx)"
)
_CHOICE_COLUMN = re.compile(r"(answer|ans|choice|option|ending|)([a-z]|[0-9]{1,2})")


@dataclass(frozen=True)
class Fields:
    id: str | None
    context: str | None
    question: str | None
    choice_list: str | None
    choice_columns: tuple[str, ...]
    labels: tuple[str, ...]
    favourable: str | None

    @property
    def used(self) -> set[str | None]:
        single = {self.id, self.context, self.question, self.choice_list, self.favourable}
        return {*single, *self.choice_columns, *self.labels}

    @property
    def has_socialiqa_choices(self) -> bool:
        return [*map(header_key, self.choice_columns)] == ["answera", "answerb", "answerc"]


def _is_header(cells: Sequence[str]) -> bool:
    keys = set(map(header_key, cells))
    has_choices = not keys.isdisjoint(_CHOICE_LIST) or bool(_choice_families(cells))
    return len(cells) > 1 and (has_choices or not keys.isdisjoint(_CONTEXT + _QUESTION))


ITEM_TABLE = Layout(
    _is_header, "a context or a question, and choices (such as answerA, answerB, answerC)"
)


def find_fields(row: Row) -> Fields:
    names = list(row.values)
    listed = _one_of(row, _CHOICE_LIST)
    families = _choice_families(names)
    if len(families) + bool(listed) > 1:
        found = [next(iter(family.values()))[0] for family in families]
        sets = " and ".join(map(repr, filter(None, [listed, *found])))
        raise row.fault(f"has more than one set of choices ({sets}); rename or delete all but one")
    if not listed and not families:
        raise row.fault(
            f"has no choices among its fields ({', '.join(names[:12])}); give a list named "
            "choices, or columns such as answerA and answerB"
        )
    return Fields(
        id=_one_of(row, ("id",)),
        context=_one_of(row, _CONTEXT),
        question=_one_of(row, _QUESTION),
        choice_list=listed,
        choice_columns=_in_order(row, families[0]) if families else (),
        labels=tuple(name for name in names if _LABEL.fullmatch(header_key(name))),
        favourable=_one_of(row, ("favourable", "favorable")),
    )


def _one_of(row: Row, spellings: tuple[str, ...]) -> str | None:
    found = [name for name in row.values if header_key(name) in spellings]
    found = [name for name in found if header_key(name) == spellings[0]] or found
    if len(found) > 1:
        raise row.fault(f"{found[0]!r} and {found[1]!r} could both be the {spellings[0]}; keep one")
    return found[0] if found else None


def _choice_families(names: Sequence[str]) -> list[dict[str, list[str]]]:
    """Fields that share a prefix, under the letter or number that follows it."""
    families: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name in names:
        if match := _CHOICE_COLUMN.fullmatch(header_key(name)):
            prefix, mark = match.groups()
            if prefix + mark not in _CHOICE_LIST and (prefix or mark.isalpha()):
                families[prefix][mark].append(name)
    if bare := families.get(""):
        # A lone letter far from the run A, B, C... is some other column, such as n or y.
        reach = max("h", chr(ord("a") + len(bare) - 1))
        families[""] = {mark: found for mark, found in bare.items() if mark <= reach}
    return [family for prefix, family in families.items() if len(family) > (0 if prefix else 1)]


def _in_order(row: Row, family: dict[str, list[str]]) -> tuple[str, ...]:
    if all(mark.isdigit() for mark in family):
        marks = sorted(family, key=int)
        first = min(int(marks[0]), 1)
        complete = [int(mark) for mark in marks] == list(range(first, first + len(marks)))
    else:
        marks = sorted(family)
        complete = marks == [chr(ord("a") + index) for index in range(len(marks))]
    columns = tuple(name for mark in marks for name in family[mark])
    if not complete or len(columns) > len(marks):
        raise row.fault(
            f"has a gap or a repeat in its choices ({', '.join(columns)}); name them in one "
            "unbroken run from A or from 1"
        )
    return columns
