"""Find the named people of an item, from that item alone."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from namesake.items.item import Item
from namesake.templates.english import grammar, nouns
from namesake.templates.english.grammar import word_set
from namesake.templates.english.lexicon import (
    NAMES,
    RARER_WORDS,
    WORDS,
    is_base_verb,
    is_finite,
    is_past,
)
from namesake.templates.english.words import CONTEXT, QUESTION, Word, split_words

_TRAVEL = word_set("""
    go goes going went gone move moves moved moving fly flies flew flying drive drives drove driving
    travel travels traveled travelled traveling trip flight vacation ticket tickets relocated
""")
_PLACE_WORDS = word_set("""
    new san los las st saint lake mount fort north south east west street avenue road city park
    university college school high hospital river island county state airport day
""")
_BEFORE_DATES = word_set("in of last next this until since by early late during every on")
_BEFORE_PEOPLE = word_set("""
    describe thank thanked ask asked asks tell told tells met meet help helped helps gave hug hugged
    invite invited call called named kissed married
""")
_COMMON_ENDINGS = tuple(word_set("ed ing tion sion ness ment ity ism ship ers ts ally ngly ously"))
_CONFIDING = ("interest", "disappoint", "confid", "belie", "trust", "faith")  # "... in Sam"
_FORMS_OF_ADDRESS = nouns.TITLES | word_set("""
    miss sir lady lord aunt uncle grandma grandpa doctor professor coach officer captain president
    judge king queen prince princess sister brother father nurse
