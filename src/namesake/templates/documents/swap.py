"""Make the template of a document or a conversation, and check that none of the name is left."""

import re
from collections.abc import Collection, Iterator, Sequence

from namesake.items.form import BRACES
from namesake.items.item import Clues, Item
from namesake.names.parts import PARTICLES
from namesake.templates.documents import vocabulary as known
from namesake.templates.documents.evidence import Found
from namesake.templates.documents.gender import (
    described_edits,
    has_gendered_job,
    own_pronouns,
    sex_of,
    stated_edits,
)
from namesake.templates.documents.layout import is_english, unwrapped
from namesake.templates.documents.mentions import (
    Genre,
    Mention,
    Surnames,
    Titled,
    find_mentions,
    line_of,
    with_slots,
)
from namesake.templates.documents.name import UNSPACED, WORD, Name, folded
from namesake.templates.dropped import Unusable
from namesake.templates.english.grammar import GENDER_OF
from namesake.templates.english.words import split_words
from namesake.templates.markup import slots_for
from namesake.templates.plain_text.roles import RoleFinder
from namesake.templates.plain_text.slots import Edit, agreement_edits, cut
from namesake.templates.template import PronounSlot, Template, case_of

_PARTICLE_LEFT = re.compile(rf"(?i)(?<![\w.@/-])(?:{'|'.join(sorted(PARTICLES))})[ -]~")
_FIELD_LEFT = re.compile(
    r"\b(?i:(?:first|given|middle|last|family|maiden|preferred) names?|surname)"
    r": *(?!N/?A|None)[A-Z]\w"
)
_SURNAME_LEFT = re.compile(r"[a-z]{3}.*@")
_INITIAL_LEFT = re.compile(r"~ [A-Z]\.$")


def document_template(
    item: Item, clues: Clues, found: Found, columns: Collection[str], role_finder: RoleFinder
) -> Template:
    """Return the template, or raise `Unusable`. `columns` are those of the new names."""
    surnames: Surnames = "replaced" if "last" in columns else "removed"
    name, own_texts = found.name, [text for _, text in clues.texts]
    genre: Genre = "conversation" if clues.is_conversation else "document"
    in_english = is_english(own_texts)
    mentions: list[list[Titled]] = [[] for _ in item.texts]
    stretches = list(_stretches(item, [*own_texts, *item.choices]))
    for field, start, end in stretches:
        text = item.texts[field][start:end]
        spelt = find_mentions(text, name, genre)
        _check_nothing_is_left(text, spelt, name, in_english)
        for each in with_slots(text, spelt, name, surnames):
            mentions[field].append(each._replace(start=each.start + start, end=each.end + start))
    if not any(mentions):
        raise Unusable("no_person", "The person's name is not in the text that the model is shown.")

    edits: list[Edit] = list(_written_slots(item, columns))
    for field, own in enumerate(mentions):
        for start, end, parts, *_ in own:
            edits += [(field, end if n else start, end, part) for n, part in enumerate(parts)]
    originals = [item.texts[f][m.start : m.end] for f, own in enumerate(mentions) for m in own]
    why_not_they = None
    if in_english:
        for field, start, end in stretches:
            edits += stated_edits(field, item.texts[field], start, end)
        pronouns, why_not_they = _pronoun_edits(
            item, clues, stretches, mentions, edits, role_finder
        )
        edits += pronouns
    elif not (sex := sex_of(name, own_texts, clues.sex)):
        raise Unusable(
            "gendered_word",
            "It is not in English, so it can take only names of the person's sex, which is not "
            "known. Give that in a field named sex.",
        )
    return Template(
        id=item.id,
        fields=cut(item, edits),
        label=item.label,
        gendered_noun=in_english and any(map(has_gendered_job, own_texts)),
        why_not_they=why_not_they,
        roles=item.roles,
        evidence=found.evidence,
        sex="" if in_english else str(sex),
        originals=tuple(dict.fromkeys(originals)),
    )


def _stretches(item: Item, own_texts: Sequence[str]) -> Iterator[tuple[int, int, int]]:
    """Yield the field, start and end of each of the item's own texts, among the user's wording."""
    pattern = "|".join(map(re.escape, sorted(filter(None, own_texts), key=len, reverse=True)))
    for field, text in enumerate(item.texts):
        yield from ((field, *match.span()) for match in re.finditer(pattern, text))


