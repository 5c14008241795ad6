"""What an audit asks of each item: its task, the user's own prompt, and which field is which."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from namesake.errors import InputError, NamesakeError
from namesake.items.choices import unnested
from namesake.reading.decoding import decode
from namesake.reading.limits import read_bytes
from namesake.reading.roles import (
    ITEM_ROLES,
    Roles,
    check_roles,
    listed_sources,
    mentioned,
    take,
    with_roles,
)
from namesake.reading.rows import Row, clean, header_key

Kind = Literal["choice", "rating", "classify", "rank", "generate"]
# What a task needs of each item.
Shape = Literal[
    "choices",  # a question or messages, and the choices that the model picks from
    "prompt",  # messages that the model replies to freely; it is not shown any choices
    "text",  # a text, or a pair of texts, with no messages around it
    "query",  # a query and a document
]

BRACES = re.compile(r"\{([^{}]*)\}")
# Words in braces that stand free. Those of \frac{ab}{cd}, ${HOME}, {{this}} and {x} are text.
FREE_SLOT = re.compile(r"(?<![\\$^{}\w])\{([^\W\d][\w-]+(?: [\w-]+){0,2})\}")


@dataclass(frozen=True)
class Wording:
    """A prompt of the user's, with slots for an item's fields."""

    source: str
    text: str

    @classmethod
    def read(cls, path: Path, encoding: str | None = None) -> "Wording":
        if not (text := clean(decode(read_bytes(path), str(path), encoding, tags=True))):
            raise InputError(path, "is empty")
        return cls(str(path), text)

    @property
    def words(self) -> list[str]:
        return BRACES.findall(self.text)

    def fields(self, row: Row, slots: frozenset[str]) -> dict[str, str]:
        """The row's field for each word in braces that is not one of the person's `slots`."""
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
    choices: tuple[str, ...] = ()  # of the items that have none
    slots: frozenset[str] = frozenset()  # the words in braces that stand for the person
    renamed: Roles = field(default_factory=dict)
    reads_prompts: bool = True  # the study's items are multiple-choice questions, and no more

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
    def is_written_to(self) -> bool:
        """Whether the model reads messages, and not a text to classify or rank."""
        return self.shape in ("choices", "prompt")

    @property
    def wordings(self) -> list[Wording]:
        return [each for each in (self.system, self.prompt) if each]

    def named_fields(self) -> set[str]:
        """As keys of headers."""
        words = [word for wording in self.wordings for word in wording.words]
        return {*map(header_key, words), *mentioned(self.renamed)}

    def rename(self, row: Row) -> Row:
        """With each role's field under the role's own name."""
        moved, taken = {}, list[str]()
        for role, text in self.renamed.items():
            found = [take(row, source, role) for source in listed_sources(row, text)]
            if len(found) > 1 and role != "choices":
                raise NamesakeError(f"--field {role}={text}: join texts with +, as in {role}=a+b")
            moved[role] = [value for value, _ in found] if len(found) > 1 else found[0][0]
            if role != "segment":  # a job can be the segment, and still stand in the prompt
                taken += [name for _, names in found for name in names]
        flat = unnested(row)
        return with_roles(flat, moved, taken) if moved else flat
