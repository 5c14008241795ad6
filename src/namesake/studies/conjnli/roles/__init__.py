"""The semantic role tagger, and what it gives the predicate-aware model."""

from typing import TypedDict


class F1(TypedDict):
    f1: float
    low: float
    high: float
    matched: int
    gold: int
    found: int


class TaggerScore(TypedDict):
    sentences: int
    arguments: F1  # exact spans and roles of the true predicates, as CoNLL-2005 scores them
    predicates: F1
    training_sentences: int
    also_in_training: int
