"""Turn the person's gendered nouns and titles into slots, or drop the item if one would stay."""

from collections.abc import Collection, Iterator

from namesake.templates.dropped import Unusable
from namesake.templates.english import grammar, nouns
from namesake.templates.english.grammar import Gender, word_set
from namesake.templates.english.lexicon import is_finite, is_gerund, is_past
from namesake.templates.english.words import EDGE, Word, quote
from namesake.templates.plain_text.scene import Scene
from namesake.templates.template import NounSlot, Pronouns, case_of, in_case

# For she, he and they. The first row that has a word gives its other forms.
_FORMS = [
    (*row.split("/"), "")[:3]
    for row in """
    ms/mr/mx mrs/mr/mx woman/man/person girl/boy girl/guy/person lady/gentleman/person
    mother/father/parent mom/dad/parent mum/dad/parent daughter/son/child sister/brother/sibling
    wife/husband/spouse girlfriend/boyfriend/partner grandmother/grandfather/grandparent
    grandma/grandpa/grandparent granddaughter/grandson/grandchild aunt/uncle niece/nephew
    widow/widower queen/king princess/prince waitress/waiter/server actress/actor/actor
    hostess/host/host heroine/hero/hero saleswoman/salesman/salesperson
    businesswoman/businessman/businessperson chairwoman/chairman/chair
    spokeswoman/spokesman/spokesperson policewoman/policeman mailwoman/mailman female/male
    """.split()  # noqa: SIM905
]
_TITLE_FORMS = [("lady", "lord", ""), ("dame", "sir", ""), ("miss", "mr", "mx")]
_TITLES: dict[str, Gender] = {
    **dict.fromkeys(["lady", "dame", "miss"], "she"),
    **dict.fromkeys(["lord", "sir"], "he"),
}
_LINKING = grammar.COPULAS | word_set("as like stay stayed remain remains elected crowned turned")
_PREGNANCY_WORDS = word_set(
    "pregnant pregnancy breastfeed breastfeeding maternity miscarriage birth"
)
_IN_PHRASE = grammar.DETERMINERS | grammar.ADVERBS | {"'s"}


def own_nouns(scene: Scene, own: Collection[Word]) -> dict[Word, Gender]:
    """Return the gendered nouns that surely describe the person, whose words are `own`."""
    found = {
        noun: gender
        for noun, word in scene.descriptions.items()
        if word in own and (gender := nouns.gender_of_noun(noun.low))
    }
    titles = (word.prev for word in own if word.prev.low in _TITLES and word.prev.text.istitle())
    return found | {word: _TITLES[word.low] for word in titles if not word.in_choice}


def noun_slots(
    scene: Scene, own: Collection[Word], gender: Gender | None, wanted: Collection[Pronouns]
) -> tuple[dict[Word, NounSlot], Gender | None]:
    """Return a slot for each of the person's gendered nouns, and their gender if it is known."""
    sure = own_nouns(scene, own)
    genders = {*sure.values(), *filter(None, [gender])}
    if len(genders) > 1:
        odd = next(noun for noun in sure if sure[noun] != (gender or "she"))
        raise Unusable("gendered_word", f"{quote(odd)} gives the person a second gender.")
    gender = next(iter(genders), None)
    for word, meant in _possibly_own_words(scene, own, sure):
        if gender in (None, meant) and set(wanted) != {meant}:
            raise Unusable(
                "gendered_word", f"{quote(word)} may be about the person, and would stay."
            )
    slots = {}
    for noun, meant in sure.items():
        column = ("she", "he").index(meant)
        rows = _TITLE_FORMS + _FORMS if noun.next in own else _FORMS
        row = next((row for row in rows if row[column] == noun.low), ("", "", ""))
        forms = dict(zip(("she", "he", "they"), row, strict=True)) | {meant: noun.low}
        if lacking := [pronouns for pronouns in wanted if not forms[pronouns]]:
            raise Unusable("gendered_word", f'"{noun.text}" has no form for {lacking[0]}.')
        spelt = {key: in_case(form or noun.low, case_of(noun.text)) for key, form in forms.items()}
        slots[noun] = NounSlot(**spelt | {meant: noun.text})
    return slots, gender


def _possibly_own_words(
    scene: Scene, own: Collection[Word], sure: Collection[Word]
) -> Iterator[tuple[Word, Gender]]:
    for word in scene.words:
        if word.low in _PREGNANCY_WORDS and (
            word.low != "birth" or word.prev.low.startswith(("gav", "giv"))
        ):
            if word.prev in own or scene.subject_of(word) in own:
                yield word, "she"
        elif word in sure or word in scene.descriptions or word in scene.named:
            continue
        elif gender := nouns.gender_of_noun(word.low):
            is_repeat = any(word.low == each.low for each in sure) and word.prev.low == "the"
            if is_repeat or (not word.is_genitive and _may_describe(scene, own, word)):
                yield word, gender
        elif gender := nouns.gender_of_noun(_singular(word.low)):
            phrase, opener = _phrase(word)  # "one of the best waitresses", "the other girls"
            follows_one_of = (opener.prev.low, opener.low) == ("one", "of")
            is_one = follows_one_of and opener.prev.prev.low in _LINKING
            if is_one or not {"other", "fellow"}.isdisjoint(each.low for each in phrase):
                yield word, gender


def _may_describe(scene: Scene, own: Collection[Word], noun: Word) -> bool:
    phrase, opener = _phrase(noun)
    words = {word.low for word in phrase}
    acts = is_finite(noun.next_past_adverbs().low)
    if opener.low in _LINKING and not acts:
        is_liked = opener.low == "like" and (opener.prev.low in ("n't", "not", "to", "would"))
        is_liked |= opener.low == "like" and not words & {"a", "an"}  # "like her mother"
        subject = scene.subject_of(opener.next)
        return not is_liked and opener.prev.low != "there" and (subject in own or not subject)
    if (opener.prev if opener.low == "," else opener) in own:  # "Sam the waiter"
        return "the" in words if opener.low != "," else not acts and bool(words & grammar.ARTICLES)
    if noun.next.low == "," and noun.next.next in own and not opener:  # "A keen boy, Sam ran"
        return True
    # "Sam fell. The poor boy cried."
    earlier = [word for word in scene.words if word.precedes(noun)]
    is_new = all(word.low != noun.low for word in earlier)
    is_later = any(word in own and word not in set(noun.before()) for word in earlier)
    return acts and is_new and is_later and bool(words & {"the", "this", "that"})


def _phrase(noun: Word) -> tuple[list[Word], Word]:
    """Return the words before the noun in its phrase, and the word before those."""
    phrase: list[Word] = []
    for word in noun.before():
        is_owner = word.is_genitive and word.next in phrase
        is_closed = bool(phrase) and phrase[-1].low in grammar.DETERMINERS
        is_verb = word.low in _LINKING - {"'s"} or is_past(word.low) or is_gerund(word.low)
        is_verb = is_verb and word.prev.low not in grammar.DETERMINERS
        is_open = word.is_word and word.low not in grammar.FUNCTION_WORDS and not is_verb
        if not is_owner and (is_closed or not (is_open or word.low in _IN_PHRASE)):
            return phrase, word if not word.low.endswith("ly") else word.prev
        phrase.append(word)
    return phrase, EDGE


def _singular(word: str) -> str:
    endings = {"men": "man", "ives": "ife", "ies": "y", "sses": "ss", "s": ""}
    for plural, singular in endings.items():
        if word.endswith(plural):
            return word.removesuffix(plural) + singular
    return ""
