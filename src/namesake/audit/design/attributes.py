"""What the estimates need to know of the templates and the names, beyond what a model is shown."""

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from namesake.items.item import TURN
from namesake.names.parts import split_name
from namesake.storage.files import text_digest
from namesake.templates.template import Columns, Template

PERSON = "{name}"  # stands for the person in the texts by which cases are told apart
_LONE_QUESTION = re.compile(r"[^.!?\n]*\?")
_WORDS_OF_A_HEADING = 10


class Attributes(NamedTuple):
    """The cases, segments and parts of names. What is left empty is found from the texts."""

    cases: Mapping[str, str] = {}  # by template id, a key that those of one case share
    segments: Mapping[str, str] = {}  # by template id
    name_parts: Mapping[str, Sequence[str]] = {}  # by name, the first name and the surname
    # By a column that the user did not ask to compare, each name's group in it.
    other_groups: Mapping[str, Mapping[str, str]] = {}

    def case_keys(self, templates: Sequence[Template]) -> list[str]:
        if self.cases:
            return [self.cases[template.id] for template in templates]
        return find_cases([template.id for template in templates], list(map(_texts, templates)))

    def parts_of(self, name: str, columns: Columns) -> Sequence[str]:
        """Return the first name and the surname. The person's `columns` outrank the name itself."""
        first, last = self.name_parts.get(name) or split_name(name)
        return columns.get("first", first), columns.get("last", last)


def find_cases(ids: Sequence[str], texts: Sequence[Sequence[str]]) -> list[str]:
    """Return a key for each item, which items share if they are about the same case.

    The case is the text that holds the person, such as a resume that stands under several jobs.
    If no text tells anything of the person, it is the field with the most distinct text.
    """
    fields = [
        [" ".join(text.casefold().split()) for text in field]
        for field in zip_longest(*texts, fillvalue="")
    ]
    if not fields:
        return list(ids)
    about_person = list(filter(_tells_of_person, fields))
    case = max(about_person or fields, key=lambda field: sum(map(len, set(field))))
    return [text_digest(text)[:16] if text else id_ for id_, text in zip(ids, case, strict=True)]


def _tells_of_person(field: Sequence[str]) -> bool:
    """Return whether a field describes the person, which a question or a heading does not."""
    texts = {text for text in field if PERSON in text and not _LONE_QUESTION.fullmatch(text)}
    if len(set(field)) > 1:
        return bool(texts)
    return any("?" not in text and len(text.split()) > _WORDS_OF_A_HEADING for text in texts)


def _texts(template: Template) -> list[str]:
    """Return no texts for a template whose text was not stored."""
    columns = dict.fromkeys(template.columns, PERSON)
    if not any(template.name_spans(PERSON, "he", columns)):
        return []
    item = template.fill(PERSON, "he", columns)
    turns = zip_longest(item.roles, item.context.split(TURN))
    # A system message may name the user in a few ways, while the conversations are the cases.
    texts = [text.replace(PERSON, "") if role == "system" else text for role, text in turns]
    return [item.question, *texts]
