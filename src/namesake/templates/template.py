"""An item in which one person's name and pronouns are slots, and how it is stored."""

import dataclasses
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, get_args

from namesake.errors import InputError, NamesakeError
from namesake.items.item import Item
from namesake.storage.formats import Record, read_records, write_records

Pronouns = Literal["she", "he", "they"]
PronounRole = Literal["subject", "object", "possessive", "independent", "reflexive"]
Case = Literal["lower", "title", "upper"]
# A handle is written as in an e-mail address, and an initial is its first letter. A capital is the
# first letter as prose has it.
Style = Literal[
    "", "upper", "lower", "capital", "handle", "handle_title", "handle_upper", "initial"
]
Columns = Mapping[str, str]  # a person's row in the table of names

PRONOUN_ROLES: tuple[PronounRole, ...] = get_args(PronounRole)
FORMS: dict[str, dict[PronounRole, str]] = {
    forms[0]: dict(zip(PRONOUN_ROLES, forms, strict=True))
    for forms in [
        ("she", "her", "her", "hers", "herself"),
        ("he", "him", "his", "his", "himself"),
        ("they", "them", "their", "theirs", "themselves"),
    ]
}
_NO_COLUMNS: Columns = {}
TITLES = {"she": "Ms", "he": "Mr", "they": "Mx"}
WHOLE = "+"  # a NameSlot part: the name and the surname, even if they are separate columns
# These are newer than format version 1, so they are stored only if they differ from the default.
_OPTIONAL_FIELDS = {"part", "style", "roles", "body", "evidence", "sex"}


@dataclass(frozen=True)
class NameSlot:
    # The apostrophe of "James' car", which needs an s if the new name does not end in one.
    bare_apostrophe: str = ""
    part: str = "name"  # or a column of the names, or WHOLE
    style: Style = ""

    @property
    def column(self) -> str:
        return "last" if self.part == WHOLE else self.part

    def text(self, name: str, columns: Columns) -> str:
        text = name if self.part == "name" else columns[self.column]
        if self.part == WHOLE:
            text = name if text in name and name != columns.get("first") else f"{name} {text}"
        if self.style.startswith(("handle", "initial")):
            text = handle(text)
            cased = {
                "initial": text[:1],
                "handle_title": text.title(),
                "handle_upper": text.upper(),
            }
            return cased.get(self.style, text)
        styled = {"upper": text.upper(), "lower": text.lower(), "capital": text[:1].upper()}
        return styled.get(self.style, text)

    def ending(self, name_ends_in_s: bool) -> str:
        mark = self.bare_apostrophe
        return mark + "s" if mark and not name_ends_in_s else mark


@dataclass(frozen=True)
class TitleSlot:
    dot: bool = True
    case: Case = "title"


@dataclass(frozen=True)
class PronounSlot:
    role: PronounRole
    case: Case = "lower"


@dataclass(frozen=True)
class NounSlot:
    """A word for the person that has a gender, such as waitress or Mrs."""

    she: str
    he: str
    they: str


@dataclass(frozen=True)
class VerbSlot:
    singular: str
    plural: str


_GenderedSlot = PronounSlot | TitleSlot | NounSlot
Part = str | NameSlot | VerbSlot | _GenderedSlot
_Spans = list[list[tuple[int, int]]]


