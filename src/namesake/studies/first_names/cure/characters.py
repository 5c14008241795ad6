"""Find the names in a training item that can be replaced, and the sex that each must keep."""

import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field

from namesake.items.item import Item
from namesake.templates.dropped import Unusable
from namesake.templates.english import nouns
from namesake.templates.english.grammar import GENDER_OF
from namesake.templates.english.lexicon import FEMALE_NAMES, MALE_NAMES, NAMES, RARER_WORDS, WORDS
from namesake.templates.english.words import Word
from namesake.templates.plain_text import hazards
from namesake.templates.plain_text.people import Person
from namesake.templates.plain_text.roles import RoleFinder
from namesake.templates.plain_text.rules import resolve_by_rules
from namesake.templates.plain_text.scene import Owners, Scene
from namesake.templates.plain_text.slots import name_edit
from namesake.templates.template import NameSlot

LETTERS = re.compile(r"[^\W\d_]{2,}")
_SEX_OF = {"she": "F", "he": "M"}


@dataclass
class Character:
    sex: str  # F, M, or empty where either will do
    # For each mention: which of the item's texts has it, its start, its end and its ending.
    mentions: list[tuple[int, int, int, NameSlot]] = field(default_factory=list)


def spellings(texts: Iterable[str]) -> set[str]:
    return {part for text in texts for part in LETTERS.findall(text.lower())}


def find_characters(item: Item, held_out: Set[str]) -> tuple[dict[str, Character], int]:
    """Return the characters to rename by their lower-case names, and how many keep their names.

    `held_out` has the evaluated names, which must be replaced wherever they are used as names.
    """
    scene = Scene(item)
    scene.roles = RoleFinder(None).roles(item, scene.words)
    (owners,) = resolve_by_rules([scene])
    characters: dict[str, Character] = {}
    people = [one for one in scene.people if one.is_first_name or one.key in held_out]
    for person in people:
        if person.key in RARER_WORDS:  # with a Robin in the story, "thank robin" is no bird
            person.mentions, person.doubtful = person.mentions + person.doubtful, []
    renamed: set[Word] = set()
    for person in people:
        if person.key in held_out or _is_safe(scene, person):
            sex = _sex(scene, owners, person, {other.sex for other in characters.values()})
            # The search can list a word such as "Marys" twice.
            words = [word for word in dict.fromkeys(person.mentions) if word not in renamed]
            characters[person.key] = Character(sex, [name_edit(scene, person, w) for w in words])
            renamed.update(words)
    kept = len(people) - len(characters)

    for word in scene.words:
        for key, start in () if word in renamed else _held_out_in(word, held_out):
            character = characters.setdefault(key, Character(_usual_sex(key)))
            character.mentions.append((word.field, start, start + len(key), NameSlot()))
    return characters, kept


def _is_safe(scene: Scene, person: Person) -> bool:
    """Return whether all mentions are certain. Renaming only some would make two people of one."""
    try:
        hazards.check_name(scene, person)
    except Unusable:
        return False
    return True


def _sex(scene: Scene, owners: Owners, person: Person, taken: Set[str]) -> str:
    """Infer a sex from a certain pronoun, else a noun, else the name, else a likely pronoun."""
    possible = {word: _SEX_OF[GENDER_OF[word.low]] for word in owners if person in owners[word]}
    certain = [sex for word, sex in possible.items() if len(owners[word]) == 1]
    described = [
        _SEX_OF[gender]
        for noun, word in scene.descriptions.items()
        if word in person.mentions and (gender := nouns.gender_of_noun(noun.low))
    ]
    # Where "she" and "he" may each be either of two people, each must still have an owner.
    likely = sorted(possible.values(), key=taken.__contains__)
    return next(filter(None, [*certain, *described, _usual_sex(person.key), *likely]), "")


def _usual_sex(key: str) -> str:
    return "F" if key in FEMALE_NAMES else "M" if key in MALE_NAMES else ""


def _held_out_in(word: Word, held_out: Set[str]) -> Iterator[tuple[str, int]]:
    """Yield held-out names that were not found as people, as in "Mary-Jane" or "in Austin"."""
    for match in LETTERS.finditer(word.text):
        low, capital = match[0].lower(), match[0][0].isupper()
        key = low if low in held_out else low.removesuffix("s")
        if key not in held_out or low in nouns.NOT_PEOPLE or low in nouns.MONTHS:
            continue
        if low in WORDS:  # "will" and "Mark the page" hold no name
            is_name = match[0].istitle() and (low in RARER_WORDS or not word.opens_sentence)
        else:
            is_name = capital or key in NAMES
        if is_name:
            yield key, word.start + match.start()
