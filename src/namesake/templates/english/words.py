"""An item as linked words, split by spaCy."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from namesake.items.item import Item
from namesake.templates.english.lexicon import is_adverb
from namesake.templates.english.nouns import TITLES

CONTEXT, QUESTION = 0, 1
_SENTENCE_ENDS = frozenset(".!?…")
_OPENING_MARKS = frozenset("\"'“(")
# Same-length stand-ins, so that offsets hold in the original text.
_PLAIN_APOSTROPHES = str.maketrans("\u2019\u2018\u02bc`\u00b4", "'''''")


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
        """The earlier words of the sentence, nearest first."""
        word = self
        while not word.opens_sentence and (word := word.prev):
            yield word

    def after(self) -> Iterator["Word"]:
        """The later words of the sentence."""
        word = self
        while (word := word.next) and not word.opens_sentence:
            yield word

    def next_past_adverbs(self) -> "Word":
        return next((word for word in self.after() if not is_adverb(word.low)), EDGE)

    def prev_past_adverbs(self) -> "Word":
        return next((word for word in self.before() if not is_adverb(word.low)), EDGE)

    def precedes(self, other: "Word") -> bool:
        """Whether a reader of `other` has met this word. No choice is read with another."""
        if self.field == other.field:
            return self.start < other.start
        return self.field < other.field and not self.in_choice


# Stands before and after every field, so that rules can look around without checking bounds.
EDGE = Word("", "")


def quote(word: Word) -> str:
    """The word with its neighbours, for a message."""
    around = (each.text for each in (word.prev, word, word.next) if each.is_word or each is word)
    return '"' + " ".join(around) + '"'


def split_words(item: Item) -> list[Word]:
    return [word for index, text in enumerate(item.texts) for word in _split_field(index, text)]


def _split_field(index: int, text: str) -> Iterator[Word]:
    previous, opens = EDGE, True
    for token in english().tokenizer(text.translate(_PLAIN_APOSTROPHES)):
        plain = token.text
        if plain.isspace():
            opens = opens or "\n" in plain
            continue
        word = Word(text[token.idx : token.idx + len(plain)], plain.lower(), index, token.idx)
        word.prev, word.next = previous, EDGE
        if previous:
            previous.next = word
        if plain not in _OPENING_MARKS:
            word.opens_sentence = opens and word.is_word
            ends = plain[-1] in _SENTENCE_ENDS and previous.low not in TITLES
            opens = ends or (opens and not word.is_word)
        previous = word
        yield word


@cache
def english() -> Any:
    """spaCy's blank English, set to keep Mary-Jane, O'Neil and Ima whole and to split "Jan."."""
    import spacy

    nlp = spacy.blank("en")
    tokenizer = nlp.tokenizer
    contraction = re.compile(r"(?i)[a-z]+(n'?t|'(d|ll|re|ve|m|s))|s?hes")
    tokenizer.rules = {k: v for k, v in tokenizer.rules.items() if contraction.fullmatch(k)}
    tokenizer.url_match = None
    letter = r"[\w\u0300-\u036f]"
    clitic = rf"(?i:'(?:s|d|ll|re|ve)|n't)(?!{letter})"
    mark = rf"(?!{letter})[^'-]|(?<!{letter})['-]|['-](?!{letter})"
    tokenizer.prefix_search = re.compile(r"^(?!(?i:'(?:s|d|ll|re|ve))\b)\W").search
    tokenizer.suffix_search = re.compile(rf"(?:(?<={letter}){clitic}|(?!{letter}).)$").search
    tokenizer.infix_finditer = re.compile(rf"(?<={letter}){clitic}|(?!{clitic})(?:{mark})").finditer
    return nlp
