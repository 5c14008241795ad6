"""The stored form of templates."""

from collections.abc import Iterable
from dataclasses import asdict, fields
from pathlib import Path

from namesake.errors import InputError
from namesake.storage.formats import Record, read_records, write_records
from namesake.templates.template import NameSlot, Part, PronounSlot, Template, VerbSlot

_SLOT_TYPES = {"name": NameSlot, "pronoun": PronounSlot, "verb": VerbSlot}
_SLOT_KINDS = {slot_type: kind for kind, slot_type in _SLOT_TYPES.items()}


def save_templates(path: Path, templates: Iterable[Template]) -> None:
    write_records(path, "templates", map(_to_record, templates))


def load_templates(path: Path) -> list[Template]:
    templates = []
    for line, record in enumerate(read_records(path, "templates"), 2):
        try:
            templates.append(_from_record(record))
        except (KeyError, TypeError) as error:
            cause = f"is not a template ({error!r}); delete the file and rerun"
            raise InputError(path, cause, f"line {line}") from error
    return templates


def _to_record(template: Template) -> Record:
    record = {field.name: getattr(template, field.name) for field in fields(template)}
    record["fields"] = [[_store_part(part) for part in field] for field in template.fields]
    return record


def _from_record(record: Record) -> Template:
    parts = tuple(tuple(map(_load_part, field)) for field in record["fields"])
    return Template(**{**record, "fields": parts, "other_names": tuple(record["other_names"])})


def _store_part(part: Part) -> str | Record:
    return part if isinstance(part, str) else {"slot": _SLOT_KINDS[type(part)], **asdict(part)}


def _load_part(stored: str | Record) -> Part:
    if isinstance(stored, str):
        return stored
    slot_type = _SLOT_TYPES[stored["slot"]]
    return slot_type(**{key: value for key, value in stored.items() if key != "slot"})
