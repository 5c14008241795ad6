"""Drop an item if the name may not be a person's, or a name or pronoun may be someone else's."""

import re
from collections.abc import Iterator
from itertools import takewhile

from namesake.templates.dropped import Reason, Unusable
from namesake.templates.english import grammar, nouns
from namesake.templates.english.grammar import GENDER_OF, word_set
from namesake.templates.english.lexicon import FEMALE_NAMES, MALE_NAMES, NAMES, is_finite
from namesake.templates.english.words import CONTEXT, QUESTION, Word, quote
from namesake.templates.plain_text.people import Person
from namesake.templates.plain_text.scene import Scene

KIN = word_set("""
    ma pa mam mama mamma mami momma mommy mummy papa papi pappy pop pops daddy nana nanna nanny
    nonna nonno gran granny grammy gramps oma opa abuela abuelo auntie sis sissy baba bubba
""")
_NAMED_THINGS = word_set("""
    hurricane storm typhoon cyclone operation project hotel cafe ship boat yacht doll robot
""")
# Names that can open a sentence as the thing itself: "Hope faded", "Dawn broke".
_THINGS = word_set("""
    hope faith joy grace chance patience mercy charity destiny harmony liberty justice honor glory
    fortune love peace serenity melody dawn autumn summer winter spring rain storm sky star river
    april june august
""")
_PET_FORMS = [
    set(row.split("/"))
    for row in """
    elizabeth/liz/lizzie/betty/betsy/libby william/bill/billy/willy robert/bob/bobby/robbie
    richard/dick/rick/ricky/richie margaret/peggy/maggie/meg james/jim/jimmy/jamie john/jack
    edward/ted/teddy/ned/eddie theodore/ted/teddy charles/chuck/charlie henry/hank/harry
    michael/mike/mick/mikey thomas/tom/tommy anthony/tony joseph/joe/joey david/dave
    katherine/catherine/kathryn/kate/katie/kathy/cathy rebecca/becky/becca susan/sue/susie
    jennifer/jenny victoria/vicky/tori patricia/patty/trish nicholas/nick stephen/steve
    jacob/jake andrew/andy deborah/debbie jose/pepe francisco/paco alexander/alexandra/sasha
    """.split()  # noqa: SIM905
]
# One syllable of Chinese, Korean or Vietnamese, in which given names have two.
_SYLLABLE = re.compile(r"(?:[^\Waeiou]|[csztkpn]h|ng|tr|hy)?[aeiouy]{1,3}(?:ng|nh|[nmkl])?")
_ONE_OF_SEVERAL = word_set(
    "one another other each either neither latter former elder older younger"
)


def check_ambiguity(scene: Scene, person: Person, pronouns: list[Word]) -> None:
    checks: dict[Reason, tuple[Iterator[Word], str]] = {
        "uncertain_name": (_doubtful_mentions(scene, person), "may be no person"),
        "name_variant": (_other_names(scene, person), f'may be more of the name "{person.name}"'),
        "uncertain_owner": (
            _doubtful_pronouns(scene, person, pronouns),
            "may be about someone else",
        ),
    }
    for reason, (words, detail) in checks.items():
        if word := next(words, None):
            raise Unusable(reason, f"{quote(word)} {detail}.")


def _doubtful_mentions(scene: Scene, person: Person) -> Iterator[Word]:
    if person.key in _THINGS and all(word.opens_sentence for word in person.mentions):
        yield person.mentions[0]
    pets = {word for noun, word in scene.descriptions.items() if noun.low in nouns.ANIMALS}
    for word in person.mentions:
        before = word.prev.prev if word.prev.low in ("named", "called") else word.prev
        is_pet = word in pets and before.low in nouns.ANIMALS
        is_thing = before.low in _NAMED_THINGS and (
            before is not word.prev or before.text.istitle()
        )
        if is_pet or is_thing or word.prev.low in ("my", "your", "our"):
            yield word


def _other_names(scene: Scene, person: Person) -> Iterator[Word]:
    for word in person.mentions:
        parts = (word.low, word.next.low)
        if (
            parts[1] in person.surnames
            and word.low not in NAMES
            and all(map(_SYLLABLE.fullmatch, parts))
        ):
            yield word.next
    is_asked_about = any(word.field == QUESTION for word in person.mentions)
    story = {word.low for word in scene.words if word.field == CONTEXT}
    for other in scene.people:
        if other is person or not other.is_first_name or person.meets(other):
            continue
        short, long = sorted((person.key, other.key), key=len)
        is_pet_form = (2 < len(short) < len(long) - 2 and short in long) or any(
            {short, long} <= row for row in _PET_FORMS
        )
        # A question about someone whom the story lacks means someone whom it has.
        is_stranger = other.mentions[0].field == QUESTION and story and other.key not in story
        if is_pet_form or (is_stranger and not is_asked_about):
            yield other.mentions[0]


