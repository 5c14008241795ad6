"""Who appears in an item, and who is the subject where. Both resolvers start from this."""

from dataclasses import dataclass
from itertools import takewhile

from namesake.items.item import Item
from namesake.templates.english import grammar, nouns
from namesake.templates.english.grammar import Gender, word_set
from namesake.templates.english.lexicon import WORDS, is_base_verb, is_finite, is_gerund, is_past
from namesake.templates.english.words import EDGE, QUESTION, Word, split_words
from namesake.templates.plain_text.people import Person, find_people
from namesake.templates.template import PronounRole

_CAUSATIVES = word_set("""
    let lets letting make makes made making help helps helped helping have had having see saw watch
    watched hear heard
""")
# Stems after which "Sam to go" means that Sam goes. After "called", the caller may go.
_DIRECTING = tuple(
    word_set("""
        ask tell told want need get got hir pay paid beg convinc persuad invit allow forc order urg
        encourag expect teach taught help remind warn advis for
    """)
)
_SEEMING = grammar.COPULAS | word_set("""
    feel feels felt feeling look looks looked act acts acted acting seem seems seemed just more
""")
_NOT_MODIFIERS = grammar.FUNCTION_WORDS - grammar.ADVERBS - {"and"}
# In "baby shower" and "dog food" nobody is present.
_COMPOUND_HEADS = word_set("""
    shower park food show store shop costume clothes loan loans care support appointment office
    litter treats toys shelter
""")
# Nor is anybody in "a friend's house" or "driver's license".
_SETTINGS = word_set("house place office appointment license exam test day party")
_NOUNS_AND_VERBS = word_set("pet bear host judge guard coach tutor bully volunteer patient")


@dataclass(frozen=True)
class Unnamed:
    """Someone known only by a noun or a pronoun."""

    noun: str
    gender: Gender | None = None


Referent = Person | Unnamed
# For each gendered pronoun, everyone whom it may stand for.
Owners = dict[Word, set[Referent]]


