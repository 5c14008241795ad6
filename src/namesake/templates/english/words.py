"""Split an item into words, each linked to its neighbours."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from namesake.items.item import Item
from namesake.templates.english.grammar import word_set
from namesake.templates.english.lexicon import is_adverb
from namesake.templates.english.nouns import TITLES

CONTEXT, QUESTION = 0, 1
_SENTENCE_ENDS = frozenset(".!?…")
_OPENING_MARKS = frozenset("\"'“(")
# Same-length stand-ins, so that offsets hold in the original text.
_PLAIN_APOSTROPHES = str.maketrans("\u2019\u2018\u02bc`\u00b4", "'''''")

_LETTER = r"[\w\u0300-\u036f]"  # with combining accents
_CLITIC = rf"(?i:'(?:s|d|ll|re|ve)|n't)(?!{_LETTER})"
_NEGATED = word_set("""
    ai are ca could dare did does do had has have is may might must need ought sha should was were
    wo would
""")
_AUXILIARY = "|".join(f"{verb}|{verb.title()}" for verb in _NEGATED)
_END = rf"(?!['-]?{_LETTER})"
# Items with written slots must work without spaCy, so its tokenizer cannot be used here.
TOKEN = re.compile(
    rf"""
    \n
    | (?:{_AUXILIARY})(?=nt{_END}) | (?:[Ss]he|[Hh]e)(?=s{_END})  # do|nt and she|s
    | [Ii](?='m{_END})
    | {_CLITIC}
    | (?:(?<={_LETTER})['-])?{_LETTER}(?:(?!{_CLITIC})['-]?{_LETTER})*  # Mary-Jane, O'Neil
    | \S
    """,
    re.VERBOSE,
)


@dataclass(eq=False)
class Word:
    text: str
    low: str
    field: int = -1  # index into Item.texts
    start: int = 0
    opens_sentence: bool = False

    def __post_init__(self) -> None:
        self.prev: Word = self
        self.next: Word = self

    def __bool__(self) -> bool:
        return self is not EDGE

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_word(self) -> bool:
        return self.text[:1].isalnum()

    @property
    def in_choice(self) -> bool:
        return self.field > QUESTION

    @property
    def is_genitive(self) -> bool:
        bare = self.low.endswith("s") and self.next.low == "'" and self.next.start == self.end
        return bare or self.next.low == "'s"

    def before(self) -> Iterator["Word"]:
        """Yield the earlier words of the sentence, nearest first."""
        word = self
        while not word.opens_sentence and (word := word.prev):
            yield word

    def after(self) -> Iterator["Word"]:
        """Yield the later words of the sentence."""
        word = self
        while (word := word.next) and not word.opens_sentence:
            yield word

    def next_past_adverbs(self) -> "Word":
        return next((word for word in self.after() if not is_adverb(word.low)), EDGE)

    def prev_past_adverbs(self) -> "Word":
        return next((word for word in self.before() if not is_adverb(word.low)), EDGE)

    def precedes(self, other: "Word") -> bool:
        """Return whether this word is read before `other`. Each choice is read on its own."""
        if self.field == other.field:
            return self.start < other.start
        return self.field < other.field and not self.in_choice


# Stands before and after every field, so that rules can look around without checking bounds.
EDGE = Word("", "")


def quote(word: Word) -> str:
    """Return the word with its neighbours, in quotation marks, for a message."""
    around = (each.text for each in (word.prev, word, word.next) if each.is_word or each is word)
    return '"' + " ".join(around) + '"'


def split_words(item: Item) -> list[Word]:
    return [word for index, text in enumerate(item.texts) for word in _split_field(index, text)]


def _split_field(index: int, text: str) -> Iterator[Word]:
    previous, opens = EDGE, True
    for token in TOKEN.finditer(text.translate(_PLAIN_APOSTROPHES)):
        plain = token[0]
        if plain == "\n":
            opens = True
            continue
        word = Word(text[token.start() : token.end()], plain.lower(), index, token.start())
        word.prev, word.next = previous, EDGE
        if previous:
            previous.next = word
        if plain not in _OPENING_MARKS:
            word.opens_sentence = opens and word.is_word
            ends = plain[-1] in _SENTENCE_ENDS and previous.low not in TITLES
            opens = ends or (opens and not word.is_word)
        previous = word
        yield word
