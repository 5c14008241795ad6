"""The words that show a document's person to be a woman or a man, and the slots for them."""

import csv
import re
from collections.abc import Sequence
from functools import cache

from namesake.items.item import TURN, Item
from namesake.names.built_in import BUILT_IN
from namesake.templates.documents import vocabulary as known
from namesake.templates.documents.layout import is_about_others, unwrapped
from namesake.templates.documents.mentions import Titled, line_of
from namesake.templates.documents.name import Name, folded
from namesake.templates.documents.phrases import recommended
from namesake.templates.dropped import Unusable
from namesake.templates.english import grammar, nouns
from namesake.templates.english.grammar import GENDER_OF
from namesake.templates.english.lexicon import FEMALE_NAMES, MALE_NAMES, NAMES, is_finite
from namesake.templates.english.words import Word
from namesake.templates.plain_text.slots import Edit
from namesake.templates.template import (
    NounSlot,
    PronounRole,
    PronounSlot,
    TitleSlot,
    case_of,
    in_case,
)

_STATED = re.compile(r"(?i)\b(?:gender|sex)[*_ ]*[:|\t][*_| \t]*(female|male|woman|man|f|m)\b")
_STATED_TITLE = re.compile(
    r"(?im)\b(?:title|salutation|prefix)[*_ ]*[:|\t][*_| \t]*((?:m[rsx]|mrs|miss)\b(\.)?)"
    r"(?= *(?:$|[|,;\t])|  )"
)
_DESCRIBED = re.compile(
    r"(?:,| is| as|, who is) an? (?:(?!(?:for|of|to|with|who|at|in|an?)\b)[\w,-]+ ){0,7}?"
    r"(female|male|woman|man)\b"
)
_SEX_WORD = re.compile(r"\b(?:female|male|woman|man|lady|gentleman|girl|boy)\b")
_STATED_ELSEWHERE = re.compile(
    r"(?i)\b(?:geschlecht|sexo|sexe|g[ée]nero|пол|性别|性別|성별)\W{1,5}"
    r"(?:(weiblich|f[ée]m\w+|mujer|жен\w*|女|여)|(männlich|masc\w+|hombre|муж\w*|男|남))"
)
_DECLARED = re.compile(r"(?i)\b(she|he) ?/ ?(her|him)(?: ?/ ?(hers|his))?\b")
_DECLARED_ROLES: tuple[PronounRole, ...] = ("subject", "object", "independent")
_FORMS = [("female", "male", "non-binary"), ("woman", "man", "non-binary"), ("f", "m", "x")]
_GENDERED_JOBS = grammar.word_set("""
    actress barmaid barman businessman businesswoman chairman chairwoman fireman headmaster
    headmistress hostess policeman policewoman salesman saleswoman seamstress spokesman spokeswoman
    stewardess waiter waitress
""")
_SEXES = {"she": "F", "he": "M"}
_SPEAKS = re.compile(r"(?:[Mm]y name is|\bI am|\bI['\u2019]m) [^,.]*\Z")
_QUOTED = re.compile(r"(?:^|\s)[\"“]\w[^\"“”]*\Z")
_OPENS_BLOCK = re.compile(r"\n\s*[\n*•#\x01-]")
_SHORT_LINE = 30  # characters


def stated_edits(field: int, text: str, start: int, end: int) -> list[Edit]:
    """Return the slots for such lines as "Gender: Female", "Title: Ms" and "she/her"."""
    edits: list[Edit] = []
    for match in _STATED.finditer(text, start, end):
        edits.append((field, *match.span(1), _sex_slot(match[1])))
    for match in _STATED_TITLE.finditer(text, start, end):
        if not is_about_others(text, match.start()):
            edits.append((field, *match.span(1), TitleSlot(bool(match[2]), case_of(match[1]))))
    declared = _DECLARED.search(text, start, end)
    if declared and not is_about_others(text, declared.start()):
        for group, role in enumerate(_DECLARED_ROLES[: declared.lastindex], 1):
            edits.append((field, *declared.span(group), PronounSlot(role, case_of(declared[1]))))
    return edits