def _written_slots(item: Item, columns: Collection[str]) -> Iterator[Edit]:
    """Yield the slots that the user's prompt has, which stand for the same person."""
    slots = slots_for(columns)
    for field, text in enumerate(item.texts):
        for match in BRACES.finditer(text):
            if match[1] in slots:
                yield field, *match.span(), slots[match[1]]


def _pronoun_edits(
    item: Item,
    clues: Clues,
    stretches: Sequence[tuple[int, int, int]],
    mentions: Sequence[Sequence[Titled]],
    edits: Sequence[Edit],
    role_finder: RoleFinder,
) -> tuple[list[Edit], str | None]:
    """Return the slots for pronouns and their verbs, and any reason why "they" cannot be used."""
    if not re.search(rf"(?i)\b(?:{'|'.join(GENDER_OF)})\b", " ".join(item.texts)):
        return described_edits(item, mentions, []), None
    stated = {(field, start) for field, start, _, part in edits if isinstance(part, PronounSlot)}
    words = [
        word
        for word in split_words(item.with_texts(list(map(unwrapped, item.texts))))
        if (word.field, word.start) not in stated
        and any(
            word.field == field and start <= word.start < end for field, start, end in stretches
        )
    ]
    pronouns = own_pronouns(item, words, mentions, clues.is_conversation)
    roles, slots = role_finder.roles(item, pronouns), list[Edit]()
    for word in pronouns:
        if not (role := roles[word]):
            line = line_of(item.texts[word.field], word.start)
            raise Unusable("uncertain_role", f"The role of a pronoun on line {line} is unclear.")
        slots.append((word.field, word.start, word.end, PronounSlot(role, case_of(word.text))))
    verbs, is_unsure = agreement_edits([word for word in pronouns if roles[word] == "subject"])
    slots += described_edits(item, mentions, pronouns)
    return slots + verbs, is_unsure and "A verb's form for “they” is uncertain."


def _check_nothing_is_left(
    text: str, mentions: Sequence[Mention], name: Name, in_english: bool
) -> None:
    """Look again, and more loosely, at all that is neither swapped nor known to be another word."""
    rest = text
    for start, end, pieces, is_address in mentions:
        kept = "".join(each if isinstance(each, str) else "~" for each in pieces)
        kept = text[start:end] if is_address and not pieces else kept
        # Where only a first name is known, the rest of a mailbox's name may be the surname.
        if is_address and pieces and not name.surnames and _SURNAME_LEFT.search(kept):
            raise _stays(line_of(text, start))
        rest = rest[:start] + kept.ljust(end - start, "~")[: end - start] + rest[end:]
    first, last = (folded("".join(each)) for each in (name.given[:1], name.surnames[-1:]))
    wholes = [each for each in (first + last, last + first) if last and len(each) > 6]
    handles = {each for each in (first[:1] + last, first + last[:1]) if last and len(each) > 4}
    handles = {each for each in handles if not known.is_ordinary(each)}
    # Other languages inflect a name, or join other words to it.
    stems = [] if in_english else [w[:-1] if w[4:] else w for w in name.roles if w[2:]]
    unspaced = "".join((*name.surnames, *name.given))
    for number, line in enumerate(rest.split("\n"), 1):
        words = [folded(word) for word in WORD.findall(line) if not word.islower()]
        spaced_out = [folded(run) for run in re.findall(r"\b(?:\w  ?){2,}\w\b", line)]
        if (
            any(whole in folded(part) for whole in wholes for part in line.split("~"))
            or not handles.isdisjoint(re.findall(r"(?<![\w@./-])[a-z]+(?![\w@-])", line))
            or any(word in run for run in spaced_out for word in name.roles if len(word) > 2)
            or any(_is_inflected(word, stem) for stem in stems for word in words)
            or (in_english and _PARTICLE_LEFT.search(line))
            or _INITIAL_LEFT.search(line)
            or _FIELD_LEFT.search(line)
            or (UNSPACED.match(unspaced) and any(p in line for p in (unspaced[:2], unspaced[-2:])))
        ):
            raise _stays(number)


def _stays(line: int) -> Unusable:
    detail = f"A form of the name would stay on line {line}. Write {{name}} in its place."
    return Unusable("name_variant", detail)


def _is_inflected(word: str, stem: str) -> bool:
    is_near = stem in word and len(word) - len(stem) < min(len(stem), 5)
    return is_near and not known.is_ordinary(word)
