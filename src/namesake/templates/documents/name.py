"""A person's name as it is written, and the other ways in which each of its words may be spelt."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice, product
from typing import Literal

from namesake.names.parts import PARTICLES
from namesake.templates.documents.vocabulary import (
    CREDENTIALS,
    RANKS,
    TITLES,
    is_in_no_name,
    names_a_thing,
)
from namesake.templates.english.lexicon import NAMES, SURNAMES

Role = Literal["first", "last"]

# With the marks that some scripts write on a letter, which Python does not count as letters.
LETTER = r"(?:[^\W\d_]|[\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0971-\u0dff])"
WORD = re.compile(rf"{LETTER}+(?:['\u2019]{LETTER}{{2,}})*")
UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
NICKNAME = re.compile(rf"[\"“(\u2018']({LETTER}[\w. -]{{0,20}}?)[\"”)\u2019'](?!\w)")
JOINERS = PARTICLES | {"y", "e", "van", "dei"}
SURELY_PARTICLES = PARTICLES - NAMES
_ONLY_GIVEN = NAMES - SURNAMES
_WRITTEN_OUT = {"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa", "đ": "dj"}


@lru_cache(maxsize=2**16)
def folded(text: str) -> str:
    """Return only the letters of the text, in lower-case ASCII.

    >>> folded("O'Neil"), folded("Schröder"), folded("Иван")
    ('oneil', 'schroder', 'ivan')
    """
    if not text.isascii():
        from anyascii import anyascii  # which the studies' environments lack

        text = anyascii(text)
    return re.sub("[^a-z]", "", text.lower())


def spellings(word: str) -> set[str]:
    """Return the word folded, with or without each umlaut written out."""
    lower = unicodedata.normalize("NFC", word.lower())
    forms = [{letter, _WRITTEN_OUT.get(letter, letter)} for letter in lower]
    return {folded("".join(each)) for each in islice(product(*forms), 64)} - {""}


def is_capitalised(word: str) -> bool:
    """Return whether the word could be a name by its case, as in al-Amin or a caseless script."""
    return bool(word) and not word.islower() and not word[0].isdigit()


@dataclass(frozen=True)
class Name:
    given: tuple[str, ...]  # the first name, and then any middle names and initials
    surnames: tuple[str, ...] = ()  # with their particles
    nicknames: tuple[str, ...] = ()

    @classmethod
    def parse(cls, written: str) -> "Name":
        """Take a name apart. Where the order is in doubt, the first name is taken to lead.

        >>> Name.parse('Dr. Ana "Nita" M. de Souza-Lima, PhD')
        Name(given=('Ana', 'M'), surnames=('de', 'Souza', 'Lima'), nicknames=('Nita',))
        """
        nicknames = tuple(word for each in NICKNAME.findall(written) for word in WORD.findall(each))
        sides = [_units(side) for side in NICKNAME.sub(" ", written).split(",")]
        units, *after_comma = sides
        while len(units) > 1 and folded(units[0]) in (TITLES | RANKS if units[2:] else TITLES):
            units = units[1:]
        while len(units) > 2 and folded(units[-1]) in CREDENTIALS and not units[-1].istitle():
            units = units[:-1]
        units = units[:-1] if len(units) > 2 and folded(units[-1]) in ("jr", "sr") else units
        if after_comma and after_comma[0] and not _is_credential(after_comma[0], units):
            given, surnames = after_comma[0], units
        elif UNSPACED.match(written.strip()):  # where the surname leads
            whole, cut = "".join(units), len(units[0]) if len(units) > 1 else len(units[0]) // 2
            given, surnames = [whole[cut:]], [whole[:cut]]
        else:
            given, surnames = _in_order(units)
        return cls(_words(given), _words(surnames), nicknames)

    @cached_property
    def roles(self) -> dict[str, Role]:
        """The role of each spelling of each of its words, but for initials and particles."""
        found: dict[str, Role] = {}
        sides: list[tuple[Role, tuple[str, ...]]] = [("last", self.surnames)]
        for role, words in [*sides, ("first", (*self.nicknames, *self.given))]:
            whole = [word for word in words if len(word) > 1]
            joined = ["".join(whole[start:]) for start in range(len(whole) - 1)]
            joined += ["".join(whole[:2])] if whole[1:] else []
            own = [w for w in words if not self._is_minor(w)]
            found |= {each: role for word in [*joined, *own] for each in spellings(word)}
        return {spelling: role for spelling, role in found.items() if len(spelling) > 1}

    @cached_property
    def particles(self) -> frozenset[str]:
        return frozenset(folded(w) for w in self.surnames if self._is_minor(w) and folded(w))

    @cached_property
    def initials(self) -> dict[Role, str]:
        proper = [word for word in self.surnames if not self._is_minor(word)]
        given, last = (*self.given, *self.nicknames), (*proper, *self.surnames)
        return {
            "first": "".join(folded(word)[:1] for word in given),
            "last": "".join(folded(word)[:1] for word in last),
        }

    @property
    def key(self) -> frozenset[str]:
        return frozenset(folded(word) for word in (*self.given[:1], *self.surnames[-1:]))

    def is_same_as(self, other: "Name") -> bool:
        """Return whether one is a shorter form of the other, in any order."""
        if self.surnames[-1:] and folded(self.surnames[-1]) in other.roles:
            one, two = sorted((folded(self.given[0]), folded(other.given[0])), key=len)
            if two.startswith(one):
                return True
        return self._is_within(other) or other._is_within(self)

    def _is_within(self, other: "Name") -> bool:
        initials = "".join(other.initials.values())
        is_there = (w in other.roles or (len(w) == 1 and w in initials) for w in self.key)
        return self.key <= other.key or (all(is_there) and max(map(len, self.key)) > 1)

    def writes_out(self, short: "Name") -> bool:
        """Return whether this is in full what "Emily", "Emily W." or "E. Walsh" is in short."""
        pairs = [
            (self.given[0], short.given[0]),
            *zip(self.surnames[-1:], short.surnames[-1:], strict=False),
        ]
        is_alike = all(folded(part) in (folded(whole), folded(whole)[:1]) for whole, part in pairs)
        return is_alike and all(len(word) > 1 for word in (self.given[0], *self.surnames[-1:]))

    def as_written_in(self, texts: Iterable[str]) -> "Name":
        """Return the name with any middle names, nicknames and second surname in the texts."""
        name = self
        for text in texts if self.surnames else ():
            for fuller in self._fuller_forms(text):
                known = {*name.roles, *name.particles, *map(folded, name.given)}
                name = Name(
                    (*name.given, *(w for w in fuller.given if folded(w) not in known)),
                    (*name.surnames, *(w for w in fuller.surnames if folded(w) not in known)),
                    (*name.nicknames, *(w for w in fuller.nicknames if folded(w) not in known)),
                )
        return name

    def with_nicknames(self, words: Iterable[str]) -> "Name":
        new = (word for word in words if folded(word) not in self.roles)
        return replace(self, nicknames=(*self.nicknames, *new))

    def _fuller_forms(self, text: str) -> Iterator["Name"]:
        first, last = re.escape(self.given[0]), re.escape(self.surnames[-1])
        between = rf"(?:(?:[\"“(\u2018']?{WORD.pattern}\.?[\"”)\u2019']?)[ -]){{0,3}}?"
        form = rf"(?i)(?<!\w){first}[ -]{between}{last}(?:-{WORD.pattern})?(?!\w)"
        for match in re.finditer(rf"{form} [(\"“](?-i:([A-Z][a-z]+))[)\"”]", text):
            if not (is_in_no_name(word := folded(match[1])) or names_a_thing(word)):
                yield Name((), (), (match[1],))
        for match in re.finditer(form, text):
            words = WORD.findall(match[0])
            new = [w for w in words if folded(w) not in self.roles and folded(w) not in JOINERS]
            if all(is_capitalised(w) and not is_in_no_name(folded(w)) for w in new):
                yield Name.parse(match[0])

    def _is_minor(self, word: str) -> bool:
        is_particle = word in self.surnames[:-1] and folded(word) in JOINERS
        return is_particle or (len(word) == 1 and not UNSPACED.match(word))


def _units(text: str) -> list[str]:
    return [unit for unit in re.split(r"[\s*_]+|(?<=\.)", text) if WORD.search(unit)]


def _words(units: Iterable[str]) -> tuple[str, ...]:
    return tuple(word for unit in units for word in WORD.findall(unit))


def _is_credential(after_comma: list[str], before: list[str]) -> bool:
    """Return whether it is the RN of "Ann Lee, RN", and not the first name of "DE JONG, NOAH"."""
    if sum(unit.lower() not in SURELY_PARTICLES for unit in before) < 2:
        return False
    first = after_comma[0]
    is_short = first.isupper() and len(folded(first)) < 5 and folded(first) not in NAMES
    return is_short or not CREDENTIALS.isdisjoint(map(folded, ("".join(after_comma), first)))


def _in_order(units: list[str]) -> tuple[list[str], list[str]]:
    """Return the given names and the surnames of a name that has no comma."""
    in_capitals = [unit for unit in units if unit.isupper() and len(folded(unit)) > 1]
    if in_capitals and units[0] in in_capitals and not units[-1].isupper():  # as in DUPONT Marie
        return [unit for unit in units if unit not in in_capitals], in_capitals
    is_particle = [folded(unit) in SURELY_PARTICLES for unit in units]
    if is_particle[0] and is_particle.count(False) > 1:  # as in DELA CRUZ ALTHEA
        return units[-1:], units[:-1]
    # This only decides which part of the new name stands for a middle word on its own.
    middle = map(folded, units[1:-1])
    is_given = [(len(word) == 1 or word in _ONLY_GIVEN) and word not in JOINERS for word in middle]
    count = 1 + max((place for place, each in enumerate(is_given, 1) if each), default=0)
    return units[:count], units[count:]
