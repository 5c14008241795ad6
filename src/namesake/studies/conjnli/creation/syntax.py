"""Questions about a token of spaCy's English dependency trees."""

from typing import Any, TypeAlias

Token: TypeAlias = Any
Span: TypeAlias = Any
Doc: TypeAlias = Any

SUBJECTS = ("nsubj", "nsubjpass", "csubj", "csubjpass", "expl")
AUXILIARIES = ("aux", "auxpass")
PLURALS = ("NNS", "NNPS")
_FINITE = ("VBD", "VBZ", "VBP", "MD")
_KINDS = {
    **dict.fromkeys(("NOUN", "PROPN", "PRON", "NUM"), "noun"),
    **dict.fromkeys(("VERB", "AUX"), "verb"),
    "ADJ": "adjective",
    "ADV": "adverb",
    "ADP": "preposition",
}


def children(token: Token, *relations: str) -> list[Token]:
    return [child for child in token.children if child.dep_ in relations]


def kind_of(token: Token) -> str | None:
    return _KINDS.get(token.pos_)


def finite_verb(verb: Token) -> Token | None:
    """Return the word of a verb group that carries tense, if any."""
    first = next((aux for aux in children(verb, *AUXILIARIES) if aux.i < verb.i), verb)
    return first if first.tag_ in _FINITE else None


def clause_of(token: Token) -> Token:
    """Return the nearest verb at or above the token that has tense, or else the root."""
    above = [token, *token.ancestors]
    return next((t for t in above if t.dep_ not in AUXILIARIES and finite_verb(t)), above[-1])


def is_balanced(text: str) -> bool:
    pairs = (("(", ")"), ("[", "]"), ("\u201c", "\u201d"))
    return text.count('"') % 2 == 0 and all(
        text.count(a) == text.count(b) and text.find(a) <= text.find(b) for a, b in pairs
    )
