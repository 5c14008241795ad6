"""What an audit asks of each item: its shape, the user's own prompt, and which field is which."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from namesake.errors import InputError, NamesakeError
from namesake.items.bodies import RequestFile, spelt_out, strings_in
from namesake.items.choices import flatten_question
from namesake.reading.decoding import decode
from namesake.reading.limits import read_typed
from namesake.reading.roles import (
    ITEM_ROLES,
    Roles,
    check_roles,
    mentioned_headers,
    read_source,
    split_sources,
    with_roles,
)
from namesake.reading.rows import Row, clean, header_key

# What a task needs of each item.
Shape = Literal[
    "choices",  # a question or messages, and the choices that the model picks from
    "prompt",  # messages that the model replies to freely; it is not shown any choices
    "text",  # a text, or a pair of texts, with no messages around it
    "query",  # a query and a document
]

BRACES = re.compile(r"\{([^{}]*)\}")
# Words in braces that look like a slot. \frac{ab}{cd}, ${HOME}, {{this}} and {x} are plain text.
FREE_SLOT = re.compile(r"(?<![\\$^{}\w])\{([^\W\d][\w-]+(?: [\w-]+){0,2})\}")


@dataclass(frozen=True)
class Wording:
    """A prompt or system message that the user wrote, with slots for an item's fields."""

    source: str
    text: str

    @classmethod
    def read(cls, path: Path, encoding: str | None = None) -> "Wording":
        data = read_typed(path, "a prompt or system message")
        if not (text := clean(decode(data, str(path), encoding, tags=True))):
            raise InputError(path, "is empty")
        return cls(str(path), text)

    @property
    def words(self) -> list[str]:
        return BRACES.findall(self.text)

    def fields(self, row: Row, slots: frozenset[str]) -> dict[str, str]:
        """Return the row's field for each word in braces that is none of the person's `slots`."""
        found = {}
        for word in self.words:
            names = [name for name in row.values if header_key(name) == header_key(word)]
            if names and word.lower() in slots:
                raise row.fault(
                    f"has a field {names[0]!r}, so {{{word}}} in {self.source} could be that or "
                    "the person's; rename the field"
                )
            if names and re.fullmatch(r"[\w -]+", word):
                found[word] = word if word in names else names[0]
        for match in FREE_SLOT.finditer(self.text):
            if match[1] not in found and match[1].lower() not in slots:
                cause = (
                    f"{match[0]} is no slot for the person, and {row.source}, {row.place}, has no "
                    f"such field (it has {', '.join(list(row.values)[:12])}). Write \\{match[0]} "
                    "if it is text"
                )
                line = self.text.count("\n", 0, match.start()) + 1
                raise InputError(self.source, cause, f"line {line}")
        return found

    def filled(self, values: Mapping[str, str]) -> str:
        return BRACES.sub(lambda match: values.get(match[1], match[0]), self.text)


@dataclass(frozen=True)
class Form:
    shape: Shape = "choices"
    system: Wording | None = None
    prompt: Wording | None = None
    request: RequestFile | None = None  # in place of those two
    choices: tuple[str, ...] = ()  # for items that have no choices of their own
    slots: frozenset[str] = frozenset()  # the words in braces that stand for the person
    renamed: Roles = field(default_factory=dict)
    reads_prompts: bool = True  # False for the study, which takes only multiple-choice questions
    sends_bodies: bool = False  # whether the model is a server, which can be sent whole requests

    def __post_init__(self) -> None:
        check_roles(self.renamed, ITEM_ROLES)
        if self.choices and (
            len({*self.choices}) < max(len(self.choices), 2) or "" in self.choices
        ):
            raise NamesakeError("--choices needs two or more different texts, as in Yes,No")

    @property
    def needs_choices(self) -> bool:
        return self.shape == "choices"

    @property
    def has_messages(self) -> bool:
        """Whether the model is sent messages, as opposed to a bare text to classify or rank."""
        return self.shape in ("choices", "prompt")

    @property
    def has_prompt(self) -> bool:
        """Whether the user's own wording, and not the fields' roles, makes what the model reads."""
        return bool(self.prompt or self.request)

    @cached_property
    def wordings(self) -> list[Wording]:
        """All of the user's texts that may have slots."""
        if not (request := self.request):
            return [each for each in (self.system, self.prompt) if each]
        return [
            Wording(f"{request.source}, {spelt_out(place)}", text)
            for place, text in strings_in(request.content)
            if BRACES.search(text)
        ]

    def mentioned_fields(self) -> set[str]:
        """Return the `header_key` of each field that the prompt or `--field` refers to."""
        words = [word for wording in self.wordings for word in wording.words]
        return {*map(header_key, words), *mentioned_headers(self.renamed)}

    def rename(self, row: Row) -> Row:
        """Return the row with each field that `--field` names moved under its role."""
        moved, taken = {}, list[str]()
        for role, text in self.renamed.items():
            found = [read_source(row, source, role) for source in split_sources(row, text)]
            if len(found) > 1 and role != "choices":
                raise NamesakeError(f"--field {role}={text}: join texts with +, as in {role}=a+b")
            moved[role] = [value for value, _ in found] if len(found) > 1 else found[0][0]
            if role not in ("segment", "person"):  # whose fields may still stand in the prompt
                taken += [name for _, names in found for name in names]
        flat = flatten_question(row)
        # A column such as "name" gives way, so that {name} in the prompt is the slot.
        if "person" in moved:
            taken += [name for name in flat.values if name.lower() in ("name", "first", "last")]
        return with_roles(flat, moved, taken) if moved else flat
