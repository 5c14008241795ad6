"""Find the verbs that change when a "she" or "he" becomes "they"."""

from collections.abc import Container

from namesake.templates.dropped import Unusable
from namesake.templates.english import grammar
from namesake.templates.english.lexicon import is_adverb, is_finite, is_gerund, is_past, plural_verb
from namesake.templates.english.words import EDGE, Word, quote
from namesake.templates.template import VerbSlot, case_of, in_case

_JOINERS = grammar.COORDINATORS | {",", "&"}
_OBJECT_OPENERS = (
    grammar.ARTICLES | grammar.POSSESSIVES | grammar.OBJECT_PRONOUNS | {"herself", "himself"}
)
_CAN_BE_SUBJECTS = grammar.INDEFINITES | {"it", "this", "that", "there", "one"}
_CAUSE_INVERSION = grammar.QUESTION_WORDS | {"so", "neither", "nor", "only", "never"}


def verb_slots(subjects: list[Word], marked: Container[Word] = ()) -> dict[Word, VerbSlot]:
    """Return slots for the verbs of these subject pronouns, except those already `marked`."""
    plurals: dict[Word, str] = {}
    for subject in subjects:
        if auxiliary := _inverted_auxiliary(subject):
            verb, plural = auxiliary, grammar.PLURAL_AUXILIARIES.get(auxiliary.low)
            if auxiliary.low == "'s" and auxiliary not in marked:
                raise _unsure(auxiliary)
        else:
            verb = _first_verb(subject)
            plural = None if verb in marked else _plural_of_first(subject, verb)
        if plural and verb not in marked:
            plurals[verb] = plural
        if not auxiliary and verb.low != "and":
            plurals |= _coordinated(subject, verb, marked)
    return {word: _slot(word, plural) for word, plural in plurals.items()}


def _slot(word: Word, plural: str) -> VerbSlot:
    if plural.startswith("'"):
        return VerbSlot(word.text, word.text[0] + in_case(plural[1:], case_of(word.text[1:])))
    return VerbSlot(word.text, in_case(plural, case_of(word.text)))


def _inverted_auxiliary(subject: Word) -> Word:
    """Return the "does" of "What does she want?", but not the "is" of "The snag is she left"."""
    auxiliary = subject.prev.prev if subject.prev.low in ("n't", "nt") else subject.prev
    if subject.opens_sentence or auxiliary.low not in grammar.AUXILIARIES | {"'s"}:
        return EDGE
    following = subject.next_past_adverbs().low
    has_auxiliary = following in grammar.MODALS | {"is", "was", "has", "does", "did", "'s"}
    if has_auxiliary or plural_verb(following):
        return EDGE
    asks = any(word.low == "?" for word in subject.after())
    if asks or auxiliary.prev.low in _CAUSE_INVERSION or auxiliary.opens_sentence:
        return auxiliary
    if is_past(following):
        return EDGE
    raise _unsure(subject)


def _first_verb(subject: Word) -> Word:
    for word in subject.after():
        emphatic = word.low in ("herself", "himself", "no", "longer")
        if not (is_adverb(word.low) or emphatic):
            return word
    return EDGE


def _plural_of_first(subject: Word, verb: Word) -> str | None:
    if verb.low == "'s":
        return _expand_s(verb)
    if plural := plural_verb(verb.low):
        return plural
    if verb.low in grammar.AUXILIARIES or is_past(verb.low):
        return None
    # "She and Sam were" is plural already.
    if verb.low == "and" or (subject.prev.low == "and" and not verb.is_word):
        return None
    raise _unsure(subject)


def _expand_s(verb: Word) -> str:
    """Tell "she's" for "she is" from "she's" for "she has"."""
    following = verb.next_past_adverbs().low
    if following in ("been", "got", "gotten", "had", "become"):
        return "'ve"
    if following in ("tired", "excited", "bored", "scared", "interested", "supposed"):
        return "'re"
    if is_past(following) or following in grammar.IRREGULAR_PARTICIPLES:
        raise _unsure(verb.prev)
    return "'re"


def _coordinated(subject: Word, first: Word, marked: Container[Word]) -> dict[Word, str]:
    """Return the plural of each later verb of the same subject, as in "she runs and jumps"."""
    plurals: dict[Word, str] = {}
    # In "Sam said she was ill and was sent home", either may have been sent home.
    sure = subject.opens_sentence or subject.prev.low in _JOINERS | {";"}
    last_verb = first
    for word in first.after():
        joined = _follows_joiner(word)
        if word.low in grammar.SUBJECT_PRONOUNS and joined and is_finite(_first_verb(word).low):
            break
        if joined and word not in marked and (plural := _plural_of_later(word, first)):
            adjacent = last_verb is _before_joiner(word) and last_verb.low not in grammar.COPULAS
            if not (adjacent or (sure and _cannot_be_noun(word))):
                raise _unsure(word)
            plurals[word], last_verb = plural, word
        elif not joined and _opens_clause(word):
            sure = False
    return plurals


def _cannot_be_noun(word: Word) -> bool:
    """Return True for the verb in "and takes a bath", and False in "likes cats and walks"."""
    if word.low in grammar.PLURAL_AUXILIARIES:
        return word.prev.low != ","
    measures = word.next.next.low in ("lot", "day", "week", "next", "whole", "same", "other")
    return word.next.low in _OBJECT_OPENERS and not measures


def _plural_of_later(word: Word, first: Word) -> str | None:
    plural = plural_verb(word.low)
    present = first.low == "'s" or (first.low.endswith("s") and first.low != "was")
    # A verb that the lexicon lacks still shows by its object.
    inflected = word.low.endswith("s") and word.low not in grammar.FUNCTION_WORDS
    if not plural and present and inflected and word.next.low in _OBJECT_OPENERS:
        raise _unsure(word)
    return plural


def _opens_clause(word: Word) -> bool:
    if word.low in grammar.SUBORDINATORS or word.low in grammar.SUBJECT_PRONOUNS - {"it", "you"}:
        return True
    previous = word.prev_past_adverbs().low
    after_verb = is_past(previous) or is_gerund(previous) or plural_verb(previous) is not None
    is_complement = after_verb or previous in grammar.FUNCTION_WORDS - _CAN_BE_SUBJECTS
    return word.low in grammar.PLURAL_AUXILIARIES or (is_finite(word.low) and not is_complement)


def _follows_joiner(word: Word) -> bool:
    for earlier in word.before():
        if earlier.low in _JOINERS:
            return True
        if not is_adverb(earlier.low):
            break
    return False


def _before_joiner(word: Word) -> Word:
    return next((w for w in word.before() if w.low not in _JOINERS and not is_adverb(w.low)), EDGE)


def _unsure(word: Word) -> Unusable:
    return Unusable("verb_agreement", f'The verb form for "they" is uncertain at {quote(word)}.')
