"""Which of a record's fields hold its texts, its choices and its label."""

import ast
import json
import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from namesake.items.form import Form
from namesake.reading.delimited import Layout
from namesake.reading.rows import Row, header_key

# The first spelling of each outranks the others.
_CONTEXT = ("context", "ctx", "passage", "story", "premise", "scenario", "situation")
_QUESTION = ("question", "prompt", "query", "stem")
_TEXT = ("text", "sentence", "sentence1", *_CONTEXT, "document")
_PAIR = ("pair", "textpair", "sentence2", "hypothesis")
_QUERY, _DOCUMENT = ("query", "question"), ("document", "doc", "passage", "text", "context")
_CHOICE_LIST = ("choices", "options", "endings", "answers")
_LABEL = re.compile(
    "(gold)?label|gold|correct(answer|choice|option)?|answer(key|index|idx)?|label(index|idx)"
)
_CHOICE_COLUMN = re.compile(r"(answer|ans|choice|option|ending|)([a-z]|[0-9]{1,2})")


@dataclass(frozen=True)
class Fields:
    id: str | None = None
    context: str | None = None  # or the text to classify, or the document
    question: str | None = None  # or the query
    pair: str | None = None
    system: str | None = None
    messages: str | None = None
    choice_list: str | None = None
    favourable: str | None = None
    merit: str | None = None
    choice_columns: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    in_prompt: tuple[str, ...] = ()

    @property
    def used(self) -> set[str | None]:
        return {
            name
            for each in vars(self).values()
            for name in (each if isinstance(each, tuple) else [each])
        }

    @property
    def has_socialiqa_choices(self) -> bool:
        return [*map(header_key, self.choice_columns)] == ["answera", "answerb", "answerc"]


def item_table(form: Form | None) -> Layout:
    """An audit's `form` may not know its task yet, so any task's header will do."""
    named = {*map(header_key, form.named_fields() if form else ())}
    lone = {*_TEXT, *_QUESTION, "messages", *named} if form else set()

    def is_header(cells: Sequence[str]) -> bool:
        keys = set(map(header_key, cells))
        has_choices = not keys.isdisjoint(_CHOICE_LIST) or bool(_choice_families(cells))
        has_stem = not keys.isdisjoint(_CONTEXT + _QUESTION)
        return (len(cells) > 1 and (has_choices or has_stem)) or not keys.isdisjoint(lone)

    expected = "a context or a question, and choices (such as answerA, answerB, answerC)"
    others = "; a text, messages, or a query and a document; or the fields that --field names"
    return Layout(is_header, expected + others * bool(form))


def has_choices(row: Row) -> bool:
    return bool(_one_of(row, _CHOICE_LIST) or _choice_families(list(row.values)))


def has_query(row: Row) -> bool:
    return not {"query", "document"}.isdisjoint(map(header_key, row.values))


def find_fields(row: Row, form: Form | None = None) -> Fields:
    """With no `form`, only those of a multiple-choice item."""
    reads_prompts, form = form is not None, form or Form()
    found: dict[str, Any] = {"id": _one_of(row, ("id",)), **_text_fields(row, form, reads_prompts)}
    found["in_prompt"] = tuple(n for w in form.wordings for n in w.fields(row, form.slots).values())
    if reads_prompts:
        found["merit"] = _one_of(row, ("merit",))
    if form.is_written_to:
        found |= _choice_fields(row, form)
    if form.choices or found.get("choice_list") or found.get("choice_columns"):
        found["labels"] = tuple(name for name in row.values if _LABEL.fullmatch(header_key(name)))
        found["favourable"] = _one_of(row, ("favourable", "favorable"))
    return Fields(**found)


def listed(row: Row, field: str, example: str = '["yes", "no"]') -> list[Any]:
    value = row.values[field]
    if isinstance(value, str):
        # A list in a CSV cell is JSON, or Python's spelling where pandas wrote it.
        text = row.text(field)
        for parse in (json.loads, ast.literal_eval):
            try:
                with warnings.catch_warnings(action="ignore"):
                    value = parse(text)
                break
            except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                continue
    if not isinstance(value, list):
        raise row.fault(f"{field!r} is not a list such as {example}")
    return value


def _text_fields(row: Row, form: Form, reads_prompts: bool) -> dict[str, str | None]:
    def needed(spellings: tuple[str, ...]) -> str:
        if not (name := _one_of(row, spellings)):
            raise row.fault(
                f"has no {spellings[0]} among its fields ({', '.join(list(row.values)[:12])}); "
                f"pass --field {spellings[0]}=FIELD"
            )
        return name

    if form.kind == "rank":
        return {"question": needed(_QUERY), "context": None if form.prompt else needed(_DOCUMENT)}
    found = {"pair": _one_of(row, _PAIR)} if form.kind == "classify" else {}
    if form.is_written_to and reads_prompts:
        found = {role: _one_of(row, (role,)) for role in ("system", "messages")}
    if found.get("messages") and form.prompt:
        raise row.fault("has messages of its own, so --prompt does not apply")
    if form.prompt or found.get("messages"):
        return found
    question = _one_of(row, _QUESTION)
    if form.kind == "classify":
        context = _one_of(row, _TEXT) if question else needed(_TEXT)
    else:
        context = _one_of(row, _CONTEXT)
    return found | {"context": context, "question": question}


def _choice_fields(row: Row, form: Form) -> dict[str, Any]:
    names = list(row.values)
    in_list, families = _one_of(row, _CHOICE_LIST), _choice_families(names)
    if len(families) + bool(in_list) > 1:
        found = [next(iter(family.values()))[0] for family in families]
        sets = " and ".join(map(repr, filter(None, [in_list, *found])))
        raise row.fault(f"has more than one set of choices ({sets}); rename or delete all but one")
    if not in_list and not families and form.needs_choices and not form.choices:
        others = ". Or pass --choices Yes,No or --task generate" * bool(form.slots)
        raise row.fault(
            f"has no choices among its fields ({', '.join(names[:12])}); give a list named "
            f"choices, or columns such as answerA and answerB{others}"
        )
    return {
        "choice_list": in_list,
        "choice_columns": _in_order(row, families[0]) if families else (),
    }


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
