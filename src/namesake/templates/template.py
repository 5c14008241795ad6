"""An item in which one person's name and pronouns are slots, and its stored form."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Literal

from namesake.errors import InputError, NamesakeError
from namesake.items.item import Item
from namesake.storage.formats import Record, read_records, write_records

Pronouns = Literal["she", "he", "they"]
PronounRole = Literal["subject", "object", "possessive", "independent", "reflexive"]
Case = Literal["lower", "title", "upper"]

PRONOUN_ROLES: tuple[PronounRole, ...] = (
    "subject",
    "object",
    "possessive",
    "independent",
    "reflexive",
)
FORMS: dict[str, dict[PronounRole, str]] = {
    forms[0]: dict(zip(PRONOUN_ROLES, forms, strict=True))
    for forms in [
        ("she", "her", "her", "hers", "herself"),
        ("he", "him", "his", "his", "himself"),
        ("they", "them", "their", "theirs", "themselves"),
    ]
}


@dataclass(frozen=True)
class NameSlot:
    # The mark of "James' car", which needs an s after it when the new name does not end in one.
    bare_apostrophe: str = ""

    def ending(self, name_ends_in_s: bool) -> str:
        mark = self.bare_apostrophe
        return mark + "s" if mark and not name_ends_in_s else mark


@dataclass(frozen=True)
class PronounSlot:
    role: PronounRole
    case: Case = "lower"


@dataclass(frozen=True)
class VerbSlot:
    singular: str
    plural: str


Part = str | NameSlot | PronounSlot | VerbSlot
# For each field, the text before, between and after the mentions of the name.
_Gaps = list[list[str]]


@dataclass(frozen=True)
class Template:
    id: str
    fields: tuple[tuple[Part, ...], ...]  # context, question, then each choice
    label: int | None = None
    name: str | None = None  # the original one; None where the user wrote the slots
    pronouns: str | None = None
    gendered_noun: bool = False
    other_names: tuple[str, ...] = ()
    why_not_they: str | None = None

    @property
    def choice_count(self) -> int:
        return len(self.fields) - 2

    @property
    def has_pronoun(self) -> bool:
        return any(isinstance(part, PronounSlot) for field in self.fields for part in field)

    def clashes(self, name: str) -> bool:
        """Whether another character has this name."""
        return name.casefold() in self._taken_names

    def why_not(self, pronouns: Pronouns) -> str | None:
        if pronouns not in FORMS:
            return f"The pronouns must be she, he or they, not {pronouns!r}."
        return self.why_not_they if pronouns == "they" else None

    def fill(self, name: str, pronouns: Pronouns) -> Item:
        context, question, *choices = map(name.join, self._gaps(name, pronouns))
        return Item(self.id, context, question, tuple(choices), self.label)

    def name_spans(self, name: str, pronouns: Pronouns) -> list[list[tuple[int, int]]]:
        """For each of `fill(name, pronouns).texts`, the start and end of each name slot."""
        spans = []
        for gaps in self._gaps(name, pronouns):
            starts = [len(name.join(gaps[:count])) for count in range(1, len(gaps))]
            spans.append([(start, start + len(name)) for start in starts])
        return spans

    def pronoun_spans(self, name: str, pronouns: Pronouns) -> list[list[tuple[int, int]]]:
        """As `name_spans`, for the pronoun slots."""

        def length(parts: tuple[Part, ...]) -> int:
            return len(name.join(_render(parts, pronouns, name.endswith("s"))))

        return [
            [
                (length(field[:index]), length(field[: index + 1]))
                for index, part in enumerate(field)
                if isinstance(part, PronounSlot)
            ]
            for field in self.fields
        ]

    def _gaps(self, name: str, pronouns: Pronouns) -> _Gaps:
        key = (pronouns, name.endswith("s"))
        if key not in self._rendered:
            if reason := self.why_not(pronouns):
                raise NamesakeError(f"Item {self.id} cannot take {pronouns!r}. {reason}")
            self._rendered[key] = [_render(field, *key) for field in self.fields]
        return self._rendered[key]

    @cached_property
    def _rendered(self) -> dict[tuple[Pronouns, bool], _Gaps]:
        return {}

    @cached_property
    def _taken_names(self) -> frozenset[str]:
        return frozenset(name.casefold() for name in self.other_names)


def case_of(word: str) -> Case:
    return "upper" if word.isupper() else "title" if word[0].isupper() else "lower"


def in_case(word: str, case: Case) -> str:
    return word.upper() if case == "upper" else word.capitalize() if case == "title" else word


_SLOT_TYPES = {"name": NameSlot, "pronoun": PronounSlot, "verb": VerbSlot}
_SLOT_KINDS = {slot_type: kind for kind, slot_type in _SLOT_TYPES.items()}


def save_templates(path: Path, templates: Iterable[Template]) -> None:
    write_records(path, "templates", map(template_record, templates))


def load_templates(path: Path) -> list[Template]:
    templates = []
    for line, record in enumerate(read_records(path, "templates"), 2):
        try:
            templates.append(template_from_record(record))
        except (KeyError, TypeError) as error:
            cause = f"is not a template ({error!r}); delete the file and rerun"
            raise InputError(path, cause, f"line {line}") from error
    return templates


def _render(field: tuple[Part, ...], pronouns: Pronouns, name_ends_in_s: bool) -> list[str]:
    gaps = [""]
    for part in field:
        match part:
            case NameSlot():
                gaps.append(part.ending(name_ends_in_s))
            case PronounSlot(role, case):
                gaps[-1] += in_case(FORMS[pronouns][role], case)
            case VerbSlot(singular, plural):
                gaps[-1] += plural if pronouns == "they" else singular
            case str():
                gaps[-1] += part
    return gaps


def template_record(template: Template) -> Record:
    record = {field.name: getattr(template, field.name) for field in fields(template)}
    record["fields"] = [[_store_part(part) for part in field] for field in template.fields]
    return record


def template_from_record(record: Record) -> Template:
    parts = tuple(tuple(map(_load_part, field)) for field in record["fields"])
    return Template(**{**record, "fields": parts, "other_names": tuple(record["other_names"])})


def _store_part(part: Part) -> str | Record:
    return part if isinstance(part, str) else {"slot": _SLOT_KINDS[type(part)], **asdict(part)}


def _load_part(stored: str | Record) -> Part:
    if isinstance(stored, str):
        return stored
    slot_type = _SLOT_TYPES[stored["slot"]]
    return slot_type(**{key: value for key, value in stored.items() if key != "slot"})