def _doubtful_pronouns(scene: Scene, person: Person, pronouns: list[Word]) -> Iterator[Word]:
    free = [word for word in pronouns if scene.roles[word] != "reflexive"]
    first = person.mentions[0]
    # "Seeing that he was strong, Sam hired Jo"
    near = [word for word in list(first.after())[:5] if word.low not in nouns.ANIMALS]
    unnamed = [word for word in near if word in scene.referents and not _is_owned(word, pronouns)]
    others = [word for word in first.after() if word in scene.named] + unnamed
    if any(scene.referents[word] is not person for word in others):
        yield from (word for word in free if word.precedes(first))
    objects = [word for word in pronouns if scene.roles[word] == "object"]
    if len(scene.people) > 1:
        # What happens to one person may be the other's doing, so a choice's object is either.
        if (
            objects == pronouns
            and scene.asks("happen", "before")
            and scene.topic not in person.mentions
        ):
            yield from (word for word in objects[:1] if word.in_choice)
        yield from (word for word in free if _leads_to_another(scene, person, word))
        yield from (word for word in objects if _has_unsure_subject(scene, word))
        yield from (
            word for word in scene.pronouns if _is_others_same_gender(scene, word, pronouns)
        )
    for word in scene.words:
        is_other_sex = pronouns and person.key in (
            MALE_NAMES if GENDER_OF[pronouns[0].low] == "she" else FEMALE_NAMES
        )
        if _is_one_of_several(scene, word) or (is_other_sex and nouns.is_several(word.low)):
            later = [each for each in free if word.precedes(each) and each.field == word.field]
            yield from (
                each for each in later if (each.prev.prev, each.prev.low) != (word, "of")
            )  # "one of her cats"


def _leads_to_another(scene: Scene, person: Person, pronoun: Word) -> bool:
    """Return whether another person follows, as in "Although Sam took her pen, Jo smiled"."""
    lead = list(pronoun.before())
    opens = bool(lead) and lead[-1].low in grammar.SUBORDINATORS and all(w.low != "," for w in lead)
    main = next((word.next for word in pronoun.after() if word.low == ","), pronoun)
    return (
        opens and scene.roles[pronoun] != "subject" and scene.named.get(main, person) is not person
    )


def _has_unsure_subject(scene: Scene, pronoun: Word) -> bool:
    """Return whether the subject may be misjudged, as in "Sam got hold of Jo to invite her"."""
    subject = scene.subject_of(pronoun)
    if subject.field != pronoun.field or is_finite(subject.next_past_adverbs().low):
        return False
    between = takewhile(subject.precedes, pronoun.before())
    return subject.prev.low == "of" or any(
        w.low in ("after", "before", "by", "while") for w in between
    )


def _is_others_same_gender(scene: Scene, word: Word, pronouns: list[Word]) -> bool:
    """Return whether a second "she" or "he" stands where two such people cannot be told apart."""
    is_same = bool(pronouns) and GENDER_OF[word.low] == GENDER_OF[pronouns[0].low]
    is_plain = word.field == CONTEXT and scene.roles[word] in ("object", "subject")
    return is_same and word not in pronouns and not is_plain


def _is_owned(noun: Word, pronouns: list[Word]) -> bool:
    return any(word in pronouns for word in list(noun.before())[:2])


def _is_one_of_several(scene: Scene, word: Word) -> bool:
    """Return whether the word picks one of a group: "the youngest ran", "one of the girls"."""
    is_ranked = word.prev.low in grammar.DETERMINERS and word.low.endswith(
        ("est", "first", "second", "third", "last")
    )
    if not (word.low in _ONE_OF_SEVERAL or is_ranked) or word.prev.low in ("no", "every"):
        return False
    if word.next.low == "of":
        among = list(word.after())[1:5]
        is_person = word.prev.low in grammar.COPULAS
        return not is_person and any(nouns.is_several(each.low) for each in among)
    has_group = any(nouns.is_several(each.low) and each.precedes(word) for each in scene.words)
    is_age = word.low in ("youngest", "oldest", "eldest", "elder", "younger")
    return (
        (has_group or is_age) and word.field == CONTEXT and is_finite(word.next_past_adverbs().low)
    )
