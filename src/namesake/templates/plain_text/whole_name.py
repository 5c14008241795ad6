"""Handle a person in plain text who has a surname: "Ms. Walsh", "emily.walsh@example.com"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from namesake.items.item import Item
from namesake.templates.dropped import Unusable
from namesake.templates.english import grammar, nouns
from namesake.templates.english.lexicon import NAMES, WORDS
from namesake.templates.plain_text.people import Person
from namesake.templates.template import (
    WHOLE,
    NameSlot,
    Part,
    Style,
    Template,
    TitleSlot,
    case_of,
    handle,
)

_GENDERS = {"ms": "she", "mrs": "she", "miss": "she", "mr": "he", "mx": None}
_TITLE = r"(?P<title>M(?:s|rs|r|x|iss|S|RS|R|X|ISS))(?P<dot>\.?) "
_PARTICLE = re.compile(r"van|von|de[lrn]?|d[aiou]s?|l[ae]|ter|bin|al|el")
_NEXT_WORD = re.compile(r" ([^\W\d_]+(?:['\u2019-][^\W\d_]{2,})*)(\.?)")
# An e-mail address, a link or a handle, in which a name is spelt without spaces.
_ADDRESS = r"(?P<address>(?<![\w.+-])(?:[\w.+-]*@[\w.-]*\w|[\w.:/-]+\.[a-z]{2,}(?:/[\w./-]*\w)?))"
_LETTERS = re.compile(r"([^\W\d_]+)")
_STAND_IN = "\ue000"  # replaces an address while the rules read the text
_KNOWN_NAME = "Kendall"  # replaces a first name that the rules do not know
_MAIL = re.compile(r"(?<![\w.+-])([^\W\d_]{2,})[._-]([^\W\d_]{2,})\d*@")
_HEADING = re.compile(r"(?im)(?:\A|^[*#_ ]*(?:full )?name[*_]*:)[*#_ ]*(\w[\w'-]+)( .*?)[*_ ]*$")


class _Mention(NamedTuple):
    parts: tuple[Part, ...]
    is_address: bool = False
    gender: str | None = None  # as its title shows


@dataclass(frozen=True)
class WholeName:
    short: str  # the first name that stands for each mention
    written: str  # the fullest form
    shortened: Item
    mentions: list[list[_Mention]]  # a list for each field

    def restore(self, template: Template) -> Template | Unusable:
        """Put the fuller mentions back, as slots, into the template of the shortened item."""
        titled = {mention.gender for field in self.mentions for mention in field}
        if len({template.pronouns, *titled} - {None}) > 1:
            detail = f'The titles and pronouns of "{self.written}" differ, as if for two people.'
            return Unusable("shared_name", detail)
        fields = []
        for field, mentions in zip(template.fields, self.mentions, strict=True):
            pieces = [piece for part in field for piece in _split(part)]
            places = [i for i, p in enumerate(pieces) if isinstance(p, NameSlot) or p == _STAND_IN]
            if [pieces[i] == _STAND_IN for i in places] != [each.is_address for each in mentions]:
                detail = f'Not every mention of "{self.written}" is certain.'
                return Unusable("uncertain_name", detail)
            put = dict(zip(places, mentions, strict=True))
            parts = [p for i, x in enumerate(pieces) for p in (put[i].parts if i in put else [x])]
            fields.append(tuple(_joined(parts)))
        return replace(template, fields=tuple(fields), name=self.written)


def find_whole_name(
    item: Item, person: Person | None, has_surnames: bool
) -> WholeName | Unusable | None:
    """Return the person's fuller mentions, or None if slots for the first name are enough.

    `has_surnames` says whether the new names have surnames. A name that heads the item or is in its
    e-mail address is preferred to `person`, who may be "Austin, Texas".
    """
    if owner := owner_of(item.context):
        first, fullest = owner
    elif person:
        first = person.name
        fullest = max((_words_after(item.texts[w.field], w.end) for w in person.mentions), key=len)
    else:
        return None
    is_found = person is not None and person.key == first.lower()
    name = _Name(first, *_middle_and_last(fullest), has_surnames)
    known = first if is_found else _KNOWN_NAME
    found = [list(name.pattern.finditer(text)) for text in item.texts]
    matches = [match for field in found for match in field]
    texts, mentions = [], []
    try:
        in_address = any(match["address"] and name.address(match[0]) for match in matches)
        is_titled = any(match["title"] and match["last"] for match in matches)
        if is_found and not (in_address or is_titled or (name.last and has_surnames)):
            return None
        for text, field in zip(item.texts, found, strict=True):
            own = [(match, mention) for match in field if (mention := name.mention(match))]
            for match, mention in reversed(own):
                short = _STAND_IN if mention.is_address else known
                text = text[: match.start()] + short + text[match.end() :]
            texts.append(text)
            mentions.append([mention for _, mention in own])
    except Unusable as failure:
        return failure
    proper = [word.lower() for word in fullest if len(word) > 2 and word[0].isupper()]
    if not owner and len(proper) > 1 and proper[0] in WORDS and proper[0] not in NAMES:
        return Unusable("uncertain_name", f'"{first} {" ".join(fullest)}" may not be one name.')
    shortened = item.with_texts(texts)
    return WholeName(known, " ".join([first, *fullest]), shortened, mentions)


@dataclass(frozen=True)
class _Name:
    first: str
    middle: str
    last: str
    replaces_last: bool

    @property
    def pattern(self) -> re.Pattern[str]:
        first, middle, last = map(_any_case, (self.first, self.middle, self.last))
        # Maria Garcia Lopez is also Ms. Garcia.
        words = [w for w in f"{self.middle} {self.last}".split() if len(w) > 2 and w[0].isupper()]
        alone = "|".join([last, *map(_any_case, words)])
        whole = rf"(?P<first>{first})(?P<rest>(?: {middle})? {last})?"
        return re.compile(
            rf"{_ADDRESS}|(?<![\w-])(?:{_TITLE})?(?:{whole}|(?P<last>{alone}))(?![\w-])"
            r"(?P<mark>(?<=s)['\u2019](?= \w))?"
        )

    def mention(self, match: re.Match[str]) -> _Mention | None:
        if match["address"]:
            parts = self.address(match[0])
            return _Mention(parts, is_address=True) if parts else None
        if match["last"] and not match["title"]:
            self._check_lone_surname(match)
        word, mark = match["first"] or match["last"], match["mark"] or ""
        style: Style = "upper" if word.isupper() and len(word) > 2 else ""
        kept = ("" if self.replaces_last else match["rest"] or match["last"]) or ""
        if match["last"] and kept:
            parts = (kept + mark,)
        elif kept:
            parts = (NameSlot("", "first", style), kept + mark)
        else:
            part = "last" if match["last"] else WHOLE if match["rest"] else "first"
            parts = (NameSlot(mark, part if self.last else "name", style),)
        if not (title := match["title"]):
            return _Mention(parts)
        slot = TitleSlot(bool(match["dot"]), case_of(title))
        return _Mention((slot, " ", *parts), gender=_GENDERS[title.lower()])

    def address(self, text: str) -> tuple[Part, ...]:
        """Return the address as text and slots, or nothing if it does not spell the name."""
        first, last = handle(self.first), handle(self.last)
        spellings: dict[str, list[tuple[str, Style]]] = {first: [("first", "handle")]}
        if last:
            spellings |= {
                last: [("last", "handle")],
                first + last: [("first", "handle"), ("last", "handle")],
                last + first: [("last", "handle"), ("first", "handle")],
                first[0] + last: [("first", "initial"), ("last", "handle")],
                first + last[0]: [("first", "handle"), ("last", "initial")],
                last + first[0]: [("last", "handle"), ("first", "initial")],
            }
        # A host such as brown.edu is not about the person, unless it holds the whole name.
        host = re.search(r"[\w-]+(?:\.[\w-]+)+", text.split("@")[-1])
        theirs = host[0] if host and not (first in host[0] and last in host[0]) else ""
        head, theirs, tail = text.rpartition(theirs) if theirs else (text, "", "")
        pieces = [*_LETTERS.split(head), theirs, *_LETTERS.split(tail)]
        for piece in pieces:
            spelt = any(len(each) > 3 and each in piece.lower() for each in (first, last))
            if spelt and piece.lower() not in spellings:
                detail = f'"{text}" may or may not spell "{self.first} {self.last}".'
                raise Unusable("name_variant", detail)
        if not any(piece.lower() in spellings for piece in pieces):
            return ()
        if last:
            spellings |= {last[0]: [("last", "initial")], first[0]: [("first", "initial")]}
        parts: list[Part] = []
        for piece in pieces:
            if piece.lower() not in spellings:
                parts.append(piece)
            for part, style in spellings.get(piece.lower(), []):
                slot = NameSlot("", part, style)
                stays = part == "last" and not self.replaces_last
                parts.append(slot.text("", {"last": self.last}) if stays else slot)
        return tuple(parts)

    def _check_lone_surname(self, match: re.Match[str]) -> None:
        """Drop the item if a surname may be someone else's, as in Tom Walsh or Walsh College."""
        earlier = match.string[max(match.start() - 40, 0) : match.start()]
        before = re.search(r"(\w+)(\.?) \Z", earlier)
        after = _NEXT_WORD.match(match.string, match.end())
        is_titled = before and before[1].lower() in nouns.TITLES
        beside = [each[1] for each in (before, after) if each and not (each is before and each[2])]
        in_name = any(w[0].isupper() and w.lower() not in grammar.FUNCTION_WORDS for w in beside)
        if not is_titled and (in_name or self.last.lower() in WORDS):
            detail = f'"{match[0]}" on its own may or may not be "{self.first} {self.last}".'
            raise Unusable("uncertain_name", detail)


