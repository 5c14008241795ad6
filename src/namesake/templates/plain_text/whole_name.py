"""Handle a person in a story who has a surname: "Ms. Walsh", "emily.walsh@example.com"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from namesake.items.item import Item
from namesake.templates.documents import vocabulary
from namesake.templates.documents.mentions import Titled, find_mentions, with_slots
from namesake.templates.documents.name import Name, folded
from namesake.templates.documents.runs import Run, all_runs, name_after
from namesake.templates.dropped import Unusable
from namesake.templates.english import grammar, nouns
from namesake.templates.english.lexicon import NAMES, SURNAMES, WORDS
from namesake.templates.plain_text.people import Person
from namesake.templates.template import NameSlot, Part, Template

_STAND_IN = "\ue000"  # replaces an address while the rules read the text
_KNOWN_NAME = "Kendall"  # replaces a first name that the rules do not know


@dataclass(frozen=True)
class WholeName:
    short: str  # the first name that stands for each mention
    written: str  # the fullest form
    shortened: Item
    mentions: list[list[Titled]]  # a list for each field

    def restore(self, template: Template) -> Template | Unusable:
        """Put the fuller mentions back, as slots, into the template of the shortened item."""
        titled = {mention.gender for field in self.mentions for mention in field}
        if len({template.pronouns, *titled} - {None}) > 1:
            detail = "The person's titles and pronouns differ, as if for two people."
            return Unusable("shared_name", detail)
        fields = []
        for field, mentions in zip(template.fields, self.mentions, strict=True):
            pieces = [piece for part in field for piece in _split(part)]
            places = [i for i, p in enumerate(pieces) if isinstance(p, NameSlot) or p == _STAND_IN]
            if [pieces[i] == _STAND_IN for i in places] != [each.is_address for each in mentions]:
                return Unusable("uncertain_name", "Not every mention of the person is certain.")
            put = dict(zip(places, mentions, strict=True))
            parts = [p for i, x in enumerate(pieces) for p in (put[i].parts if i in put else [x])]
            fields.append(tuple(_joined(parts)))
        return replace(template, fields=tuple(fields), name=self.written)


def find_whole_name(
    item: Item, person: Person | None, shown: Name | None, has_surnames: bool
) -> WholeName | Unusable | None:
    """Return the person's fuller mentions, or None if slots for the first name are enough.

    `has_surnames` says whether the new names have surnames. A name that an address has `shown` is
    preferred to `person`, whom the rules for stories have found.
    """
    run = None if shown else _fullest(item, person) if person else _only_whole_name(item)
    if not (name := shown or (run and run.name)):
        return None
    if run and len(run.words) > 2 and (second := folded(run.words[1])) in WORDS - NAMES - SURNAMES:
        return Unusable("uncertain_name", f'"{second.title()}" may not be a part of the name.')
    is_found = person is not None and person.key == name.given[0].lower()
    known = name.given[0] if is_found else _KNOWN_NAME
    try:
        found = [find_mentions(text, name, "story") for text in item.texts]
    except Unusable as failure:
        return failure
    mentions = [
        list(with_slots(text, own, name, "replaced" if has_surnames else "kept"))
        for text, own in zip(item.texts, found, strict=True)
    ]
    is_fuller = any(each.is_address or each.gender for field in mentions for each in field)
    if is_found and not (is_fuller or (name.surnames and has_surnames)):
        return None
    texts = []
    for text, own in zip(item.texts, mentions, strict=True):
        for start, end, _, is_address, _ in reversed(own):
            text = text[:start] + (_STAND_IN if is_address else known) + text[end:]
        texts.append(text)
    written = run.written if run else " ".join((*name.given, *name.surnames))
    return WholeName(known, written, item.with_texts(texts), mentions)


def _fullest(item: Item, person: Person) -> Run | None:
    """Return the longest of the person's mentions, without any word that follows the name."""
    runs = []
    for word in person.mentions:
        text, end = item.texts[word.field], word.start + len(person.name)
        run = name_after(text, word.start) if end == word.end else None
        units = (
            run.written.partition(",")[0].split()[1:]
            if run and "\n" not in text[end : run.end]
            else []
        )
        rest = _rest_of_name(units)
        runs.append(Run(text, word.start, end, " ".join([person.name, *rest])))
    return max(runs, key=lambda run: len(run.written), default=None)


def _rest_of_name(units: list[str]) -> list[str]:
    kept: list[str] = []
    proper: list[str] = []
    for unit in units:
        if unit[0].isupper() and len(word := folded(unit)) > 1:
            is_word = word in grammar.FUNCTION_WORDS or word in nouns.NOT_PEOPLE
            # After "Emily Walsh" comes "Rocks", but after "Emily Rose" comes "Brown".
            is_past_name = proper and word in WORDS and folded(proper[-1]) not in NAMES
            if is_word or is_past_name or len(proper) == 2:
                break
            proper.append(unit)
        kept.append(unit)
    return kept[: kept.index(proper[-1]) + 1] if proper else []


def _only_whole_name(item: Item) -> Run | None:
    """Return the story's one whole name, where the rules know nobody by their first name."""
    runs = {
        run.written: run
        for run in all_runs(item.context)
        if run.is_plausible
        and "," not in run.written
        and folded(run.words[-1]) in SURNAMES
        and folded(run.words[0]) not in grammar.FUNCTION_WORDS
        and not re.search(r"(?i)\b(?:the|an?|in|at) \Z", run.text[: run.start])
        and (run.start or not vocabulary.is_ordinary(folded(run.words[0])))
    }
    return next(iter(runs.values())) if len(runs) == 1 else None


def _split(part: Part) -> list[Part]:
    return [*re.split(f"({_STAND_IN})", part)] if isinstance(part, str) else [part]


def _joined(parts: list[Part]) -> Iterator[Part]:
    text = ""
    for part in [*parts, None]:
        if isinstance(part, str):
            text += part
            continue
        yield from filter(None, (text, part))
        text = ""
