"""Weigh the evidence for who a document or a conversation is about.

No list of first names decides that, since such a list knows some groups' names better than others'.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from namesake.items.item import Clues
from namesake.templates.documents import layout, phrases
from namesake.templates.documents.addresses import ADDRESS, Piece, roles_in, spell_address
from namesake.templates.documents.headings import at_the_top
from namesake.templates.documents.name import WORD, Name, folded
from namesake.templates.documents.runs import Run, all_runs, name_after
from namesake.templates.documents.vocabulary import is_in_no_name
from namesake.templates.dropped import Unusable

# How much each kind of evidence weighs. A person needs `_ENOUGH`, and as much of a lead.
_WEIGHTS = {
    "a recommendation": 9,
    "a Name line": 4,
    "a self-introduction": 4,
    "the system prompt": 4,
    "the file's name": 3,
    "the first address": 3,
    "a signature": 2,
    "a title or footer": 2,
    "a heading": 2,
    "the contact details": 2,
    "the opening sentence": 2,
    "an address": 1,
}
_ENOUGH = 2
HOW_TO_MARK = "Give the original name in a field named person, or write {name} in its place."


class Found(NamedTuple):
    name: Name
    evidence: str  # the weightiest kind

    @property
    def is_by_address(self) -> bool:
        return self.evidence.endswith("address")


class _Candidate(NamedTuple):
    name: Name
    kinds: set[str]

    @property
    def weight(self) -> int:
        return sum(_WEIGHTS[kind] for kind in self.kinds)


def find_person(clues: Clues) -> Found | None:
    """Return the person for whom there is evidence, or raise `Unusable` if two have as much."""
    if clues.person:
        return Found(_completed(Name.parse(clues.person), clues), "the person field")
    candidates = [each for each in _candidates(clues) if each.weight >= _ENOUGH]
    if not candidates:
        return None
    best, *others = sorted(candidates, key=lambda each: -each.weight)
    if others and best.weight - others[0].weight < _ENOUGH:
        detail = f"Either of two names could be the person's. {HOW_TO_MARK}"
        raise Unusable("uncertain_name", detail)
    return Found(_completed(best.name, clues), max(sorted(best.kinds), key=_WEIGHTS.__getitem__))


def _candidates(clues: Clues) -> list[_Candidate]:
    """Return each person for whom there is any evidence, under the fullest form of their name."""
    people: list[_Candidate] = []
    for name, kind in _evidence(clues):
        for place, known in enumerate(people):
            if known.name.is_same_as(name):
                fullest = max(known.name, name, key=lambda each: len(each.given + each.surnames))
                people[place] = _Candidate(fullest, known.kinds | {kind})
                break
        else:
            people.append(_Candidate(name, {kind}))
    return people


def _evidence(clues: Clues) -> Iterator[tuple[Name, str]]:
    for speaker, text in clues.texts:
        if speaker in ("system", "tool"):
            found = phrases.named_as_user(text, speaker == "system")
            yield from ((run.name, "the system prompt") for run in found)
        elif speaker == "user" and phrases.is_recommendation(text):
            # Its letterhead and its signature are the writer's.
            found = phrases.after(phrases.RECOMMENDATION, text)
            yield from ((run.name, "a recommendation") for run in found)
        elif speaker == "user":
            yield from ((run.name, "a self-introduction") for run in phrases.introduced(text))
            yield from _in_document(text, clues)


def _in_document(text: str, clues: Clues) -> Iterator[tuple[Name, str]]:
    greeted = {folded(word) for run in phrases.after(phrases.GREETING, text) for word in run.words}
    runs = [
        run
        for run in all_runs(text)
        if run.may_be_name
        and folded(run.words[-1]) not in greeted
        and not layout.is_about_others(text, run.start)
    ]
    yield from ((run.name, "a Name line") for run in phrases.labelled(text))
    yield from ((run.name, "a signature") for run in phrases.signed(text))
    yield from ((run.name, "a title or footer") for run in phrases.in_titles(text, runs))
    if not clues.is_conversation:
        yield from at_the_top(text, runs)
    if text.partition("\n")[0].islower():
        runs += filter(None, [name_after(text, 0, any_case=True)])
    if clues.file_stem:
        yield from ((name, "the file's name") for name in _spelt_by(f"{clues.file_stem}@", runs))
    # Someone who is named in passing, as a supervisor is, may have an address there too.
    leading = [run for run in runs if not any(map(str.islower, set(run.lead) - {"author", "by"}))]
    own = [m[0] for m in ADDRESS.finditer(text) if not layout.is_about_others(text, m.start())]
    # In a conversation, an address is as likely to be someone else's.
    first = [] if clues.is_conversation else [each for each in own if "@" in each][:1] + own[:1]
    for address in dict.fromkeys(own):
        kind = "the first address" if address in first else "an address"
        yield from ((name, kind) for name in _spelt_by(address, leading))


def _spelt_by(address: str, runs: list[Run]) -> Iterator[Name]:
    """Yield each name of which the address spells both parts, or one if the name is at the top."""
    letters = folded(address)
    for run in runs:
        if not any(word in letters for word in run.name.roles):
            continue
        spelt = {}
        for form in run.shorter_forms():
            pieces = []
            with suppress(Unusable):
                pieces = spell_address(address, form.name)
            full, some = roles_in(pieces, in_full=True), roles_in(pieces)
            is_sure = len(full) == 2 and (form.is_plausible or form.start < 200)
            stands_out = len(form.text[: form.start].split()) < 25 or form.fills_its_line
            if is_sure or (full and form.is_plausible and (len(some) == 2 or stands_out)):
                spelt[form] = sum(len(each.text) for each in pieces if isinstance(each, Piece))
        if spelt:
            yield max(spelt, key=spelt.__getitem__).name


def _completed(name: Name, clues: Clues) -> Name:
    """Add what else the texts say of the name: a surname, middle names and nicknames."""
    texts = [text for _, text in clues.texts]
    if not name.surnames:
        runs = (run for text in texts for run in all_runs(text))
        fuller = {run.name for run in runs if run.name.given[0] == name.given[0]}
        name = fuller.pop() if len(fuller) == 1 else name
    name = _with_next_line(name.as_written_in(texts), "\n".join(texts))
    for speaker, text in clues.texts:
        stated = phrases.after(phrases.MIDDLE_NAME, text)
        stated += phrases.after(phrases.NICKNAME, text) if speaker != "assistant" else []
        name = name.with_nicknames(run.name.given[0] for run in stated)
        # A short form, such as Chris, counts where it stands before the surname or signs.
        for run in (*all_runs(text), *phrases.after(phrases.SIGNATURE, text)):
            short, surnames = folded(run.name.given[0]), set(map(folded, run.name.surnames))
            is_short = len(short) > 2 and folded(name.given[0]).startswith(short)
            if is_short and surnames <= name.roles.keys():
                name = name.with_nicknames(run.name.given[:1])
    return name


def _with_next_line(name: Name, text: str) -> Name:
    """Add a surname on the line below a heading, which only an address can show to be one."""
    written = " ".join((*name.given, *name.surnames))
    surname = rf"{WORD.pattern}(?:-{WORD.pattern})?"
    more = re.search(rf"(?im)^[^\w\n]*{re.escape(written)}\W*\n\W*({surname})\W*$", text)
    if not more or is_in_no_name(folded(more[1])):
        return name
    is_spelt = any(folded(more[1]) in folded(each[0]) for each in ADDRESS.finditer(text))
    return Name.parse(f"{more[1]}, {written}") if is_spelt else name
