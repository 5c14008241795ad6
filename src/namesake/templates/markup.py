"""Make templates of items in which the user has written slots such as {name}."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from namesake.items.form import BRACES, FREE_SLOT
from namesake.items.item import Item
from namesake.templates.dropped import Unusable
from namesake.templates.english import grammar
from namesake.templates.english.lexicon import FEMALE_NAMES, WORDS, one_edit_apart
from namesake.templates.plain_text.gendered_nouns import own_nouns
from namesake.templates.plain_text.scene import Scene
from namesake.templates.plain_text.slots import Edit, agreement_edits, cut
from namesake.templates.template import (
    PRONOUN_ROLES,
    Case,
    NameSlot,
    Part,
    Pronouns,
    PronounSlot,
    Template,
    TitleSlot,
    VerbSlot,
    in_case,
    spell,
)

_CASES: tuple[Case, ...] = ("lower", "title", "upper")
_Slots = Mapping[str, Part]
_BASIC_SLOTS: _Slots = {
    **{in_case("name", case): NameSlot() for case in _CASES},
    **{in_case(role, case): PronounSlot(role, case) for role in PRONOUN_ROLES for case in _CASES},
}
_KEYWORDS = ("name", *PRONOUN_ROLES)
_OTHER_SYNTAXES = {*grammar.GENDER_OF, *grammar.THEY_FORMS, "pronoun", "subj", "obj", "poss"}
_ESCAPED = re.compile(r"\\(?=\{[^\W\d][\w -]+\})")
_VERB = re.compile(r"((?:[^\W\d_]|['\u2019])*)\|((?:[^\W\d_]|['\u2019])*)")
_AGREES = re.compile(r"(?i)(\w)\S*s(n.t)?\|\1\S*|e?s\||ies\|y|is\S*\|are\S*|\Ws\|\W[rv]e")
_UNBALANCED = re.compile(
    r"(?i)\{\{K\}\}|\{K\b(?![^{}]*\})|(?:^|\})[^{}]*?\bK\}".replace(
        "K", f"(?:{'|'.join(_KEYWORDS)})"
    )
)
_SYNTAX_HELP = "The slots are " + ", ".join(f"{{{word}}}" for word in _KEYWORDS) + " and {is|are}."


def slot_words(columns: Collection[str]) -> frozenset[str]:
    """Return the lower-case words that are slots, given the columns of the table of names."""
    return frozenset({*_KEYWORDS, "first", "last", "title", *columns})


def template_from_markup(
    item: Item, columns: Collection[str] = (), wanted: Collection[Pronouns] = ("she", "he")
) -> Template | None:
    """Return the template that the item's slots describe, or None if it has no slots."""
    slots = slots_for(columns)
    inside = [content for text in item.texts for content in BRACES.findall(text)]
    has_slots = any(content in slots for content in inside)
    for content in inside:
        if content not in slots and _is_misspelt_slot(content, has_slots):
            raise Unusable("bad_slot", f"{{{content}}} is not a slot. {_SYNTAX_HELP}")
    if any(_UNBALANCED.search(text) for text in item.texts):
        raise Unusable("bad_slot", f"A slot needs one brace on each side. {_SYNTAX_HELP}")
    if not has_slots:
        return None
    if not any(isinstance(slots.get(content), NameSlot) for content in inside):
        raise Unusable("bad_slot", "The item has a pronoun slot but no {name}.")
    return _template(item, slots, wanted)


def why_unknown_slot(item: Item, columns: Collection[str]) -> str | None:
    """Return a message if the item has a word in braces that nothing would fill."""
    slots = slots_for(columns)
    for text in item.texts:
        for word in BRACES.findall(text):
            slot = slots.get(word)
            if isinstance(slot, NameSlot) and slot.part not in ("name", *columns):
                return f"{{{word}}} needs an audit whose names have surnames."
        for word in FREE_SLOT.findall(text):
            if word not in slots:
                known = ", ".join(f"{{{each}}}" for each in sorted({"title", *columns}))
                return (
                    f"{{{word}}} is neither a slot nor a column of the names. {_SYNTAX_HELP} These "
                    f"names also fill {known}. Write \\{{{word}}} if it is text."
                )
    return None


