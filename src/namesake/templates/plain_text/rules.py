"""The rule-based resolver: each pronoun may stand for anyone whom grammar does not rule out."""

from collections.abc import Sequence

from namesake.templates.english.grammar import GENDER_OF, Gender
from namesake.templates.english.lexicon import FEMALE_NAMES, MALE_NAMES
from namesake.templates.english.words import CONTEXT, Word
from namesake.templates.plain_text import constructions
from namesake.templates.plain_text.people import Person
from namesake.templates.plain_text.scene import Owners, Referent, Scene, Unnamed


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
    met = _met_before(scene, pronoun, owners)
    met = {one for one in met if isinstance(one, Person) or one.gender in (None, gender)}
    subject_word = scene.subject_of(pronoun)
    subject = _stands_for(scene, subject_word, owners)
    shared_verb = constructions.may_have_other_subject(scene, pronoun, subject_word)

    if role == "reflexive" or pronoun.next.low == "own":
        met = met if shared_verb else (subject & met) or met
    elif role == "object" and len(subject) == 1 and subject <= met:
        may_be_subject = constructions.object_may_be_subject(pronoun, subject_word)
        if may_be_subject is None or shared_verb:
            met.add(stranger)
        elif not may_be_subject:
            met -= subject
    elif role == "object" and (subject & met or not subject_word):
        met.add(stranger)
    elif role == "object" and constructions.happens_to_topic(scene, pronoun, subject_word):
        met = (_stands_for(scene, scene.topic, owners) & met) or met
    elif role == "possessive":
        met -= constructions.possessed_beings(scene, pronoun)
        met = _repeated_phrase(pronoun, owners) or met
        if len(subject) == 1 and constructions.is_own(scene, pronoun, subject_word, met - subject):
            met = (subject & met) or met
    elif role == "subject":
        met -= constructions.ruled_out_by_clause(scene, pronoun)
        continued = constructions.continued_subject(scene, pronoun, met)
        met = (_stands_for(scene, continued, owners) & met) or met
    if constructions.is_quoted(scene, pronoun):
        met.add(stranger)
    return _without_unlikely_names(met, gender, owners) or {stranger}


def _met_before(scene: Scene, pronoun: Word, owners: Owners) -> set[Referent]:
    met = {referent for word, referent in scene.referents.items() if word.precedes(pronoun)}
    met = met.union(*(found for word, found in owners.items() if word.precedes(pronoun)))
    return met or _stands_for(scene, constructions.subject_ahead(scene, pronoun), owners)


def _stands_for(scene: Scene, word: Word, owners: Owners) -> set[Referent]:
    return {scene.referents[word]} if word in scene.referents else set(owners.get(word, ()))


def _repeated_phrase(pronoun: Word, owners: Owners) -> set[Referent]:
    """Return the owner of an earlier equal phrase: a second "her car" is the same car."""
    for word, found in owners.items():
        repeats = (word.low, word.next.low) == (pronoun.low, pronoun.next.low)
        if repeats and word.field == CONTEXT and len(found) == 1:
            return set(found)
    return set()


def _without_unlikely_names(met: set[Referent], gender: Gender, owners: Owners) -> set[Referent]:
    """Rule out John for "she", unless the item has already called John "she"."""
    unlikely = MALE_NAMES if gender == "she" else FEMALE_NAMES
    genders = _shown_genders(owners)
    likely = {
        one
        for one in met
        if isinstance(one, Unnamed) or one.key not in unlikely or gender in genders.get(one, ())
    }
    return likely or met


def _shown_genders(owners: Owners) -> dict[Referent, set[Gender]]:
    genders: dict[Referent, set[Gender]] = {}
    for pronoun, found in owners.items():
        if len(found) == 1:
            genders.setdefault(next(iter(found)), set()).add(GENDER_OF[pronoun.low])
    return genders


def _narrow_by_gender(scene: Scene, owners: Owners) -> bool:
    """Rule out those whom another pronoun shows to be of the other gender."""
    genders = _shown_genders(owners)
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