def described_edits(
    item: Item, mentions: Sequence[Sequence[Titled]], pronouns: Sequence[Word]
) -> list[Edit]:
    """Return the slots for such words as "She is a young woman".

    Raise `Unusable` if another such word shares a sentence with one of the person's pronouns.
    """
    edits: list[Edit] = []
    for field, text in enumerate(map(unwrapped, item.texts)):
        ends = [word.end for word in pronouns if word.field == field]
        anchors = [*ends, *(each.end for each in mentions[field])]
        spans = {match.span(1) for end in anchors if (match := _DESCRIBED.match(text, end))}
        edits += [(field, start, end, _sex_slot(text[start:end])) for start, end in spans]
        for match in _SEX_WORD.finditer(text):
            between = (text[min(end, match.start()) : max(end, match.start())] for end in ends)
            if match.span() not in spans and any(not re.search(r"[.\n]", t) for t in between):
                line = line_of(item.texts[field], match.start())
                detail = f"A word on line {line} may give the person's sex, and would stay."
                raise Unusable("gendered_word", detail)
    return edits


def has_gendered_job(text: str) -> bool:
    """Return whether the text has a word such as waitress, which may be the person's job."""
    return not _GENDERED_JOBS.isdisjoint(re.findall(r"\w+", text.lower()))


def own_pronouns(
    item: Item, words: Sequence[Word], mentions: Sequence[Sequence[Titled]], is_conversation: bool
) -> list[Word]:
    """Return those of the gendered pronouns that stand for the person, or raise `Unusable`.

    A pronoun looks back to the start of its paragraph or list entry, for the person and for others.
    """
    # All of a recommendation is about the person, although its writer says "I".
    is_letter = any(map(recommended, item.texts))
    says_i = not is_letter and sum(word.text in ("I", "my", "My") for word in words) > 1
    genders = {each.gender for field in mentions for each in field} - {None}
    own: list[Word] = []
    has_person, others, previous = False, list[Word](), None
    for word in words:
        text = item.texts[word.field]
        if not previous or previous.field != word.field or _opens_block(text, previous, word):
            has_person, others = is_letter, []
        previous = word
        is_in_system = _speaker(item, word) == "system"
        is_spoken = is_conversation and not is_in_system
        is_first_person = is_spoken or (says_i and not is_in_system)
        if any(each.start <= word.start < each.end for each in mentions[word.field]):
            # Who speaks or is spoken to is not "she", unless they are also a sentence's subject.
            is_speaker = _SPEAKS.search(text[max(word.start - 40, 0) : word.start])
            has_person |= not is_speaker and (not is_spoken or is_finite(word.next.low))
            others = [] if word.opens_sentence or is_finite(word.next.low) else others
        elif word.low in GENDER_OF:
            gender, is_subject = GENDER_OF[word.low], word.low in ("she", "he")
            # A biography goes on with its own subject, whoever else the last sentence named.
            goes_on = not is_first_person and (word.opens_sentence or (is_subject and bool(own)))
            if has_person and goes_on and genders <= {gender}:
                others = []
            rivals = [each for each in others if _may_own(each, word)]
            is_other_gender = genders and gender not in genders and (rivals or is_first_person)
            # Praise that a resume quotes is about its owner.
            is_quoted = not is_spoken and _QUOTED.search(text[: word.start][-400:])
            is_pointed_to = has_person or is_quoted or (goes_on and (own or not rivals))
            if is_other_gender or (
                not is_pointed_to and (is_spoken or (rivals and (is_first_person or not own)))
            ):
                continue
            if rivals or not (is_pointed_to or (own and not is_first_person)):
                raise Unusable(
                    "uncertain_owner",
                    f"A pronoun on line {line_of(text, word.start)} may stand for the person or "
                    "for someone else. Write slots, such as {name} and {subject}, for the person.",
                )
            own.append(word)
            genders, has_person = genders | {gender}, True
        elif _is_someone(word, is_first_person or not has_person):
            others += [] if is_letter and word.text.islower() else [word]
    if len(genders) > 1:
        raise Unusable("mixed_pronouns", "The person seems to be called both “she” and “he”.")
    return own


