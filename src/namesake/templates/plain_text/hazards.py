"""Drop an item if a name or pronoun is misspelt, or the name also means something else."""

import re

from namesake.templates.dropped import Unusable
from namesake.templates.english import grammar
from namesake.templates.english.grammar import word_set
from namesake.templates.english.lexicon import (
    FEMALE_NAMES,
    MALE_NAMES,
    NAMES,
    WORDS,
    is_adverb,
    is_base_verb,
    is_finite,
    is_past,
    is_plural,
    one_edit_apart,
)
from namesake.templates.english.words import CONTEXT, EDGE, Word, quote
from namesake.templates.plain_text.people import Person
from namesake.templates.plain_text.scene import Scene

_MISSPELT_PRONOUNS = word_set("""
    hisself hiself himslef herslef hersef himsef hersel himsel herselves himselves hed hus hsi hse
    ther thier
""")
# What may stand between a subject and its verb, besides an adverb.
_ASIDES = word_set("""
    most more less no longer all but kind sort of alone somehow thus far better best pretty much
    both either neither yet next straight away right
""")


def check_name(scene: Scene, person: Person) -> None:
    if person.doubtful:
        word = person.doubtful[0]
        raise Unusable(
            "uncertain_name", f'{quote(word)} may or may not be the person "{person.name}".'
        )
    for word in person.mentions:
        if word.prev.low in ("a", "an"):
            raise Unusable(
                "article_before_name", f"The article in {quote(word)} depends on the name."
            )
        if word.prev.low == "the" and word.next.low != "'s":
            raise Unusable("uncertain_name", f"{quote(word)} may not be the person.")
        if _is_namesake(scene, person, word):
            raise Unusable("shared_name", f'{quote(word)} may be a second "{person.name}".')
    for word in scene.words:
        if word not in person.mentions and _is_variant(scene, person, word):
            raise Unusable(
                "name_variant", f'"{word.text}" may be "{person.name}" written otherwise.'
            )


def check_pronouns(scene: Scene, pronouns: list[Word]) -> None:
    for word in scene.words:
        glued = "-" in word.low and not grammar.GENDER_OF.keys().isdisjoint(word.low.split("-"))
        if (
            glued
            or word.low in _MISSPELT_PRONOUNS
            or (word in pronouns and _is_mistyped(scene, word))
        ):
            raise Unusable("malformed_pronoun", f"The pronoun in {quote(word)} looks mistyped.")


def _is_namesake(scene: Scene, person: Person, word: Word) -> bool:
    if len(person.surnames) > 1 or word.prev.low in ("another", "other", "both", "two"):
        return True
    if (
        word.prev.low == "and"
        and word.prev.prev in person.mentions
        and word.prev.prev.opens_sentence
    ):
        return True
    if word.prev.low in ("named", "called") and word is not person.mentions[0]:
        return word.prev.low == "named" or word.prev.prev.low == "also"
    if word in scene.descriptions.values() and word.prev.prev.low in grammar.POSSESSIVES:
        return word.field == CONTEXT and word is not person.mentions[0] and len(scene.people) == 1
    # "Sam thanked Sam"
    is_object = word.field == CONTEXT and not word.is_genitive and not is_finite(word.next.low)
    return is_object and word.prev.prev in person.mentions and is_finite(word.prev.low)


def _is_variant(scene: Scene, person: Person, word: Word) -> bool:
    """Return whether the word is a misspelling, nickname or compound of the name, or a surname."""
    low, key = word.low, person.key
    if low in person.surnames:
        # The "Marie" of "Ann Marie" would keep the old name's gender.
        return word.prev not in person.mentions or low in FEMALE_NAMES | MALE_NAMES
    if low == key:
        return low not in WORDS
    if key in re.split(r"[-_'\d]", low) and (key not in WORDS or word.text[0].isupper()):
        return True
    if low in WORDS and (word.opens_sentence or not word.text[0].isupper()):
        return word.opens_sentence and is_finite(word.next.low) and one_edit_apart(low, key)
    if word in scene.named and low in NAMES and person.meets(scene.named[word]):
        return False
    name_like = word.text[0].isupper() or low in NAMES
    shortened = len(low) > 2 and (key.startswith(low) or low.startswith(key))
    respelt = len(key) > 4 and low[0] == key[0] and len(set(low) ^ set(key)) < 2
    if low.startswith(key) and len(key) > 3:
        return name_like or key not in WORDS
    if one_edit_apart(low, key) or one_edit_apart(low.removesuffix("s"), key):
        return name_like or len(key) > 3
    return name_like and (shortened or respelt)


def _is_mistyped(scene: Scene, word: Word) -> bool:
    """Return whether a pronoun is a slip, as in "took he dog", "her's" or "him self"."""
    following = word.next
    if following.low in ("self", "/") or word.prev.low in ("/", "the", "a"):
        return True
    if following.low == "or" and following.next.low in grammar.GENDER_OF:
        return True
    role = scene.roles[word]
    if role != "subject":
        doubled = following.low in grammar.GENDER_OF and role == "possessive"
        as_subject = role in ("object", "independent") and word.prev.low in grammar.SUBORDINATORS
        as_subject = as_subject and is_finite(following.low) and word.low != "hers"
        stranded = role == "independent" and following.low in grammar.DETERMINERS | {"to"}
        return doubled or as_subject or stranded or following.low == "'s"
    verb = next((w for w in word.after() if not (is_adverb(w.low) or w.low in _ASIDES)), EDGE)
    is_inverted = word.prev_past_adverbs().low in grammar.AUXILIARIES
    if is_inverted or word.prev.low in ("and", "than", "as"):
        return False
    if word.prev.low in grammar.PREPOSITIONS - grammar.SUBORDINATORS - {"like", "out", "up", "off"}:
        return not (is_finite(verb.low) and not is_plural(verb.low))
    if following.low in grammar.PREPOSITIONS and not is_past(word.prev.low):  # "she at once ran"
        return False
    is_verb = is_finite(verb.low) or is_base_verb(verb.low) or verb.low in ("'s", "s")
    is_verb = is_verb or verb.low in grammar.IRREGULAR_PARTICIPLES or verb.low not in WORDS
    return not (
        is_verb or verb.low in ("and", ",", "(", "-", "\u2014", "who", "himself", "herself")
    )