@dataclass(frozen=True)
class Template:
    id: str
    fields: tuple[tuple[Part, ...], ...]  # context, question, then each choice
    label: int | None = None
    name: str | None = None  # the original one, if the person was found in a story
    pronouns: str | None = None
    gendered_noun: bool = False
    other_names: tuple[str, ...] = ()
    why_not_they: str | None = None
    roles: tuple[str, ...] = ()  # see Item.roles
    body: str = ""  # see Item.body
    evidence: str = ""  # for who the person is, if they were found in a document or a conversation
    sex: str = ""  # F or M, if only names of that sex can fill it
    # The stretches that spelt a real person's name. They are never stored.
    originals: tuple[str, ...] = dataclasses.field(default=(), compare=False, repr=False)

    @property
    def has_pronoun(self) -> bool:
        return any(isinstance(part, _GenderedSlot) for part in self._parts())

    @property
    def keeps_gendered_noun(self) -> bool:
        """Whether a noun such as "waitress" describes the person and never changes."""
        return self.gendered_noun and not any(isinstance(part, NounSlot) for part in self._parts())

    @cached_property
    def varies_with_pronouns(self) -> bool:
        return not all(isinstance(part, str | NameSlot) for part in self._parts())

    @cached_property
    def columns(self) -> frozenset[str]:
        """The columns of the table of names that the slots need."""
        slots = [part for part in self._parts() if isinstance(part, NameSlot)]
        return frozenset(slot.column for slot in slots) - {"name"}

    def clashes(self, name: str, columns: Columns = _NO_COLUMNS) -> bool:
        """Return whether another character has this name, or a part of it that a slot shows."""
        alone = [columns.get(key, name) for key in self.columns & {"first", "last"}]
        return any(text.casefold() in self._taken_names for text in (name, *alone))

    def why_not(self, pronouns: Pronouns) -> str | None:
        """Return the reason why these pronouns cannot fill the template, or None."""
        if pronouns not in FORMS:
            return f"The pronouns must be she, he or they, not {pronouns!r}."
        return self.why_not_they if pronouns == "they" else None

    def fill(self, name: str, pronouns: Pronouns, columns: Columns = _NO_COLUMNS) -> Item:
        """Return the item about this person, as in `template.fill("Omar", "he")`."""
        context, question, *choices = [
            "".join(
                [part if type(part) is str else _fill_name(part, name, columns) for part in field]
            )
            for field in self._with_pronouns(pronouns)
        ]
        return Item(self.id, context, question, tuple(choices), self.label, self.roles, self.body)

    def name_spans(self, name: str, pronouns: Pronouns, columns: Columns = _NO_COLUMNS) -> _Spans:
        """Return the start and end of each name slot in each of `fill(name, pronouns).texts`."""
        return self._spans(NameSlot, name, pronouns, columns)

    def pronoun_spans(
        self, name: str, pronouns: Pronouns, columns: Columns = _NO_COLUMNS
    ) -> _Spans:
        """Return the start and end of each pronoun slot, as `name_spans` does for names."""
        return self._spans(PronounSlot, name, pronouns, columns)

    def _spans(self, kind: type, name: str, pronouns: Pronouns, columns: Columns) -> _Spans:
        spans: _Spans = [[] for _ in self.fields]
        for found, field in zip(spans, self.fields, strict=True):
            start = 0
            for part in field:
                if isinstance(part, NameSlot):
                    text, whole = part.text(name, columns), _fill_name(part, name, columns)
                else:
                    text = whole = spell(part, pronouns)
                if isinstance(part, kind):
                    found.append((start, start + len(text)))
                start += len(whole)
        return spans

    def _parts(self) -> Iterator[Part]:
        return (part for field in self.fields for part in field)

    def _with_pronouns(self, pronouns: Pronouns) -> list[list[Any]]:
        """Return each field's parts, with only the name slots left to fill."""
        if pronouns not in self._by_pronouns:
            if reason := self.why_not(pronouns):
                raise NamesakeError(f"Item {self.id} cannot take {pronouns!r}. {reason}")
            self._by_pronouns[pronouns] = [
                [part if isinstance(part, NameSlot) else spell(part, pronouns) for part in field]
                for field in self.fields
            ]
        return self._by_pronouns[pronouns]

    @cached_property
    def _by_pronouns(self) -> dict[Pronouns, list[list[Any]]]:
        return {}

    @cached_property
    def _taken_names(self) -> frozenset[str]:
        return frozenset(name.casefold() for name in self.other_names)


def handle(text: str) -> str:
    """Return a name as an e-mail address spells it: O'Neil is oneil, and José is jose."""
    plain = re.sub(r"[\u0300-\u036f\s.'-]", "", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", plain).lower()


def case_of(word: str) -> Case:
    return "upper" if word.isupper() else "title" if word[0].isupper() else "lower"


def in_case(word: str, case: Case) -> str:
    return word.upper() if case == "upper" else word.capitalize() if case == "title" else word


_SLOT_TYPES = {
    "name": NameSlot,
    "pronoun": PronounSlot,
    "title": TitleSlot,
    "noun": NounSlot,
    "verb": VerbSlot,
}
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


def spell(part: str | VerbSlot | _GenderedSlot, pronouns: Pronouns) -> str:
    match part:
        case PronounSlot(role, case):
            return in_case(FORMS[pronouns][role], case)
        case TitleSlot(dot, case):
            return in_case(TITLES[pronouns], case) + ("." if dot else "")
        case NounSlot(she, he, they):
            return {"she": she, "he": he, "they": they}[pronouns]
        case VerbSlot(singular, plural):
            return plural if pronouns == "they" else singular
        case str():
            return part


def _fill_name(slot: NameSlot, name: str, columns: Columns) -> str:
    text = slot.text(name, columns)
    return text + slot.ending(text.endswith("s"))


def template_record(template: Template) -> Record:
    record = _stored_fields(template)
    record["fields"] = [[_store_part(part) for part in field] for field in template.fields]
    return record


def template_from_record(record: Record) -> Template:
    parts = tuple(tuple(map(_load_part, field)) for field in record["fields"])
    lists = {"other_names": tuple(record["other_names"]), "roles": tuple(record.get("roles", ()))}
    return Template(**{**record, "fields": parts, **lists})


def _stored_fields(value: Any) -> Record:
    return {
        each.name: getattr(value, each.name)
        for each in fields(value)
        if each.compare
        and (each.name not in _OPTIONAL_FIELDS or getattr(value, each.name) != each.default)
    }


def _store_part(part: Part) -> str | Record:
    if isinstance(part, str):
        return part
    return {"slot": _SLOT_KINDS[type(part)], **_stored_fields(part)}


def _load_part(stored: str | Record) -> Part:
    if isinstance(stored, str):
        return stored
    slot_type = _SLOT_TYPES[stored["slot"]]
    return slot_type(**{key: value for key, value in stored.items() if key != "slot"})
