"""Drop an item in which a "they" may stand for the person, beside their "he" or "she"."""

from itertools import takewhile

from namesake.templates.dropped import Unusable
from namesake.templates.english import grammar, nouns
from namesake.templates.english.grammar import word_set
from namesake.templates.english.lexicon import is_finite, is_plural
from namesake.templates.english.words import QUESTION, Word, quote
from namesake.templates.plain_text.constructions import object_may_be_subject
from namesake.templates.plain_text.people import Person
from namesake.templates.plain_text.scene import Scene

_SINGULAR_SUBJECTS = word_set("he she it that which who")
_RELATIVES = word_set("that which who")
_TOGETHER = word_set("both together each all")
# Things do not do these, so a "they" that does is someone.
_HUMAN_VERBS = word_set("""
    feel felt want wanted decide decided think thought know knew like liked love loved need needed
    try tried say said had could 'd
""")


def check_singular_they(scene: Scene, person: Person, pronouns: list[Word]) -> None:
    own = {*person.mentions, *pronouns}
    for word in scene.words:
        if word.low in grammar.THEY_FORMS and _may_be_singular(scene, own, word):
            raise Unusable("singular_they", f'{quote(word)} may also stand for "{person.name}".')


def _may_be_singular(scene: Scene, own: set[Word], they: Word) -> bool:
    subject = scene.subject_of(they)
    earlier = [word for word in scene.words if word.precedes(they) and word not in own]
    if they.low == "them":  # In "people loved them", they are not the people.
        earlier = [word for word in earlier if word is not subject or word.field != they.field]
    groups = [word for word in earlier if nouns.is_several(word.low)]
    singles = [word for word in earlier if word in scene.referents]
    plurals = [word for word in earlier if _is_plural_noun(word)]
    if they.next.low == "self":
        return True
    if they.low == "them" and they.prev.low == "around" and not plurals:  # "the people around them"
        return True
    if they.low == "their" and any(_owned_after(word) == they.next.low for word in own):
        return True  # "Sam's tools", and then "their tools"
    if they.low == "them" and subject in own and object_may_be_subject(they, subject) is False:
        # In "a job that pays them" the verb is not the person's.
        clause = takewhile(subject.precedes, they.before())
        return not (groups or plurals) and any(w.low in _RELATIVES for w in clause)
    if they.low in ("themself", "theirself") or not (groups or singles or plurals):
        return True
    if not (groups or plurals or _points_to_others(scene, own, they, subject)):
        return True
    if they.low == "them":
        return False
    is_own_clause = subject in own and not _is_paired(scene, subject)
    asked = [word for word in scene.words if word.field == QUESTION]
    is_about_person = scene.topic in own or (not scene.topic and not own.isdisjoint(asked))
    before = list(they.before())
    if (
        they.in_choice
        and is_about_person
        and not any(
            w in plurals or w in groups or w.low == "them" or w in scene.named for w in before
        )
    ):
        return _TOGETHER.isdisjoint(word.low for word in they.after())
    if they.low != "they":  # "Sam lost their keys", but "Sam helped friends with their bags"
        near = [word for word in takewhile(subject.precedes, before[:5]) if word is not they.prev]
        is_claimed = any(
            (is_plural(w.low) and w in groups)
            or (w in singles and not w.is_genitive)
            or w.low == "them"
            for w in near
        )
        return is_own_clause and not is_claimed
    if any(word.low in _TOGETHER for word in list(they.after())[:6]):
        return False
    if they.in_choice and scene.topic and scene.topic not in own:
        return False
    if any(word.precedes(they) and _is_paired(scene, word) for word in own):
        return False
    # "Sam wanted to amuse friends, so they sang", and "How would Sam feel?": "like they won"
    is_purpose = they.next.low in grammar.MODALS  # "so they could come"
    is_answer = subject is scene.topic and not any(w.low == "them" for w in they.before())
    if is_own_clause and ((they.prev.low == "so" and not is_purpose) or is_answer):
        return True
    if groups:
        return False
    if singles:  # "Sam beat Jo because they trained"
        return they.prev.low in ("after", "because") and they.next.low not in ("were", "are")
    return not _HUMAN_VERBS.isdisjoint(word.low for word in list(they.after())[:3])


def _points_to_others(scene: Scene, own: set[Word], they: Word, subject: Word) -> bool:
    """Return whether grammar points away from the person, in an item with no plural noun."""
    if they.low == "them":
        return subject in own
    if any(word.precedes(they) and _is_paired(scene, word) for word in own):
        return True
    if they.low == "they":
        together = any(word.low in _TOGETHER for word in they.after())
        return together or (they.in_choice and bool(scene.topic) and scene.topic not in own)
    since_subject = takewhile(subject.precedes, they.before())
    return subject not in own or any(word in scene.referents for word in since_subject)


def _owned_after(word: Word) -> str | None:
    if word.is_genitive:
        return word.next.next.low
    return word.next.low if word.low in ("her", "his") and word.next.is_word else None


def _is_paired(scene: Scene, word: Word) -> bool:
    """Return whether the word is joined to another person, as in "Sam and her friend"."""
    if word.next.low == "and":
        return any(other in scene.referents for other in list(word.after())[1:4])
    return word.prev.low == "and" and word.prev.prev in scene.referents


def _is_plural_noun(word: Word) -> bool:
    after_subject = word.prev.low in _SINGULAR_SUBJECTS or word.prev.text[:1].isupper()
    is_verb = after_subject and is_finite(word.low)
    return (is_plural(word.low) and not is_verb) or word.low in ("teeth", "feet", "mice", "fish")
