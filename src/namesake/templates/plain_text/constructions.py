"""The English constructions that tie a pronoun to someone, or rule someone out."""

from itertools import dropwhile, takewhile

from namesake.templates.english import grammar
from namesake.templates.english.grammar import word_set
from namesake.templates.english.lexicon import is_base_verb, is_finite, is_gerund, is_past
from namesake.templates.english.nouns import DEPENDANTS
from namesake.templates.english.words import CONTEXT, EDGE, Word
from namesake.templates.plain_text.people import Person
from namesake.templates.plain_text.scene import Referent, Scene, Unnamed

# After these an object pronoun may be its clause's own subject: "Sam looked around her".
_SPATIAL = word_set("around near behind beside above below under inside toward towards before")
_CARRYING = word_set("""
    take takes took taking taken bring brings brought bringing carry carries carried carrying keep
    kept
""")
_GIVING = word_set("give gives gave giving hand handed offer offered lend lent show showed")
_TELLING = word_set("""
    tell tells told telling show showed promise promised assured warned convinced informed reminded
    explained to
""")
_ANSWER_OPENERS = word_set("like as if though that because")
_INTENTIONS = word_set("wanted wants decided liked likes loved loves")
# What others do in response to a deed, so that "glad she agreed" is about them.
RESPONSES = word_set("""
    is was 's liked likes enjoyed loved accepted agreed came said got has had will would can could
    did does
""")
# For these nouns, what a clause's subject has is seldom anybody else's.
_ONES_OWN = word_set("""
    best breath temper cool way life lesson goal goals dream dreams job career role duty time day
    bed ways skills self
    friend friends family parents mom mother dad father wife husband boyfriend girlfriend boss
""")
_OFTEN_ANOTHERS = word_set("""
    attention permission help advice opinion feelings apology offer request approval respect trust
    forgiveness number name hand hands eyes face side back head arm mind work words story question
    questions orders instructions needs problem problems kindness birthday house home money
    behavior actions mistake mistakes success
""")
_OTHER_DIRECTED = word_set("""
    thank thanked about meet met save saved ruin ruined waste wasted respect respected accept
    accepted steal stole congratulate forgive praise ask asked borrow borrowed return returned take
    took grab grabbed listen listened follow followed ignore ignored
""")


def subject_ahead(scene: Scene, pronoun: Word) -> Word:
    """Return the subject that follows the pronoun, such as Sam in "After she ate, Sam left"."""
    first = [pronoun, *pronoun.before()][-1].low
    leads_in = first in grammar.SUBORDINATORS | grammar.PREPOSITIONS | {"due"}
    if not (leads_in or is_gerund(first) or is_past(first)):
        return EDGE
    owned = possessed_beings(scene, pronoun)
    subjects = (
        word
        for word in pronoun.after()
        if word in scene.referents and scene.referents[word] not in owned and _is_subject(word)
    )
    return next(subjects, EDGE)


def may_have_other_subject(scene: Scene, pronoun: Word, subject: Word) -> bool:
    """Return whether another may act, as in "Sam gave Jo the key to let herself in"."""
    clause = takewhile(
        lambda word: word.low not in grammar.COORDINATORS, _words_between(subject, pronoun)
    )
    from_infinitive = dropwhile(lambda word: not _may_open_infinitive(word), clause)
    return any(word in scene.referents and not word.is_genitive for word in from_infinitive)


def object_may_be_subject(pronoun: Word, subject: Word) -> bool | None:
    """Return False for "Sam thanked her", True for "Sam took it with her", or None if unsure."""
    clause = [word.low for word in _words_between(subject, pronoun)]
    if pronoun.prev.low not in grammar.PREPOSITIONS:
        # "Sam took a pill to help her sleep"
        has_object = any(word in grammar.DETERMINERS | grammar.INDEFINITES for word in clause[2:])
        return None if has_object and clause[1:2] == ["to"] else False
    preposition, governor = pronoun.prev.low, pronoun.prev.prev.low
    if preposition in _SPATIAL or governor in ("front", "ahead", "next"):
        return True
    if preposition in ("with", "on") and _CARRYING.intersection(clause):
        return True
    if preposition == "to" and _GIVING.intersection(clause[2:4]):
        return False
    if len(clause) <= 2 or clause[2] in grammar.COORDINATORS | grammar.COPULAS | {"to"}:
        return False
    return None


def happens_to_topic(scene: Scene, pronoun: Word, subject: Word) -> bool:
    """Return whether a choice such as "people will avoid her" says what happens to the topic."""
    by_others = subject.field == pronoun.field and subject.low in ("others", "people", "everyone")
    return by_others and pronoun.in_choice and scene.asks("happen") and _has_topic(scene)


def possessed_beings(scene: Scene, pronoun: Word) -> set[Referent]:
    """Return whom a possessive cannot mean: in "her friend Sam", the friend and Sam."""
    phrase = possessed(pronoun)
    named = [scene.descriptions[word] for word in phrase if word in scene.descriptions]
    nouns = [word for word in phrase if word not in scene.named]
    return {scene.referents[w] for w in nouns + named if w in scene.referents and w in phrase}


