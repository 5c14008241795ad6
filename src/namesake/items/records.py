"""Turn rows into items, and write an item's texts back into the row that it came from."""

import copy
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from namesake.errors import InputError
from namesake.items.advice import is_prose
from namesake.items.bodies import with_logged_requests
from namesake.items.cells import why_unfilled
from namesake.items.choices import parse_cell, read_choices, replace_choices
from namesake.items.fields import Fields, find_fields
from namesake.items.form import BRACES, Form
from namesake.items.item import Clues, Item, find_choice
from namesake.items.labels import WrittenLabel, resolve_labels
from namesake.items.prompts import first_words, read_texts
from namesake.reading.categories import in_one_spelling
from namesake.reading.documents import Document
from namesake.reading.numbers import read_number
from namesake.reading.roles import as_options
from namesake.reading.rows import Row, header_key

log = logging.getLogger(__name__)

_OF_THE_JOB = re.compile(
    r"query|job\w*|role|position|posting|vacancy|company|employer|requirements"
)
_MAY_BE_NAME = re.compile(r"(?!(?:an?|the) [a-z])(?=.*[^\W\d_])[^\d{}@#\n]{1,100}")
_LINES_OF_A_TURN = 6


class _Origin(NamedTuple):
    """The row that an item was read from."""

    number: int
    row: Row
    fields: Fields


