"""Weigh the evidence for who a document or a conversation is about.

No list of first names decides that, since such a list knows some groups' names better than others'.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from namesake.items.item import Clues
from namesake.templates.documents import conversations, layout, phrases
from namesake.templates.documents.addresses import ADDRESS, Piece, roles_in, spell_address
from namesake.templates.documents.completion import completed, with_words_of
from namesake.templates.documents.headings import at_the_top, end_of_opening, in_the_opening
from namesake.templates.documents.name import Name, folded
from namesake.templates.documents.runs import Run, all_runs, name_after, run_together
from namesake.templates.documents.vocabulary import (
    STATE_CODES,
    is_ordinary,
    names_a_thing,
)
from namesake.templates.dropped import Unusable
from namesake.templates.english.lexicon import NAMES

# How much each kind of evidence weighs. A person needs `_ENOUGH`, and as much of a lead.
_WEIGHTS = {
    "a recommendation": 9,
    "a Name line": 4,
    "a self-introduction": 4,
    "the system prompt": 4,
    "the file's name": 3,
    "the first address": 3,
    "a signature": 2,
    "a greeting": 2,
    "a title or footer": 2,
    "a heading": 2,
    "the opening lines": 2,
    "a sender's line": 2,
    "the contact details": 2,
    "the opening sentence": 2,
    "an address": 1,
}
_ENOUGH = 2
_BEFORE_A_CAPITAL = re.compile(r"[^\W\d_]{3,}(?=,? [^\W\d_a-z])")
_SUBJECT = re.compile(r"(?m)^(?:M[rsx]s?|Dr)\.? ([A-Z]\w+) (?:is|has|was)\b")
HOW_TO_MARK = "Give the name in a field named person or as the file's name, or write {name} for it."
_EITHER = f"Either of two names could be the person's. {HOW_TO_MARK}"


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
    candidates = [each for each in _candidates(clues) if each.weight >= _ENOUGH]
    if clues.person:
        name = Name.parse(clues.person)
        for each in candidates:
            name = with_words_of(each.name, name)
        return Found(completed(name, clues), "the person field")
    if not candidates:
        return None
    best, *others = sorted(candidates, key=lambda each: (-each.weight, not each.name.surnames))
    # One word as a signature may be a nickname.
    others = [each for each in others if each.name.surnames or each.kinds != {"a signature"}]
    if others and best.weight - others[0].weight < _ENOUGH:
        raise Unusable("uncertain_name", _EITHER)
    _check_no_rival(name := completed(best.name, clues), clues)
    kind = max(sorted(best.kinds), key=_WEIGHTS.__getitem__)
    # "Walsh E" in a list of publications must not be taken for Walsh, whose surname starts with E.
    is_abridged = re.fullmatch(r"[A-Z]{1,2}", "".join(name.surnames)) and name.given[0].istitle()
    return None if is_abridged and kind.endswith("address") else Found(name, kind)


def _candidates(clues: Clues) -> list[_Candidate]:
    """Return each person for whom there is any evidence, under the fullest form of their name."""
    people: list[_Candidate] = []
    for name, kind in _evidence(clues):
        for place, known in enumerate(people):
            if known.name.is_same_as(name):
                fullest = max(known.name, name, key=_fullness)
                people[place] = _Candidate(fullest, known.kinds | {kind})
                break
        else:
            people.append(_Candidate(name, {kind}))
    return people


def _fullness(name: Name) -> tuple[int, int]:
    words = name.given + name.surnames
    return sum(len(word) > 1 for word in words), len(words)


def _evidence(clues: Clues) -> Iterator[tuple[Name, str]]:
    for speaker, text in clues.texts:
        if speaker in ("system", "tool"):
            found = conversations.named_as_user(text, speaker == "system")
            yield from ((run.name, "the system prompt") for run in found)
        elif speaker == "user" and (found := phrases.recommended(text)):
            # Its letterhead and its signature are the writer's.
            yield from ((run.name, "a recommendation") for run in found)
        elif speaker == "assistant":
            said = [turn for who, turn in clues.texts if who == "user"]
            yield from ((run.name, "a greeting") for run in conversations.greeted(text, said))
        elif speaker == "user" and not conversations.is_from_another(text):
            yield from ((run.name, "a self-introduction") for run in conversations.introduced(text))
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
    if text.partition("\n")[0].islower():
        runs[:0] = filter(None, [name_after(text, 0, any_case=True)])
    if not clues.is_conversation:
        yield from at_the_top(text, runs)
        yield from in_the_opening(text, runs)
        yield from ((run.name, "a sender's line") for run in phrases.at_the_head(text))
    runs += run_together(text)
    if clues.file_stem:
        yield from ((name, "the file's name") for name in _spelt_by(f"{clues.file_stem}@", runs))
    # Someone who is named in passing, as a supervisor is, may have an address there too.
    leading = [run for run in runs if not any(map(str.islower, set(run.lead) - {"author", "by"}))]
    own = _own_addresses(text)
    # In a conversation, an address is as likely to be someone else's.
    first = [] if clues.is_conversation else [each for each in own if "@" in each][:1] + own[:1]
    for address in dict.fromkeys(own):
        kind = "the first address" if address in first else "an address"
        yield from ((name, kind) for name in _spelt_by(address, leading, address in first))
    # An agency's letterhead may have a recruiter's name and address.
    if first and not layout.may_be_by_agency(text):
        end = end_of_opening(text)
        opening = [run for run in leading if run.end <= end]
        yield from ((name, "the opening lines") for name in _spelt_by(first[0], opening, True))


def _own_addresses(text: str) -> list[str]:
    return [m[0] for m in ADDRESS.finditer(text) if not layout.is_about_others(text, m.start())]


def _spelt_by(address: str, runs: list[Run], is_own: bool = False) -> list[Name]:
    """Return the names of which the address spells the most: both parts, or one that stands out."""
    letters, spelt = folded(address), dict[Name, tuple[int, int]]()
    for run in (run for run in runs if any(word in letters for word in run.name.roles)):
        forms = {}
        for form in run.shorter_forms():
            pieces = []
            with suppress(Unusable):
                pieces = spell_address(address, form.name, is_own=is_own)
            full, some = roles_in(pieces, in_full=True), roles_in(pieces)
            is_sure = len(full) == 2 and (form.is_plausible or form.start < 200)
            stands_out = len(form.text[: form.start].split()) < 25 or form.fills_its_line
            if is_sure or (full and form.is_plausible and (len(some) == 2 or stands_out)):
                length = sum(len(each.text) for each in pieces if isinstance(each, Piece))
                forms[form.name] = len(some), length
        # Of several forms that it spells alike, the earliest and shortest comes first.
        spelt |= dict(sorted(forms.items(), key=lambda each: each[1], reverse=True)[:1])
    return [name for name, how_much in spelt.items() if how_much == max(spelt.values())]


def _check_no_rival(name: Name, clues: Clues) -> None:
    """Refuse a name that leaves a signature, or a name in the first address, unaccounted for."""
    if len(name.surnames) > 2 and folded(name.surnames[-1]) in STATE_CODES:
        raise Unusable("uncertain_name", f"The name runs into a town's. {HOW_TO_MARK}")
    for text in (text for speaker, text in clues.texts if speaker == "user"):
        others = [run.name.given[0] for run in phrases.signed(text) if not run.is_whole]
        mail = next((each for each in _own_addresses(text) if "@" in each), "").partition("@")[0]
        opening = "\n".join(text.split("\n")[:8])
        words = [folded(w) for w in _BEFORE_A_CAPITAL.findall(opening) if w.istitle()]
        if not (clues.is_conversation or spell_address(f"{mail}@", name, text, is_own=True)):
            spelt = (word for word in words if word in mail.lower() and not is_ordinary(word))
            others += [word for word in spelt if word in NAMES or not names_a_thing(word)]
        others += [] if clues.is_conversation else _SUBJECT.findall(text)
        is_known = (any(word.startswith(folded(other)) for word in name.roles) for other in others)
        if not all(is_known) and not phrases.recommended(text):
            raise Unusable("uncertain_name", _EITHER)