def is_own(scene: Scene, pronoun: Word, subject: Word, rivals: set[Referent]) -> bool:
    """Return whether a possessive surely means the subject, as in "Sam held her breath"."""
    if not _is_alone_in_clause(scene, pronoun, subject):
        return False
    things = {word.low for word in possessed(pronoun)}
    if not things.isdisjoint(_ONES_OWN):
        return pronoun.in_choice or not any(isinstance(one, Person) for one in rivals)
    return all(map(_is_weak_rival, rivals)) and things.isdisjoint(_OFTEN_ANOTHERS)


def may_be_own(scene: Scene, pronoun: Word) -> bool:
    """Return whether nothing in the clause points a possessive away from its subject."""
    is_lone = _is_alone_in_clause(scene, pronoun, scene.subject_of(pronoun))
    return is_lone and not is_often_anothers(pronoun)


def is_often_anothers(pronoun: Word) -> bool:
    return any(word.low in _OFTEN_ANOTHERS for word in possessed(pronoun))


def _is_alone_in_clause(scene: Scene, pronoun: Word, subject: Word) -> bool:
    clause = _words_between(subject, pronoun)
    if any(word in scene.referents or scene.is_nominal(word) for word in clause):
        return False
    return (
        all(w.low not in _OTHER_DIRECTED for w in clause)
        and pronoun.prev.low not in grammar.COPULAS
    )


def ruled_out_by_clause(scene: Scene, pronoun: Word) -> set[Referent]:
    """Return whom a subject cannot mean: Sam in "she thanked Sam", the boy in "a boy he met"."""
    excluded = list(takewhile(_continues_clause, pronoun.after()))
    is_addressee = any(word.low in _TELLING for word in pronoun.before())
    if not (is_addressee or pronoun.prev in scene.named or pronoun.next.low in grammar.AUXILIARIES):
        excluded.append(pronoun.prev)
    return {scene.referents[word] for word in excluded if word in scene.referents}


def continued_subject(scene: Scene, pronoun: Word, candidates: set[Referent]) -> Word:
    """Return the earlier subject, in the few constructions that always continue it."""
    if pronoun.in_choice and _answers_for_topic(scene, pronoun, candidates):
        return scene.topic
    link, verb = pronoun.prev.low, pronoun.next_past_adverbs()
    subject = scene.subject_of(pronoun)
    if link in ("and", "but") and subject.low == pronoun.low:
        return subject
    acts_on_it = link == "so" and verb.low not in grammar.MODALS | grammar.COPULAS
    gives_motive = link in ("because", "since") and (verb.low, verb.next.low) == ("wanted", "to")
    is_main = subject.field == pronoun.field and not any(map(scene.is_nominal, subject.before()))
    return subject if (acts_on_it or gives_motive) and is_main else EDGE


def is_quoted(scene: Scene, pronoun: Word) -> bool:
    """Return whether the pronoun is in direct speech, where it is anyone but the speaker."""
    before = scene.item.texts[pronoun.field][: pronoun.start]
    return before.count('"') % 2 == 1 or before.count("“") > before.count("”")


def _answers_for_topic(scene: Scene, pronoun: Word, candidates: set[Referent]) -> bool:
    if not _has_topic(scene):
        return False
    lead = list(pronoun.before())
    verb = pronoun.next_past_adverbs().low
    if all(word.low in _ANSWER_OPENERS for word in lead):
        # "Why did Sam do this?" may be answered "she was rude", of someone else.
        return not scene.asks("why") or verb in _INTENTIONS
    # "proud that she won" is about the one who feels, if nobody else in the story did anything.
    if not scene.asks("feel", "describe") or verb in RESPONSES or any(map(scene.is_nominal, lead)):
        return False
    rivals = candidates - {scene.named[scene.topic]}
    story = [
        word for word, one in scene.referents.items() if word.field == CONTEXT and one in rivals
    ]
    return (
        scene.named[scene.topic] is scene.people[0]
        and bool(story)
        and not any(map(_is_subject, story))
    )


def _has_topic(scene: Scene) -> bool:
    return scene.topic in scene.named and scene.is_in_story(scene.named[scene.topic])


def _is_weak_rival(rival: Referent) -> bool:
    """Return whether "her" seldom means this rival: a teacher, but not a name, mother or dog."""
    return isinstance(rival, Unnamed) and not rival.gender and rival.noun not in DEPENDANTS


def _continues_clause(word: Word) -> bool:
    if word.low == "and":
        return is_past(word.next_past_adverbs().low)
    if word.low in ("that", "if", "whether"):
        return is_past(word.prev.low) or is_base_verb(word.prev.low)
    opens_another = word.low in grammar.COORDINATORS | grammar.SUBORDINATORS
    return (word.is_word or word.low == "'s") and not opens_another


def _may_open_infinitive(word: Word) -> bool:
    verb = word.next_past_adverbs()
    is_open_class = verb.text.islower() and verb.low not in grammar.FUNCTION_WORDS
    return word.low == "to" and (is_open_class or is_base_verb(verb.low))


def _is_subject(word: Word) -> bool:
    return is_finite(word.next_past_adverbs().low)


def _words_between(subject: Word, pronoun: Word) -> list[Word]:
    """Return the words between the two, nearest the pronoun first."""
    return list(takewhile(subject.precedes, pronoun.before()))


def possessed(pronoun: Word) -> list[Word]:
    """Return the first words of the noun phrase that a possessive opens."""
    phrase = takewhile(lambda w: w.is_word and w.low not in grammar.FUNCTION_WORDS, pronoun.after())
    return list(phrase)[:3]