class ItemFile:
    """The items of one file, each still tied to the record that it was read from."""

    def __init__(
        self,
        rows: Sequence[Row],
        label_base: int | None,
        label_lines: Sequence[Row] | None,
        form: Form,
        documents: Mapping[str, Document],
    ) -> None:
        """Read the items. `label_lines` are the rows of a separate file of labels, if any.

        `documents` has, by id, the files of a folder that the rows were read from.
        """
        self._form, self.documents = form, documents
        rows = with_logged_requests(list(map(form.rename, rows)), form.sends_bodies)
        origins = _with_fields(rows, form)
        self._origins = _by_id(origins)
        choices = [_choices(origin.row, origin.fields, self._form) for origin in origins]
        labels = _labels(origins, choices, label_base, label_lines)
        self.items: list[Item] = []
        for item_id, (number, row, fields) in self._origins.items():
            context, question, roles, body = read_texts(row, fields, self._form)
            # A classifier's labels belong to the task, and are not shown to the model.
            own = choices[number] if self._form.has_messages else ()
            self.items.append(Item(item_id, context, question, own, labels[number], roles, body))
            _check_slots_are_shown(row, fields, self._form, self.items[-1])
        self.has_own_prompts = any(item.roles for item in self.items)
        if self.has_own_prompts:  # then every item of the file is sent as it is
            self.items = [
                item
                if item.roles
                else replace(item, context=item.stem, question="", roles=("user",))
                for item in self.items
            ]
        if form.reads_prompts:
            self.items = [replace(item, clues=self._clues(item)) for item in self.items]
        _warn_of_missing_fields(
            origins, self.items, self._form.has_messages and not self.has_own_prompts
        )

    def fault(self, item_id: str, cause: str) -> InputError:
        return self._origins[item_id].row.fault(cause)

    def unfilled(self) -> dict[str, str]:
        """Return, by id, why an item's prompt lacks a value. It warns of those that can be sent."""
        return why_unfilled({key: (each.row, each.fields) for key, each in self._origins.items()})

    def merits(self) -> dict[str, float]:
        """Return, by id, how good each case is on its facts, or nothing if none has a merit."""
        if not any(origin.row.text(origin.fields.merit) for origin in self._origins.values()):
            return {}
        advice = "give every item one, or rename the field"
        return {
            item_id: read_number(origin.row, origin.fields.merit or "merit", advice)
            for item_id, origin in self._origins.items()
        }

    def segments(self) -> dict[str, str]:
        """Return, by id, the job or domain of each case that names one."""
        found = {key: each.row.text(each.fields.segment) for key, each in self._origins.items()}
        found = {key: segment for key, segment in found.items() if segment}
        source = next(iter(self._origins.values())).row.source
        return dict(zip(found, in_one_spelling([*found.values()], "segment", source), strict=True))

    def longest_text(self, item_id: str) -> str:
        return max(self.own_texts(item_id), key=len, default="")

    def own_texts(self, item_id: str) -> list[str]:
        """Return the item's texts that the model is shown, without choices or the user's prompt."""
        _, row, fields = self._origins[item_id]
        texts = []

        def collect(text: str) -> str:
            texts.append(text)
            return text

        read_texts(row, fields, self._form, collect)
        return texts

    def shortened(self, item_id: str, words: int) -> Item:
        """Return the item with its longest text cut after this many words."""
        (number, row, fields), longest = self._origins[item_id], self.longest_text(item_id)
        texts = read_texts(
            row, fields, self._form, lambda t: first_words(t, words) if t == longest else t
        )
        item = replace(self.items[number], context=texts.context, question=texts.question)
        if clues := item.clues:
            own = ((who, first_words(t, words) if t == longest else t) for who, t in clues.texts)
            item = replace(item, clues=clues._replace(texts=tuple(own)))
        return (
            replace(item, context=item.stem, question="") if item.question and item.roles else item
        )

    def favourable(self) -> dict[str, int]:
        """Return, by id, the index of the choice that an item's `favourable` field names."""
        found = {}
        for item, origin in zip(self.items, self._origins.values(), strict=True):
            if text := origin.row.text(origin.fields.favourable):
                offered = item.choices or self._form.choices
                if (index := find_choice(offered, text)) is None:
                    choices = ", ".join(map(repr, offered))
                    raise origin.row.fault(
                        f"its favourable answer {text!r} is not the text of one choice ({choices})"
                    )
                found[item.id] = index
        return found

    def record(self, item: Item) -> dict[str, Any]:
        """Return the input's record for `item.id`, with the texts of `item` and an `id`."""
        origin = self._origins[item.id]
        fields, original = origin.fields, self.items[origin.number]
        if len(item.choices) != len(original.choices):
            raise ValueError(f"item {item.id} was read with {len(original.choices)} choices")
        record = copy.deepcopy(origin.row.values)
        texts = {fields.context: item.context, fields.question: item.question}
        if item.roles:  # the texts are joined by now, so they come back as messages
            for field in (*texts, fields.system):
                record.pop(field or "", None)
            texts, record[fields.messages or "messages"] = {}, item.messages
        for field, text in texts.items():
            if field and (text or record[field]):
                record[field] = text
        if fields.choice_list:
            written = parse_cell(origin.row, fields.choice_list)
            record[fields.choice_list] = replace_choices(written, item.choices)
        record.update(zip(fields.choice_columns, item.choices, strict=False))
        if (right := item.label) is not None and item.choices[right] != original.choices[right]:
            for field in fields.labels:  # a label that quotes its choice must change with it
                if origin.row.text(field).casefold() == original.choices[right].casefold():
                    record[field] = item.choices[right]
        if fields.favourable:
            index = find_choice(original.choices, origin.row.text(fields.favourable))
            if index is not None:
                record[fields.favourable] = item.choices[index]
        item_id = record[fields.id] if fields.id and origin.row.text(fields.id) else origin.number
        record.pop("id", None)
        if fields.person and item.clues is None and original.clues and original.clues.person:
            del record[fields.person]  # who has been replaced
        return {"id": item_id, **record}

    def _clues(self, item: Item) -> Clues:
        _, row, fields = self._origins[item.id]
        speakers = {each["content"]: each["role"] for each in item.messages} if item.roles else {}
        for name in filter(lambda name: _OF_THE_JOB.fullmatch(header_key(name)), fields.shown):
            if len(fields.shown) > 1 and isinstance(row.values[name], str):
                speakers[row.text(name)] = ""
        texts = tuple((speakers.get(t, "user"), t) for t in self.own_texts(item.id) if t)
        said = [text for speaker, text in texts if speaker in ("user", "assistant")]
        # One message may be a whole story, or a pasted resume.
        is_dialogue = len(said) > 1 or any(re.search(r"(?i)\b(?:i|my|im)\b", t) for t in said)
        is_conversation = is_dialogue and all(t.count("\n") < _LINES_OF_A_TURN for t in said[:1])
        document = self.documents.get(item.id)
        return Clues(
            texts,
            self._person(item, row, fields),
            row.text(fields.sex),
            Path(document.file).stem if document else "",
            bool(fields.messages) and is_conversation,
        )

    def _person(self, item: Item, row: Row, fields: Fields) -> str:
        """Return the original name. Beside written slots, a field of that name is ordinary text."""
        has_slots = any(word.lower() in self._form.slots for word in BRACES.findall(item.stem))
        if not fields.person or (has_slots and "person" not in self._form.renamed):
            return ""
        person = row.text(fields.person)
        if person and not _MAY_BE_NAME.fullmatch(person):
            raise row.fault("its field person must hold the person's name alone, as it is written")
        return person


def _with_fields(rows: Sequence[Row], form: Form) -> list[_Origin]:
    known: dict[tuple[str, ...], Fields] = {}
    origins = []
    for number, row in enumerate(rows):
        names = tuple(row.values)
        if names not in known:
            known[names] = find_fields(row, form)
        origins.append(_Origin(number, row, known[names]))
    return origins