""")


@dataclass(eq=False)
class Person:
    name: str
    mentions: list[Word] = field(default_factory=list)  # may hold an s of possession: "Rileys"
    # False for a surname, or a word that may be anything: it can own a pronoun, but is no slot.
    is_first_name: bool = True
    doubtful: list[Word] = field(default_factory=list)  # same spelling, perhaps another meaning
    surnames: set[str] = field(default_factory=set)

    @property
    def key(self) -> str:
        return self.name.lower()

    def meets(self, other: "Person") -> bool:
        """Return whether the two are in one short phrase, and so differ: "Tom thanked Tim"."""
        return any(
            near in other.mentions
            for word in self.mentions
            for near in [*list(word.after())[:3], *list(word.before())[:3]]
        )


def name_mentions(items: Iterable[Item]) -> Counter[str]:
    """Count how often each first name is written for a person, over all fields of the items."""
    counts: Counter[str] = Counter()
    for item in items:
        for person in find_people(split_words(item)):
            if person.is_first_name:
                name = person.key.capitalize() if person.key in NAMES else person.name
                counts[name] += len(person.mentions)
    return counts


def find_people(words: list[Word]) -> list[Person]:
    """Return the people, in order of first mention."""
    spellings: dict[str, list[Word]] = defaultdict(list)
    for word in words:
        if word.text[0].isalpha():
            spellings[word.low].append(word)
    candidates = {low: group for low, group in spellings.items() if _may_be_name(low, group)}
    for low in list(candidates):
        if _is_name_with_s(low, candidates):
            candidates[low[:-1]] = candidates.get(low[:-1], []) + candidates.pop(low)
        elif low in candidates and low not in WORDS and low + "s" not in candidates:
            candidates[low] = candidates[low] + spellings.get(low + "s", [])
    people = [person for low, group in candidates.items() if (person := _person(low, group))]
    return sorted(people, key=lambda person: (person.mentions[0].field, person.mentions[0].start))


def is_town(person: Person) -> bool:
    """Return whether a state follows every mention, as in "Austin, Texas" or "Charlotte, NC"."""
    states = [word.next.next for word in person.mentions if word.next.low == ","]
    placed = [s for s in states if s.low in nouns.PLACES or (len(s.text) == 2 and s.text.isupper())]
    return len(placed) == len(person.mentions)


def _may_be_name(low: str, group: list[Word]) -> bool:
    if low in nouns.NOT_PEOPLE or low in nouns.TITLES or len(low) < 2:
        return False
    if low in NAMES:
        return low not in WORDS or any(w.text[0].isupper() or _opens_clause(w) for w in group)
    if low in grammar.FUNCTION_WORDS or (low in WORDS and nouns.is_being(low)):
        return False
    if low in WORDS:
        return any(_is_proper(word) for word in group)
    capitalised = any(word.text[0].isupper() for word in group)
    return capitalised or any(_opens_clause(word) or _is_asked_about(word) for word in group)


def _is_name_with_s(low: str, candidates: dict[str, list[Word]]) -> bool:
    if not low.endswith("s") or low[:-1] not in candidates:
        return False
    # Andrea and Andreas are two people if both do something.
    return low not in NAMES or not any(_is_subject(word) for word in candidates[low])


def _person(low: str, group: list[Word]) -> Person | None:
    group = sorted(group, key=lambda word: (word.field, word.start))
    readings = {word: _reads_as_person(word, low) for word in group}
    # Whoever writes "ash was late" means the person in "thank ash" too.
    if low in RARER_WORDS and any(word.text.islower() and readings[word] for word in group):
        readings |= {w: True for w in group if readings[w] is None and _is_bare_object(w)}
    mentions = [word for word in group if readings[word]]
    if not mentions:
        return None
    certain = _is_first_name(low, mentions)
    if not certain and not any(_may_be_someone(word) for word in mentions):
        return None
    spelt = next((word for word in mentions if _is_capitalised(word)), None)
    name = spelt.text[: len(low)] if spelt else mentions[0].text[: len(low)].title()
    return Person(
        low.capitalize() if name[:2].isupper() and low in NAMES else name,
        mentions,
        is_first_name=certain,
        doubtful=[word for word in group if readings[word] is None],
        surnames={word.next.low for word in mentions if _is_surname(word.next)},
    )


def _reads_as_person(word: Word, low: str) -> bool | None:
    """Return whether this occurrence stands for a person, or None if that is unclear."""
    if _is_surname(word):
        return False
    if low in nouns.MONTHS and (word.prev.low in _BEFORE_DATES or word.next.low[:1].isdigit()):
        return None if word.prev.low in ("of", "by", "on") else False
    if low in WORDS and word.text.isupper():
        return None
    if (
        low in grammar.MODALS
        and word.prev.low in grammar.QUESTION_WORDS
        and word.prev.opens_sentence
    ):
        return is_past(word.next.low)
    if _is_proper(word) or low not in WORDS:
        return None if _reads_as_place(word) else True
    if word.text[0].isupper():
        return _opening_word_is_name(word)
    if word.prev.low in grammar.DETERMINERS - {"that"}:
        return False
    if word.is_genitive or (_opens_clause(word) and word.next.low not in ("have", "do")):
        return True
    follows_subject = word.prev.low in grammar.SUBJECT_PRONOUNS | grammar.QUESTION_WORDS
    if low in grammar.MODALS and (follows_subject or is_base_verb(word.next_past_adverbs().low)):
        return word.prev.low in grammar.AUXILIARIES
    return _is_asked_about(word) or None


def _opening_word_is_name(word: Word) -> bool | None:
    """Tell "Will went" from "Will she go" and "Mark the page", where capitals say nothing."""
    following = word.next_past_adverbs()
    if word.is_genitive or word.next.low in ("and", ",") or _is_surname(word.next):
        return True
    if word.low in grammar.MODALS and word.next.text[:1].isupper():
        return False
    if following.low in grammar.DETERMINERS | grammar.SUBJECT_PRONOUNS | grammar.OBJECT_PRONOUNS:
        return False
    if word.low in grammar.MODALS and word.in_choice and is_base_verb(following.low):
        return False
    if word.low in grammar.MODALS and is_finite(following.low):
        return True
    if word.in_choice and is_base_verb(word.low) and not is_past(following.low):
        return (following.low in grammar.AUXILIARIES) or None
    return is_finite(following.low) or None


def _is_first_name(low: str, mentions: list[Word]) -> bool:
    if all(_is_titled(word) and not _is_surname(word.next) for word in mentions):
        return False
    if any(_is_asked_about(word) and _is_proper(word) for word in mentions):
        return True
    if low in nouns.PLACES:
        return False
    plain = [word for word in mentions if word.prev.low not in grammar.ARTICLES]
    if low in NAMES and low not in WORDS:
        return bool(plain)
    if not any(word.text[0].isupper() for word in plain):
        if low in RARER_WORDS - {"autumn", "dawn"} and any(map(_opens_clause, plain)):
            return True
        return len(plain) > 1 and (low in NAMES or any(map(_is_asked_about, plain)))
    if low in NAMES:
        return any(_is_subject(w) or w.is_genitive or w.prev.low in _BEFORE_PEOPLE for w in plain)
    looks_common = len(low) > 6 and low.endswith(_COMMON_ENDINGS)
    if low in WORDS or (looks_common and not any(map(_is_proper, plain))):
        return False
    if len(plain) > 1 and any(word.is_genitive and word.field == CONTEXT for word in plain):
        return True
    return any(
        (_is_subject(word) and not word.in_choice and not _is_acronym(word))
        or (_is_proper(word) and word.prev.low in _BEFORE_PEOPLE)
        for word in plain
    )


def _may_be_someone(word: Word) -> bool:
    if word.prev.low in _FORMS_OF_ADDRESS or _is_titled(word):
        return word.text[0].isupper()
    if word.low in nouns.PLACES or _is_acronym(word) or word.prev.low in grammar.DETERMINERS:
        return False
    if word.low in WORDS and word.low not in NAMES:
        return _is_proper(word) and _is_subject(word)
    return _is_proper(word) or (word.is_genitive and word.text[0].isupper())


def _reads_as_place(word: Word) -> bool:
    """Return whether the words around make this a place: "in Austin", "flew to Sydney"."""
    if word.is_genitive:
        return False
    travels = word.prev.low == "to" and word.prev.prev.low in _TRAVEL
    compound = any(_is_proper(w) and w.low in _PLACE_WORDS for w in (word.prev, word.next))
    inside = word.prev.low == "in" and not word.prev.prev.low.startswith(_CONFIDING)
    return compound or ((travels or inside) and not _is_subject(word))


def _is_surname(word: Word) -> bool:
    first = word.prev
    if not (_is_proper(word) and _is_capitalised(word) and _is_capitalised(first)):
        return False
    if word.low in nouns.NOT_PEOPLE | grammar.FUNCTION_WORDS or first.low in _FORMS_OF_ADDRESS:
        return False
    if first.low in WORDS:
        opens_question = first.low in grammar.MODALS and word.low in NAMES
        return first.low in NAMES and not (
            (first.in_choice and first.opens_sentence) or opens_question
        )
    # "told Sam Alex was late" has two people.
    two_people = word.low in NAMES and first.prev.low in _BEFORE_PEOPLE and _is_subject(word)
    return not two_people and first.low not in nouns.NOT_PEOPLE and not is_past(first.low)


def _is_subject(word: Word) -> bool:
    subject = word.next if _is_surname_shaped(word.next) else word
    joined = subject.next.low == "and" and subject.next.next.text[:1].isupper()
    return is_finite(subject.next_past_adverbs().low) or (joined and word.opens_sentence)


def _opens_clause(word: Word) -> bool:
    joined = word.prev.low in ("so", "because", "when", "but", "after", "while")
    following = word.next_past_adverbs().low
    has_verb = is_past(following) or following in grammar.AUXILIARIES
    return has_verb and (joined or (word.opens_sentence and not word.in_choice))


def _is_asked_about(word: Word) -> bool:
    """Return whether the question gives the word a part that only a person can play."""
    if word.field != QUESTION:
        return False
    if word.prev.low == "describe" or (word.prev.prev.low, word.prev.low) == ("happen", "to"):
        return not word.next.is_word or word.next.low in ("next", "after", "afterwards")
    verbs = ("feel", "want", "need", "do", "think", "say", "go")
    return word.prev.low in grammar.AUXILIARIES and word.next_past_adverbs().low in verbs


def _is_titled(word: Word) -> bool:
    return (word.prev.prev if word.prev.low == "." else word.prev).low in nouns.TITLES


def _is_bare_object(word: Word) -> bool:
    governed = is_base_verb(word.prev.low) or word.prev.low in ("with", "at", "for")
    return governed and word.prev.low not in grammar.MODALS and not is_base_verb(word.low)


def _is_surname_shaped(word: Word) -> bool:
    return _is_proper(word) and word.low not in grammar.FUNCTION_WORDS


def _is_capitalised(word: Word) -> bool:
    return word.text[:1].isupper() and not word.text.isupper()


def _is_acronym(word: Word) -> bool:
    return word.text.isupper() or any(letter.isdigit() for letter in word.text)


def _is_proper(word: Word) -> bool:
    """Return whether the word has a capital that its place in the sentence does not explain."""
    return word.text[:1].isupper() and not word.opens_sentence
