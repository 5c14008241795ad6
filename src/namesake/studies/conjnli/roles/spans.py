"""Spans as a tag for each word, and their F1."""

from collections.abc import Sequence

import numpy as np

from namesake.studies.conjnli.roles import F1
from namesake.studies.conjnli.roles.corpus import Span

OUTSIDE = "O"
_RESAMPLES = 2000


def to_tags(spans: Sequence[Span], words: int) -> list[str]:
    tags = [OUTSIDE] * words
    for start, end, role in spans:
        tags[start:end] = [f"B-{role}"] + [f"I-{role}"] * (end - start - 1)
    return tags


def to_spans(tags: Sequence[str]) -> list[Span]:
    """Turn BIO tags into spans. Every I must follow a B or an I of its own role."""
    spans: list[Span] = []
    for word, tag in enumerate(tags):
        if tag.startswith("B-"):
            spans.append(Span(word, word + 1, tag[2:]))
        elif tag != OUTSIDE:
            spans[-1] = spans[-1]._replace(end=word + 1)
    return spans


def best_tags(scores: np.ndarray, tags: Sequence[str]) -> list[str]:
    """Return the best valid BIO tags for scores of [words, tags], by Viterbi's algorithm."""
    if not len(scores):
        return []
    inside = np.array([tag.startswith("I-") for tag in tags])
    roles = np.array([tag[2:] for tag in tags])
    barred = np.where(inside & (roles[:, None] != roles), -np.inf, 0)  # [before, after]
    best, sources = np.where(inside, -np.inf, scores[0]), []
    for row in scores[1:]:
        reach = best[:, None] + barred
        sources.append(reach.argmax(axis=0))
        best = reach.max(axis=0) + row
    path = [int(best.argmax())]
    for source in reversed(sources):
        path.append(source[path[-1]])
    return [tags[index] for index in reversed(path)]


def f1_score(gold: Sequence[set], found: Sequence[set], seed: int) -> F1:
    """Return the F1 of exact matches, with a 95% interval from resampling the sentences."""
    counts = np.array([(len(g & f), len(g), len(f)) for g, f in zip(gold, found, strict=True)])
    share = np.full(len(counts), 1 / len(counts))
    drawn = np.random.default_rng(seed).multinomial(len(counts), share, _RESAMPLES) @ counts
    low, high = np.quantile(2 * drawn[:, 0] / np.maximum(drawn[:, 1:].sum(1), 1), [0.025, 0.975])
    matched, in_gold, in_found = counts.sum(axis=0).tolist()
    return {
        "f1": 2 * matched / max(in_gold + in_found, 1),
        "low": float(low),
        "high": float(high),
        "matched": matched,
        "gold": in_gold,
        "found": in_found,
    }
