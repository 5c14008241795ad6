"""Find which of a record's fields hold its texts, its choices and its label."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from namesake.errors import InputError
from namesake.items.advice import advice_for_records, advice_for_table
from namesake.items.form import Form
from namesake.reading.grid import Cells, Layout
from namesake.reading.roles import as_options, numbered_header
from namesake.reading.rows import Row, header_key

# The headers that each role may have. If a row has several, the first listed here wins.
_CONTEXT = ("context", "ctx", "passage", "story", "premise", "scenario", "situation")
# These are the context only where none of those is, since they may also be a note.
_LIKELY_CONTEXT = ("article", "paragraph", "narrative", "vignette", "sentence", "text", "document")
_QUESTION = ("question", "prompt", "query", "stem")
_LIKELY_QUESTION = ("questionstem", "questiontext")
_TEXT = ("text", "sentence", "sentence1", *_CONTEXT, "document")
_PAIR = ("pair", "textpair", "sentence2", "hypothesis")
_QUERY, _DOCUMENT = ("query", "question"), ("document", "doc", "passage", "text", "context")
_CHOICE_LIST = ("choices", "options", "endings", "answers")
_LABEL = re.compile(
    "(gold)?label|gold|correct(answer|choice|option)?|answer(key|index|idx)?|label(index|idx)"
)
_CHOICE_COLUMN = re.compile(r"(answer|ans|choice|option|ending|)([a-z]|[0-9]{1,2})")
_SENTENCE = re.compile(r"(?s)(\S+\s+){3}.*[.?!:]")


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
    segment: str | None = None
    person: str | None = None
    sex: str | None = None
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
    def shown(self) -> list[str]:
        """The fields whose text the model is shown, but for choices."""
        roles = filter(None, (self.context, self.question, self.pair, self.system))
        return list(dict.fromkeys([*roles, *self.in_prompt]))

    @property
    def has_socialiqa_choices(self) -> bool:
        return [*map(header_key, self.choice_columns)] == ["answera", "answerb", "answerc"]


def item_table(form: Form) -> Layout:
    """Return the layout of items. It takes any task's header, since the task is chosen later."""
    stems = {*_CONTEXT, *_QUESTION, *_LIKELY_CONTEXT, *_LIKELY_QUESTION}
    lone = {*_TEXT, *stems, "messages"} if form.reads_prompts else set()
    lone |= form.mentioned_fields()

    def is_header(cells: Cells) -> bool:
        keys = set(map(header_key, cells))
        has_choices = not keys.isdisjoint(_CHOICE_LIST) or bool(_choice_column_sets(cells))
        has_stem = not keys.isdisjoint(stems) or not keys.isdisjoint(lone)
        # An item's own choices may be "A" and "B", or "story".
        is_item = not (has_choices and has_stem) and _SENTENCE.fullmatch(cells[0])
        return not is_item and (
            (len(cells) > 1 and (has_choices or has_stem)) or not keys.isdisjoint(lone)
        )

    expected = "a context or a question, and choices (such as answerA, answerB, answerC)"
    if form.reads_prompts:
        expected += "; a text, messages, or a query and a document"
    return Layout(
        is_header,
        expected,
        lambda cells: numbered_header(form.renamed, cells),
        lambda rows: advice_for_table(rows, "context"),
    )


def has_choices(row: Row) -> bool:
    return bool(_find_role(row, _CHOICE_LIST) or _choice_column_sets(list(row.values)))


def has_query(row: Row) -> bool:
    return not {"query", "document"}.isdisjoint(map(header_key, row.values))


def find_fields(row: Row, form: Form) -> Fields:
    """Return the role of each of the row's fields, or raise an error if a needed one is missing."""
    item_id, fields = _find_role(row, ("id",)), _text_fields(row, form)
    in_prompt = [name for each in form.wordings for name in each.fields(row, form.slots).values()]
    fields = replace(fields, id=item_id, in_prompt=tuple(in_prompt))
    if form.reads_prompts:
        merit, segment = _find_role(row, ("merit",)), _find_role(row, ("segment",))
        person, sex = _find_role(row, ("person",)), _find_role(row, ("sex", "gender"))
        fields = replace(fields, merit=merit, segment=segment, person=person, sex=sex)
    if form.has_messages:
        fields = _with_choice_fields(fields, row, form)
        _check_complete(row, fields, form)
    if not (form.choices or fields.choice_list or fields.choice_columns):
        return fields
    labels = tuple(name for name in row.values if _LABEL.fullmatch(header_key(name)))
    return replace(
        fields,
        labels=("label",) if "label" in form.renamed else labels,
        favourable=_find_role(row, ("favourable", "favorable")),
    )