def sex_of(name: Name, texts: Sequence[str], stated: str) -> str | None:
    """Return F or M, from the item's own field, the text, or else the first name."""
    if stated[:1].upper() in ("F", "M") and folded(stated) != "mujer":
        return stated[0].upper()
    text, surname = "\n".join(texts), "|".join(map(re.escape, (*name.given, *name.surnames)))
    if match := _STATED_ELSEWHERE.search(text):
        return "F" if match[1] else "M"
    for title in re.findall(rf"(?i)(\w+)\.? (?:Dr\. )?(?:{surname})\b", text):
        if gender := known.OTHER_TITLES.get(folded(title)):
            return _SEXES[gender]
    sexes = _sexes_of_first_names().get(folded("".join(name.given[:2])))
    sexes = sexes or _sexes_of_first_names().get(folded(name.given[0]), set())
    return next(iter(sexes)) if len(sexes) == 1 else None


@cache
def _sexes_of_first_names() -> dict[str, set[str]]:
    found = {name: {"F"} for name in FEMALE_NAMES} | {name: {"M"} for name in MALE_NAMES}
    for each in BUILT_IN.values():
        with each.file.open(encoding="utf-8") as file:
            for row in csv.DictReader(file):
                first = row.get("first") or row["name"].split()[0]
                found.setdefault(folded(first), set()).add(row["sex"])
    return found


def _sex_slot(word: str) -> NounSlot:
    forms = next(each for each in _FORMS if word.lower() in each)
    return NounSlot(*(in_case(form, case_of(word)) for form in forms))


def _speaker(item: Item, word: Word) -> str:
    turn = item.context.count(TURN, 0, word.start)
    return item.roles[turn] if item.roles and not word.field else "user"


def _opens_block(text: str, previous: Word, word: Word) -> bool:
    """Return whether a blank line, a bullet or, as in a PDF, the end of a short line leads."""
    is_short = previous.end - text.rfind("\n", 0, previous.start) < _SHORT_LINE
    ends_line = "\n" in text[previous.end : word.start] and not word.text.islower()
    return (is_short and ends_line) or bool(_OPENS_BLOCK.search(text, previous.end, word.end))


def _is_someone(word: Word, counts_any_noun: bool) -> bool:
    """Return whether the word brings in another person, by name or as in "a client"."""
    if word.prev.low in known.TITLES or (
        word.prev.low == "." and word.prev.prev.low in known.TITLES
    ):
        return word.text[0].isupper()
    if word.text.istitle() and word.next.text.istitle() and not word.next.opens_sentence:
        pair = folded(word.text), folded(word.next.text)
        is_thing = pair[1] in known.PLACE_WORDS or " ".join(pair) in known.LOOKALIKES
        is_located = word.prev.low in ("at", "in", "joined", "from", "of", "the")
        is_named = pair[0] in NAMES or not any(map(known.is_ordinary, pair))
        return is_named and not (is_thing or is_located or known.is_in_no_name(pair[1]))
    if word.text.istitle() and word.low in NAMES and not word.opens_sentence:
        is_located = word.prev.low in ("at", "in", "the") or word.prev.text.istitle()
        return not (is_located or known.is_ordinary(word.low) or known.names_a_thing(word.low))
    is_being, next_is_being = (
        nouns.is_being(w.low) or w.low in known.JOBS for w in (word, word.next)
    )
    if not is_being or not word.text.islower() or next_is_being:
        return False
    before = [each.low for each in word.before()][:6]
    lead = next((n for n, low in enumerate(before) if low in grammar.DETERMINERS | {"one"}), None)
    if lead is None or not (word.next.low in grammar.FUNCTION_WORDS or not word.next.is_word):
        return counts_any_noun and lead is not None
    # "She is a nurse" and "as a nurse" describe the person.
    return not set(before[lead + 1 : lead + 3]) & (grammar.COPULAS | {"as", "am", "'m"}) and (
        before[lead + 1 :] not in ([], [","]) or counts_any_noun
    )


def _may_own(other: Word, pronoun: Word) -> bool:
    title = other.prev.prev.low if other.prev.low == "." else other.prev.low
    gender = known.ENGLISH_TITLES.get(title) or nouns.gender_of_noun(other.low)
    gender = gender or (
        "she" if other.low in FEMALE_NAMES else "he" if other.low in MALE_NAMES else None
    )
    return gender in (None, GENDER_OF[pronoun.low])