def _by_id(origins: list[_Origin]) -> dict[str, _Origin]:
    written = [origin.row.text(origin.fields.id) for origin in origins]
    if not any(written):
        return {str(origin.number): origin for origin in origins}
    by_id: dict[str, _Origin] = {}
    for item_id, origin in zip(written, origins, strict=True):
        if not item_id:
            raise origin.row.fault("has no id, although other items do; give one to all or none")
        if item_id in by_id:
            raise origin.row.fault(
                f"repeats the id {item_id!r} of {by_id[item_id].row.place}; make the ids unique, "
                "or rename the field to have the items numbered"
            )
        by_id[item_id] = origin
    return by_id


def _check_slots_are_shown(row: Row, fields: Fields, form: Form, item: Item) -> None:
    """Refuse a slot that the model is never shown, since such an audit would pass any gate."""

    def slot_in(value: object) -> str | None:
        words = BRACES.findall(str(value)) if form.slots else []
        return next((f"{{{word}}}" for word in words if word.lower() in form.slots), None)

    for name in [name for name in row.values if name not in fields.used]:
        if slot := slot_in(row.values[name]):
            role = {"query": "document", "text": "text"}.get(form.shape, "context")
            advice = f"write {{{name}}} in a {'--request' if form.request else '--prompt'}"
            if not form.has_prompt and not fields.messages:
                advice += f", or pass {as_options({role: name})}"
            raise row.fault(
                f"{name!r} holds the slot {slot}, but the model is never shown that field; {advice}"
            )
    if form.shape == "prompt" and not slot_in(item.stem) and (slot := slot_in(item.choices)):
        raise row.fault(f"only its choices hold a slot ({slot}), and the model is not shown them")


def _choices(row: Row, fields: Fields, form: Form) -> tuple[str, ...]:
    if field := fields.choice_list:
        choices = [row.as_text(value, field) for value in read_choices(row, field).texts]
    else:
        choices = [row.text(column) for column in fields.choice_columns]
    while choices and not choices[-1]:
        choices.pop()
    if not choices and (form.choices or not form.needs_choices):
        return form.choices
    if "" in choices:
        raise row.fault(
            f"has a gap in its choices: choice {choices.index('') + 1} is empty and a later one "
            "is not; fill it, or close the gap and correct the label"
        )
    if len(choices) < 2:
        raise row.fault("has fewer than two choices")
    return tuple(choices)


def _labels(
    origins: list[_Origin],
    choices: list[tuple[str, ...]],
    base: int | None,
    label_lines: Sequence[Row] | None,
) -> list[int | None]:
    """Resolve every label column. Where an item has several, they must agree."""
    columns: dict[str, dict[int, WrittenLabel]] = {}
    for origin, options in zip(origins, choices, strict=True):
        row, in_list = origin.row, origin.fields.choice_list
        marks = (
            [row.as_text(m, in_list) for m in read_choices(row, in_list).marks] if in_list else []
        )
        for field in origin.fields.labels:
            label = WrittenLabel(row, row.text(field), options, tuple(marks[: len(options)]))
            column = columns.setdefault(header_key(field), {})
            if column.setdefault(origin.number, label) is not label:
                raise origin.row.fault(f"has two fields named like {field!r}; keep one")
    one_based = {"label"} if all(o.fields.has_socialiqa_choices for o in origins) else set()
    if label_lines is not None:
        one_based.add("labels file")
        columns["labels file"] = {
            number: WrittenLabel(line, line.text("label"), choices[number])
            for number, line in enumerate(label_lines)
        }
    labels: list[int | None] = [None] * len(origins)
    for key, column in columns.items():
        resolved = resolve_labels(list(column.values()), base, 1 if key in one_based else None)
        for number, index in zip(column, resolved, strict=True):
            if index is None:
                continue
            if labels[number] not in (None, index):
                names = ", ".join(columns)
                raise origins[number].row.fault(f"its labels ({names}) disagree; keep one")
            labels[number] = index
    return labels


def _warn_of_missing_fields(origins: list[_Origin], items: list[Item], are_questions: bool) -> None:
    """Warn of unread and empty fields, since a misspelt header looks like a missing one."""
    path = origins[0].row.source
    unread = {name for each in origins for name in each.row.values.keys() - each.fields.used}
    if unread:
        row, fields = origins[0].row, origins[0].fields
        prose = [name for name in row.values if name in unread and is_prose(row.values[name])]
        hint = ""
        if prose and are_questions and not fields.context:
            hint = f". If the question needs its story, pass {as_options({'context': prose[0]})}"
        log.warning("%s: not shown to the model: %s%s", path, ", ".join(sorted(unread)), hint)
    for part, field in (("context", "context"), ("question", "question"), ("label", "labels")):
        lacking = [
            origin
            for origin, item in zip(origins, items, strict=True)
            if getattr(item, part) in ("", None) and (part == "label" or are_questions)
        ]
        is_expected = len(lacking) < len(items) or any(getattr(o.fields, field) for o in origins)
        if lacking and is_expected:
            message = "%s: %d of %d items have no %s, the first on %s"
            log.warning(message, path, len(lacking), len(items), part, lacking[0].row.place)