def owner_of(text: str) -> tuple[str, list[str]] | None:
    """Return the first name and other words of a name that is a heading or is in an address."""
    for match in _HEADING.finditer(text):
        rest = _words_after(text, match.end(1))
        is_name = ":" in match[0] or match[1].lower() in NAMES
        if rest and match[2].split() == rest and match[1][0].isupper() and is_name:
            return match[1], rest
    for pair in _MAIL.findall(text):
        for first, last in (pair, pair[::-1]):
            whole = rf"(?<![\w.@/-])({first})(?= (?:\S+ )?{last}\b)|\b({last}), ({first})\b"
            if (spelt := re.search(whole, text, re.IGNORECASE)) and spelt[0][0].isupper():
                if spelt[1]:
                    return spelt[1], _words_after(text, spelt.end())
                return spelt[3], [spelt[2]]
    return None


def _any_case(text: str) -> str:
    spellings = dict.fromkeys((text, text.title(), text.upper()))
    return f"(?:{'|'.join(map(re.escape, spellings))})" if text else "(?!)"


def _words_after(text: str, position: int) -> list[str]:
    """Return the rest of a name after `position`: initials, particles and up to two words."""
    words: list[str] = []
    proper: list[str] = []
    for match in _following(text, position):
        word, low = match[1], match[1].lower()
        if len(word) == 1 and word.isupper() and not proper and (match[2] or word != "I"):
            words.append(word + match[2])
            continue
        if _PARTICLE.fullmatch(word):
            words.append(word)
            continue
        is_word = low in grammar.FUNCTION_WORDS or low in nouns.NOT_PEOPLE
        # After "Emily Walsh" comes "Software Engineer", but after "Emily Rose" comes "Brown".
        is_past_name = bool(proper) and low in WORDS and proper[-1].lower() not in NAMES
        if not word[0].isupper() or is_word or is_past_name or len(proper) == 2:
            break
        words.append(word)
        proper.append(word)
        if match[2]:
            break
    return words[: words.index(proper[-1]) + 1] if proper else []


def _following(text: str, position: int) -> Iterator[re.Match[str]]:
    while match := _NEXT_WORD.match(text, position):
        yield match
        position = match.end()


def _middle_and_last(words: list[str]) -> tuple[str, str]:
    given = [
        len(word.rstrip(".")) == 1 or (word[0].isupper() and word.lower() in NAMES)
        for word in words[:-1]
    ]
    count = [*given, False].index(False)
    return " ".join(words[:count]), " ".join(words[count:])


def _split(part: Part) -> list[Part]:
    return [*re.split(f"({_STAND_IN})", part)] if isinstance(part, str) else [part]


def _joined(parts: list[Part]) -> Iterator[Part]:
    text = ""
    for part in [*parts, None]:
        if isinstance(part, str):
            text += part
            continue
        yield from filter(None, (text, part))
        text = ""