def without_escapes(template: Template) -> Template:
    fields = tuple(
        tuple(_ESCAPED.sub("", part) if isinstance(part, str) else part for part in field)
        for field in template.fields
    )
    return replace(template, fields=fields)


def written_fields(item: Item) -> tuple[tuple[Part, ...], ...] | None:
    """Return a template's fields from the slots alone, without checking the words around them."""
    if not any(content in _BASIC_SLOTS for text in item.texts for content in BRACES.findall(text)):
        return None
    texts, edits = _fill_in(item, "Name", _BASIC_SLOTS)
    return cut(item.with_texts(texts), edits)


def slots_for(columns: Collection[str]) -> _Slots:
    """Return the slot for each word in braces. A column named title replaces Ms, Mr and Mx."""
    slots: dict[str, Part] = {in_case("title", case): TitleSlot() for case in _CASES}
    slots["TITLE"] = TitleSlot(case="upper")
    for column in sorted({"first", "last", *columns}):
        slots[column.upper()] = NameSlot(part=column, style="upper")
        slots[column] = slots[column.capitalize()] = NameSlot(part=column)
    return slots | dict(_BASIC_SLOTS)


def _is_misspelt_slot(content: str, has_slots: bool) -> bool:
    if _VERB.fullmatch(content) and content != "|":
        return False
    words = re.findall(r"[a-z]+", content.lower())
    if re.fullmatch(r"[\w\s/|.-]+", content) is None or not 0 < len(words) < 4:
        return False
    if has_slots and len(words) == 2 and re.search(r"[/|]", content):
        return True
    return any(
        word in _KEYWORDS
        or word in _OTHER_SYNTAXES
        or any(one_edit_apart(word, k) for k in _KEYWORDS)
        for word in (words if len(words) < 3 or "/" in content else [])
    )


def _template(item: Item, known: _Slots, wanted: Collection[Pronouns]) -> Template:
    # The rules read plain text, so a sample person stands in to find other names and the verbs.
    written = " ".join(item.texts).lower()
    sample = min(name for name in FEMALE_NAMES - WORDS if name not in written).capitalize()
    texts, edits = _fill_in(item, sample, known)
    plain = item.with_texts(texts)
    scene = Scene(plain)
    slots = {
        word: slot
        for field, start, end, slot in edits
        for word in scene.words
        if word.field == field and word.start < max(end, start + 1) and start < word.end
    }
    nouns = own_nouns(scene, slots)
    has_pronoun = any(isinstance(slot, PronounSlot | TitleSlot) for slot in slots.values())
    for noun, gender in nouns.items():  # the user's own words are never changed
        if noun not in slots and has_pronoun and set(wanted) != {gender}:
            raise Unusable("gendered_word", f'"{noun.text}" would stay while the pronouns change.')
    roles = {word: slot.role for word, slot in slots.items() if isinstance(slot, PronounSlot)}
    verbs, why_not_they = agreement_edits([w for w in roles if roles[w] == "subject"], marked=slots)
    return Template(
        id=item.id,
        fields=cut(plain, edits + verbs),
        label=item.label,
        gendered_noun=bool(nouns),
        other_names=tuple(person.name for person in scene.people if sample not in person.name),
        why_not_they=why_not_they,
        roles=item.roles,
    )


def _fill_in(item: Item, name: str, slots: _Slots) -> tuple[list[str], list[Edit]]:
    texts: list[str] = []
    edits: list[Edit] = []
    for field, marked in enumerate(item.texts):
        text, *rest = BRACES.split(marked)
        for content, following in zip(rest[::2], rest[1::2], strict=True):
            verb = _VERB.fullmatch(content) if content != "|" else None
            if item.roles and not _AGREES.fullmatch(content):  # a prompt may ask for {yes|no}
                verb = None
            slot = VerbSlot(verb[1], verb[2]) if verb else slots.get(content, f"{{{content}}}")
            filled = name if isinstance(slot, NameSlot) else spell(slot, "she")
            if not isinstance(slot, str):
                edits.append((field, len(text), len(text) + len(filled), slot))
            text += filled + following
        texts.append(text)
    return texts, edits