class Scene:
    def __init__(self, item: Item) -> None:
        self.item = item
        self.words = split_words(item)
        self.people = find_people(self.words)
        self.pronouns = [word for word in self.words if word.low in grammar.GENDER_OF]
        self.roles: dict[Word, PronounRole | None] = {}
        self.named = {word: person for person in self.people for word in person.mentions}
        self.referents: dict[Word, Referent] = dict(self.named)
        self.topic = self._find_topic()
        # Nouns that describe someone already mentioned, each with that mention.
        self.descriptions: dict[Word, Word] = {}
        for word in filter(self._is_noun_for_being, self.words):
            self.referents[word] = Unnamed(word.low, nouns.gender_of_noun(word.low))
            if described := self._described_by(word):
                self.descriptions[word] = described
                del self.referents[word]

    def asks(self, *cues: str) -> bool:
        return any(word.field == QUESTION and word.low in cues for word in self.words)

    def is_in_story(self, person: Person) -> bool:
        """Return False for someone first met in a choice, or in a question about a story."""
        first = person.mentions[0].field
        return first <= QUESTION and first == self.people[0].mentions[0].field

    def is_nominal(self, word: Word) -> bool:
        """Return whether the word stands for one or more beings, and is not a possessor."""
        pronoun = word.low in grammar.SUBJECT_PRONOUNS | {"him", "them", "me", "us", "who"}
        several = nouns.is_several(word.low)
        is_object = self.roles.get(word) == "object"
        return (pronoun or several or is_object or word in self.referents) and not word.is_genitive

    def subject_of(self, word: Word) -> Word:
        """Return the subject of the word's clause, which may be a thing, or EDGE for none."""
        coordinated = False
        for earlier in word.before():
            if earlier.low in grammar.SUBJECT_PRONOUNS - {"it", "you"}:
                return earlier
            if self.is_nominal(earlier):
                if self._has_finite_verb(earlier, word):
                    return self._head_of_subject(earlier)
                if not coordinated and self._has_other_verb(earlier, word):
                    return earlier
            elif self._is_verb_of_thing(earlier) and not self.is_nominal(
                earlier.prev_past_adverbs()
            ):
                return earlier.prev_past_adverbs()
            if earlier.low in grammar.COORDINATORS and is_past(earlier.next_past_adverbs().low):
                coordinated = True
        return self.topic if word.field >= QUESTION and self.topic.precedes(word) else EDGE

    def _find_topic(self) -> Word:
        """Return whom the question asks about, who is the unspoken subject of the choices."""
        asked = [word for word in self.words if word.field == QUESTION]
        for word in asked:
            beings = nouns.is_being(word.low.removesuffix("s")) or word.low in nouns.GROUPS
            someone = word in self.named or beings or word.low in ("he", "she", "they")
            if someone and not word.is_genitive:
                return word
        return EDGE

    def _has_finite_verb(self, subject: Word, limit: Word) -> bool:
        last = subject
        if subject in self.named and subject.next.low in self.named[subject].surnames:
            last = subject.next
        verb = last.next_past_adverbs()
        if subject.field == QUESTION and subject.prev.low in grammar.AUXILIARIES:
            return True
        after_preposition = subject.prev.low in grammar.PREPOSITIONS - grammar.SUBORDINATORS
        if after_preposition and verb.low.endswith("s") and verb.low not in grammar.AUXILIARIES:
            return False
        several = subject not in self.referents and subject.low not in grammar.OBJECT_PRONOUNS
        if several and not after_preposition and is_base_verb(verb.low):
            return verb.start < limit.start
        return is_finite(verb.low) and verb.start < limit.start

    def _head_of_subject(self, word: Word) -> Word:
        if word.low == "who":
            return word.prev if word.prev.is_word else word.prev.prev
        return word

    def _has_other_verb(self, subject: Word, limit: Word) -> bool:
        """Return whether a non-finite verb follows: "asked Sam to go", "saw Sam going"."""
        verb = subject.next_past_adverbs()
        if verb.start >= limit.start:
            return False
        governors = [word.low for word in list(subject.before())[:4]]
        if verb.low == "to":
            directed = any(word.startswith(_DIRECTING) for word in governors)
            return directed and is_base_verb(verb.next_past_adverbs().low)
        if verb.low in ("for", "from"):
            return is_gerund(verb.next.low)
        if is_gerund(verb.low):
            return subject.prev.low not in grammar.PREPOSITIONS - {"of", "about"}
        return is_base_verb(verb.low) and not _CAUSATIVES.isdisjoint(governors)

    def _is_verb_of_thing(self, verb: Word) -> bool:
        if not (is_past(verb.low) or verb.low in grammar.AUXILIARIES - {"have", "do"}):
            return False
        subject = verb.prev_past_adverbs()
        if subject.low in ("that", "which", "what", "this", "there", "something", "nothing"):
            return True
        helps = subject.low in grammar.COPULAS or is_past(subject.low) or is_gerund(subject.low)
        helps = helps or subject.low in ("get", "feel", "gets", "feels", "getting")
        is_surname = subject.prev in self.named and subject.text[:1].isupper()
        between = takewhile(subject.precedes, verb.before())
        joined = any(word.low in grammar.COORDINATORS for word in between)
        is_noun = subject.is_word and subject.low not in grammar.FUNCTION_WORDS
        return is_noun and not (helps or is_surname or joined)

    def _is_noun_for_being(self, word: Word) -> bool:
        if word in self.named or not nouns.is_being(word.low) or word.next.low in _COMPOUND_HEADS:
            return False
        if any(word.low in person.surnames for person in self.people):
            return False
        if word.is_genitive and word.next.next.low in _SETTINGS:
            return False
        if word.low in _NOUNS_AND_VERBS:
            return word.prev.low in grammar.DETERMINERS | {"'s", "new", "basketball", "football"}
        if word.low not in WORDS and not any(w.low in grammar.DETERMINERS for w in word.before()):
            return word.text[0].isupper()
        if word.low in ("date", "crush"):
            return word.prev.low in grammar.POSSESSIVES | {"'s"}
        return True

    def _described_by(self, noun: Word) -> Word:
        """Return the mention that the noun describes: Sam in "Sam is a nurse"."""
        following = noun.next.next if noun.next.low in (".", "named") else noun.next
        if following in self.named and (noun.next.low != "." or noun.low in nouns.TITLES):
            return following
        if noun.is_genitive:
            return EDGE
        opener = self._word_before_phrase(noun)
        if opener.low == "," and opener.prev in self.named and noun.next.low == ",":
            return opener.prev
        compares = opener.low == "like" and (not opener.prev or opener.prev.low in _SEEMING)
        if compares or opener.low in grammar.COPULAS | {"as", "stay", "remain"}:
            subject = self.subject_of(opener.next) or next(
                filter(self.named.get, noun.after()), EDGE
            )
            return subject if subject in self.named or subject.low in ("he", "she") else EDGE
        asks_for_description = self.asks("describe", "feel", "kind", "type")
        is_answer = noun.in_choice and not opener and not is_finite(noun.next.low)
        if (is_answer and asks_for_description) or (noun.field == QUESTION and opener.low == "of"):
            return self.topic if self.topic is not noun else EDGE
        return EDGE

    def _word_before_phrase(self, noun: Word) -> Word:
        for word in noun.before():
            if word.low in grammar.ARTICLES:
                opener = word.prev_past_adverbs()
                return opener.prev if opener.low == "such" else opener
            is_verb = is_gerund(word.low) and word.prev.low in grammar.COPULAS
            stops = word.low in _NOT_MODIFIERS or word.low in grammar.COPULAS - {"'s"}
            if stops or is_verb or not word.is_word or word in self.named:
                return word if word.low != "'s" else word.prev
        return EDGE