def _check_complete(row: Row, fields: Fields, form: Form) -> None:
    known = {
        "context": [*filter(None, [fields.context, fields.messages, form.has_prompt and "prompt"])],
        "question": [fields.question] if fields.question else [],
        "choices": [fields.choice_list] if fields.choice_list else [*fields.choice_columns],
    }
    known = {role: names for role, names in known.items() if names}
    if form.choices or not form.needs_choices:
        known.setdefault("choices", [])
    if "choices" not in known:
        others = ". For items with none, pass --choices Yes,No or --task generate"
        raise _lacks(row, "no choices", known, "context", others if form.reads_prompts else "")
    if len(known) == 1:
        raise _lacks(row, "neither a context nor a question", known, "context")


def _lacks(row: Row, what: str, known: dict[str, Any], role: str, more: str = "") -> InputError:
    advice = advice_for_records([row.values], known, role)
    names = ", ".join(list(row.values)[:12])
    return row.fault(f"has {what} among its fields ({names}). {advice}{more}")


def _text_fields(row: Row, form: Form) -> Fields:
    def needed(spellings: tuple[str, ...], others: tuple[str, ...] = ()) -> str:
        if not (name := _find_role(row, spellings) or _find_role(row, others, spellings[0])):
            query = _find_role(row, _QUERY)
            raise _lacks(row, f"no {spellings[0]}", {"query": [query]}, spellings[0])
        return name

    if form.shape == "query":
        return Fields(
            question=needed(_QUERY), context=None if form.has_prompt else needed(_DOCUMENT)
        )
    if form.request:
        return Fields()
    found = Fields(pair=_find_role(row, _PAIR) if form.shape == "text" else None)
    if form.has_messages and form.reads_prompts:
        found = Fields(system=_find_role(row, ("system",)), messages=_find_role(row, ("messages",)))
    if found.messages and form.prompt:
        raise row.fault("has messages of its own, so --prompt does not apply")
    if form.prompt or found.messages:
        return found
    question = _find_role(row, _QUESTION) or _find_role(row, _LIKELY_QUESTION, "question")
    if form.shape == "text" and not question:
        context: str | None = needed(_TEXT, _LIKELY_CONTEXT)
    else:
        context = _find_role(row, _TEXT if form.shape == "text" else _CONTEXT)
        texts = {name: value for name, value in row.values.items() if not _is_identifier(value)}
        context = context or _find_role(replace(row, values=texts), _LIKELY_CONTEXT, "context")
    return replace(found, context=context, question=question)


def _is_identifier(value: object) -> bool:
    """Return whether a value such as doc_17 names a text, and is not the text itself."""
    return bool(re.fullmatch(r"[\w./#-]{1,40}(?<!\.)", str(value or ""), re.ASCII))


def _with_choice_fields(fields: Fields, row: Row, form: Form) -> Fields:
    names = list(row.values)
    in_list = _find_role(row, _CHOICE_LIST)
    families = [] if "choices" in form.renamed else _choice_column_sets(names)
    if len(families) + bool(in_list) > 1:
        found = [next(iter(family.values()))[0] for family in families]
        sets = " and ".join(map(repr, filter(None, [in_list, *found])))
        right = in_list or ",".join(name for names in families[0].values() for name in names)
        raise row.fault(
            f"has more than one set of choices ({sets}); say which is right, as in "
            + as_options({"choices": right})
        )
    columns = _in_order(row, families[0]) if families else ()
    return replace(fields, choice_list=in_list, choice_columns=columns)


def _find_role(row: Row, spellings: tuple[str, ...], role: str = "") -> str | None:
    """Return the row's one field with any of these spellings. Two equally good are an error."""
    found = [name for name in row.values if header_key(name) in spellings]
    role = role or spellings[0]
    found = [name for name in found if header_key(name) == role] or found
    if len(found) > 1:
        raise row.fault(
            f"{found[0]!r} and {found[1]!r} could both be the {role}; say which, as in "
            + as_options({role: found[0]})
        )
    return found[0] if found else None


def _choice_column_sets(names: Sequence[str]) -> list[dict[str, list[str]]]:
    """Return each set of columns such as answerA and answerB, keyed by letter or number."""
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
