"""Make an item's template, once a resolver has found whom its pronouns stand for."""

import re
from collections.abc import Collection, Container, Iterable

from namesake.items.item import Item
from namesake.templates.dropped import Unusable
from namesake.templates.english.agreement import verb_slots
from namesake.templates.english.grammar import GENDER_OF, Gender
from namesake.templates.english.words import QUESTION, Word, quote
from namesake.templates.plain_text import hazards
from namesake.templates.plain_text.ambiguity import KIN, check_ambiguity
from namesake.templates.plain_text.gendered_nouns import noun_slots
from namesake.templates.plain_text.people import Person
from namesake.templates.plain_text.scene import Owners, Scene, Unnamed
from namesake.templates.plain_text.singular_they import check_singular_they
from namesake.templates.template import NameSlot, Part, Pronouns, PronounSlot, Template, case_of

Edit = tuple[int, int, int, Part]  # field, start, end, and the slot that goes there


def candidates(scene: Scene, bystanders: Container[str] = ()) -> list[Person]:
    """Return whom the item may be about, with those in the question first."""
    people = [
        person
        for person in scene.people
        if person.is_first_name
        and scene.is_in_story(person)
        and person.name not in bystanders
        and person.key not in KIN
    ]
    return sorted(people, key=lambda one: all(word.field != QUESTION for word in one.mentions))


def make_template(
    scene: Scene,
    owners: Owners,
    people: list[Person],
    include_without_pronoun: bool,
    wanted: Collection[Pronouns],
) -> Template:
    """Return the template for the first usable one of `people`, or raise `Unusable`."""
    if not people:
        raise Unusable("no_person", "No first name of a person was found.")
    with_pronoun = [one for one in people if any(one in found for found in owners.values())]
    if not with_pronoun and not include_without_pronoun:
        if owners:
            raise Unusable("other_owner", "No gendered pronoun stands for a named person.")
        raise Unusable("no_pronoun", "The item has no gendered pronoun.")
    failures = []
    for person in with_pronoun or people[:1]:
        try:
            return _template_for(scene, owners, person, wanted)
        except Unusable as failure:
            failures.append(failure)
    raise failures[0]


def cut(item: Item, edits: Iterable[Edit]) -> tuple[tuple[Part, ...], ...]:
    """Return the item's fields, with slots in place of the edited stretches."""
    fields: list[list[Part]] = [[] for _ in item.texts]
    positions = [0] * len(fields)
    for field, start, end, slot in sorted(edits, key=lambda edit: edit[:3]):
        fields[field] += [item.texts[field][positions[field] : start], slot]
        positions[field] = end
    return tuple(
        tuple(part for part in [*parts, text[position:]] if part != "")
        for parts, text, position in zip(fields, item.texts, positions, strict=True)
    )


def agreement_edits(
    subjects: list[Word], marked: Iterable[Word] = ()
) -> tuple[list[Edit], str | None]:
    """Return the verb slots that "they" needs, and the reason if it cannot be used."""
    try:
        slots = verb_slots(subjects, set(marked))
    except Unusable as failure:
        return [], failure.detail
    return [(word.field, word.start, word.end, slot) for word, slot in slots.items()], None


def _template_for(
    scene: Scene, owners: Owners, person: Person, wanted: Collection[Pronouns]
) -> Template:
    pronouns = _own_pronouns(scene, owners, person)
    edits: list[Edit] = [name_edit(scene, person, word) for word in person.mentions]
    for word in pronouns:
        role = scene.roles[word]
        if role is None:
            raise Unusable(
                "uncertain_role", f"The role of the pronoun in {quote(word)} is unclear."
            )
        edits.append((word.field, word.start, word.end, PronounSlot(role, case_of(word.text))))
    gender = GENDER_OF[pronouns[0].low] if pronouns else None
    hazards.check_name(scene, person)
    hazards.check_pronouns(scene, pronouns)
    check_ambiguity(scene, person, pronouns)
    if pronouns:
        check_singular_they(scene, person, pronouns)
    nouns, shown = noun_slots(scene, person.mentions + pronouns, gender, wanted)
    edits += [(word.field, word.start, word.end, slot) for word, slot in nouns.items()]
    verbs, why_not_they = agreement_edits([w for w in pronouns if scene.roles[w] == "subject"])
    template = Template(
        id=scene.item.id,
        fields=cut(scene.item, edits + verbs),
        label=scene.item.label,
        name=person.name,
        pronouns=gender,
        gendered_noun=bool(nouns),
        other_names=tuple(other.name for other in scene.people if other is not person),
        why_not_they=why_not_they,
        roles=scene.item.roles,
    )
    _check_round_trip(scene.item, template, person, shown or "she")
    return template


def _own_pronouns(scene: Scene, owners: Owners, person: Person) -> list[Word]:
    """Return the person's pronouns, or raise `Unusable` if any pronoun's owner is in doubt."""
    pronouns = [word for word, found in owners.items() if person in found]
    genders = {GENDER_OF[word.low] for word in pronouns}
    for word, found in owners.items():
        gender = GENDER_OF[word.low]
        # In "His dog ran off, so Kai called his mother", the stranger may well be Kai.
        could_match = gender in genders if genders else scene.roles[word] != "object"
        if (person in found and len(found) > 1) or (Unnamed("", gender) in found and could_match):
            detail = f'{quote(word)} may be about "{person.name}" or someone else.'
            raise Unusable("uncertain_owner", detail)
    # If anyone has both genders, some pronoun has gone to the wrong owner or is a slip.
    for anyone in scene.people:
        if len({GENDER_OF[word.low] for word, found in owners.items() if found == {anyone}}) > 1:
            detail = f'Both "she" and "he" seem to stand for "{anyone.name}".'
            raise Unusable("mixed_pronouns", detail)
    return pronouns


def name_edit(scene: Scene, person: Person, word: Word) -> tuple[int, int, int, NameSlot]:
    end = word.start + len(person.name)
    mark = word.next
    # After an opening quotation mark, the apostrophe closes it.
    quoted = re.search(r"(^|\s)['\u2018]", scene.item.texts[word.field][: word.start])
    if end == word.end and word.is_genitive and mark.low == "'" and not quoted:
        return (word.field, word.start, mark.end, NameSlot(mark.text))
    return (word.field, word.start, end, NameSlot())


def _check_round_trip(item: Item, template: Template, person: Person, gender: Gender) -> None:
    filled = template.fill(person.name, gender)
    spans = template.name_spans(person.name, gender)
    for original, text, names in zip(item.texts, filled.texts, spans, strict=True):
        for start, end in names:
            if original[start:end].lower() != person.key:
                raise Unusable("name_variant", f'"{person.name}" is written in more than one way.')
            text = text[:start] + original[start:end] + text[end:]
        if text != original:
            raise Unusable("malformed_pronoun", "A pronoun has capitals that a slot cannot keep.")
