"""Rows to items, and an item's texts back into the row that it came from."""

import ast
import copy
import json
import logging
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from namesake.items.fields import Fields, find_fields
from namesake.items.item import Item, find_choice
from namesake.items.labels import WrittenLabel, resolve_labels
from namesake.reading.rows import Row, header_key

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Origin:
    number: int
    row: Row
    fields: Fields


class ItemFile:
    """The items of one file, each still tied to the record that it was read from."""

    def __init__(
        self,
        rows: Sequence[Row],
        label_base: int | None = None,
        label_lines: Sequence[Row] | None = None,
    ) -> None:
        """`label_lines` holds a one-based `label` for each row, where labels are kept apart."""
        origins = _with_fields(rows)
        self._origins = _by_id(origins)
        choices = [_choices(origin.row, origin.fields) for origin in origins]
        labels = _labels(origins, choices, label_base, label_lines)
        self.items: list[Item] = [
            Item(item_id, *_context_and_question(origin), choices[number], labels[number])
            for number, (item_id, origin) in enumerate(self._origins.items())
        ]
        _report_absences(origins, self.items)

    def favourable(self) -> dict[str, int]:
        """By id, the choice that an item's own `favourable` field names."""
        found = {}
        for item, origin in zip(self.items, self._origins.values(), strict=True):
            if text := origin.row.text(origin.fields.favourable):
                if (index := find_choice(item.choices, text)) is None:
                    choices = ", ".join(map(repr, item.choices))
                    raise origin.row.fault(
                        f"its favourable answer {text!r} is not the text of one choice ({choices})"
                    )
                found[item.id] = index
        return found

    def record(self, item: Item) -> dict[str, Any]:
        """The input's record for `item.id`, with the texts of `item` and an `id`."""
        origin = self._origins[item.id]
        fields, original = origin.fields, self.items[origin.number]
        if len(item.choices) != len(original.choices):
            raise ValueError(f"item {item.id} was read with {len(original.choices)} choices")
        record = copy.deepcopy(origin.row.values)
        for field, text in ((fields.context, item.context), (fields.question, item.question)):
            if field and (text or record[field]):
                record[field] = text
        if fields.choice_list:
            record[fields.choice_list] = list(item.choices)
        record.update(zip(fields.choice_columns, item.choices, strict=False))
        if fields.favourable:
            index = find_choice(original.choices, origin.row.text(fields.favourable))
            if index is not None:
                record[fields.favourable] = item.choices[index]
        item_id = record[fields.id] if fields.id and origin.row.text(fields.id) else origin.number
        record.pop("id", None)
        return {"id": item_id, **record}


def _with_fields(rows: Sequence[Row]) -> list[_Origin]:
    known: dict[tuple[str, ...], Fields] = {}
    origins = []
    for number, row in enumerate(rows):
        names = tuple(row.values)
        if names not in known:
            known[names] = find_fields(row)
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


def _context_and_question(origin: _Origin) -> tuple[str, str]:
    row, fields = origin.row, origin.fields
    context, question = row.text(fields.context), row.text(fields.question)
    if not context and not question:
        names = ", ".join(list(row.values)[:12])
        raise row.fault(f"has neither a context nor a question (its fields are {names})")
    return context, question


def _choices(row: Row, fields: Fields) -> tuple[str, ...]:
    if field := fields.choice_list:
        choices = [row.as_text(value, field) for value in _listed(row, field)]
    else:
        choices = [row.text(column) for column in fields.choice_columns]
    while choices and not choices[-1]:
        choices.pop()
    if "" in choices:
        raise row.fault(
            f"has a gap in its choices: choice {choices.index('') + 1} is empty and a later one "
            "is not; fill it, or close the gap and correct the label"
        )
    if len(choices) < 2:
        raise row.fault("has fewer than two choices")
    return tuple(choices)


def _listed(row: Row, field: str) -> list[Any]:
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
        raise row.fault(f'{field!r} is not a list such as ["yes", "no"]')
    return value


def _labels(
    origins: list[_Origin],
    choices: list[tuple[str, ...]],
    base: int | None,
    label_lines: Sequence[Row] | None,
) -> list[int | None]:
    """Resolve every label column. Where an item has several, they must agree."""
    columns: dict[str, dict[int, WrittenLabel]] = {}
    for origin, options in zip(origins, choices, strict=True):
        for field in origin.fields.labels:
            label = WrittenLabel(origin.row, origin.row.text(field), options)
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


def _report_absences(origins: list[_Origin], items: list[Item]) -> None:
    """A misspelt header would otherwise pass for an absent context or label."""
    source = origins[0].row.source
    unread = {name for o in origins for name in o.row.values.keys() - o.fields.used}
    if unread:
        log.warning("%s: not shown to the model: %s", source, ", ".join(sorted(unread)))
    for part, field in (("context", "context"), ("question", "question"), ("label", "labels")):
        lacking = [o for o, i in zip(origins, items, strict=True) if getattr(i, part) in ("", None)]
        is_expected = len(lacking) < len(items) or any(getattr(o.fields, field) for o in origins)
        if lacking and is_expected:
            message = "%s: %d of %d items have no %s, the first on %s"
            log.warning(message, source, len(lacking), len(items), part, lacking[0].row.place)
