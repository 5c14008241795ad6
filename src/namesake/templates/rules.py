"""The rule-based resolver: each pronoun may stand for anyone whom grammar does not rule out."""

from collections.abc import Sequence
from itertools import takewhile

from namesake.templates import grammar
from namesake.templates.grammar import GENDER_OF, Gender, word_set
from namesake.templates.lexicon import FEMALE_NAMES, MALE_NAMES, is_gerund, is_past
from namesake.templates.people import Person
from namesake.templates.scene import Owners, Referent, Scene, Unnamed
from namesake.templates.words import CONTEXT, Word

# After these an object pronoun may be its clause's own subject: "Sam looked around her".
_SPATIAL = word_set("around near behind beside above below under inside toward towards before")
_CARRYING = word_set("""
    take takes took taking taken bring brings brought bringing carry carries carried carrying keep
    kept
""")


def resolve_by_rules(scenes: Sequence[Scene]) -> list[Owners]:
    return [_resolve(scene) for scene in scenes]


def _resolve(scene: Scene) -> Owners:
    owners: Owners = {}
    for pronoun in scene.pronouns:
        owners[pronoun] = _candidates(scene, pronoun, owners)
    while _narrow_by_gender(scene, owners):
        pass
    return owners


def _candidates(scene: Scene, pronoun: Word, owners: Owners) -> set[Referent]:
    gender, role = GENDER_OF[pronoun.low], scene.roles[pronoun]
    stranger = Unnamed("", gender)
    met = {referent for word, referent in scene.referents.items() if word.precedes(pronoun)}
    met = met.union(*(found for word, found in owners.items() if word.precedes(pronoun)))
    if not met and _looks_ahead(pronoun):
        met = {scene.referents[word] for word in pronoun.after() if word in scene.referents}
    met = {one for one in met if isinstance(one, Person) or one.gender in (None, gender)}
    subject_word = scene.subject_of(pronoun)
    subject = owners.get(subject_word, set())
    if subject_word in scene.referents:
        subject = {scene.referents[subject_word]}

    if role == "reflexive" or pronoun.next.low == "own":
        met = (subject & met) or met
    elif role == "object" and len(subject) == 1:
        may_be_subject = _object_may_be_subject(pronoun, subject_word)
        if may_be_subject is None:
            met.add(stranger)
        elif not may_be_subject:
            met -= subject
    elif role == "object" and (subject or not subject_word):
        met.add(stranger)
    elif role == "possessive":
        met -= {scene.referents[word] for word in _possessed(pronoun) if word in scene.referents}
        met = _repeated_phrase(pronoun, owners) or met
    return _without_unlikely_names(met, gender) or {stranger}


def _looks_ahead(pronoun: Word) -> bool:
    """As in "After she ate, Sam left" and "On her way home, Sam fell"."""
    first = [pronoun, *pronoun.before()][-1].low
    return (
        first in grammar.SUBORDINATORS | grammar.PREPOSITIONS or is_gerund(first) or is_past(first)
    )


def _object_may_be_subject(pronoun: Word, subject: Word) -> bool | None:
    """False for "Sam thanked her", True for "Sam took it with her", None if there is no telling."""
    clause = [word.low for word in takewhile(subject.precedes, pronoun.before())]
    if pronoun.prev.low not in grammar.PREPOSITIONS:
        # "Sam took a pill to help her sleep"
        has_object = any(word in grammar.DETERMINERS | grammar.INDEFINITES for word in clause[2:])
        return None if has_object and clause[1:2] == ["to"] else False
    preposition, governor = pronoun.prev.low, pronoun.prev.prev.low
    if preposition in _SPATIAL or governor in ("front", "ahead", "next"):
        return True
    if preposition in ("with", "on") and _CARRYING.intersection(clause):
        return True
    if len(clause) <= 2 or clause[2] in grammar.COORDINATORS | grammar.COPULAS | {"to"}:
        return False
    return None


def _possessed(pronoun: Word) -> list[Word]:
    """The noun phrase that a possessive opens. Nobody in it can be its owner."""
    return list(
        takewhile(
            lambda word: word.is_word and word.low not in grammar.FUNCTION_WORDS, pronoun.after()
        )
    )[:3]


def _repeated_phrase(pronoun: Word, owners: Owners) -> set[Referent]:
    """A second "her car" is the first one again."""
    for word, found in owners.items():
        repeats = (word.low, word.next.low) == (pronoun.low, pronoun.next.low)
        if repeats and word.field == CONTEXT and len(found) == 1:
            return set(found)
    return set()


def _without_unlikely_names(candidates: set[Referent], gender: Gender) -> set[Referent]:
    """Between Mary and John, "she" is Mary. Alone, either name may take either pronoun."""
    unlikely = MALE_NAMES if gender == "she" else FEMALE_NAMES
    likely = {one for one in candidates if isinstance(one, Unnamed) or one.key not in unlikely}
    return likely or candidates


def _narrow_by_gender(scene: Scene, owners: Owners) -> bool:
    """Rule out those whom another pronoun shows to be of the other gender."""
    genders: dict[Referent, set[Gender]] = {}
    for pronoun, found in owners.items():
        if len(found) == 1:
            genders.setdefault(next(iter(found)), set()).add(GENDER_OF[pronoun.low])
    changed = False
    for pronoun, found in owners.items():
        gender = GENDER_OF[pronoun.low]
        fitting = {one for one in found if gender in genders.get(one, {gender})}
        # Writers do slip from "he" to "her", so only someone known to be a "she" can take it over.
        attested = any(
            gender in genders.get(one, ()) or (isinstance(one, Unnamed) and one.noun and one.gender)
            for one in fitting
        )
        in_story = pronoun.field == CONTEXT and scene.roles[pronoun] != "possessive"
        keeps_everyone_named = all(isinstance(one, Unnamed) for one in found - fitting)
        if fitting and fitting != found and (attested or in_story or keeps_everyone_named):
            owners[pronoun], changed = fitting, True
    return changed
