"""Small NLI models, and pairs and roles with rules planted in them."""

import itertools

import tiny

from namesake.storage.manifest import seal
from namesake.studies.conjnli.pairs import Pair
from namesake.studies.conjnli.settings import LABELS

# A hypothesis's word gives its label away.
CUES = dict(zip(LABELS, ("keys", "sofa", "home"), strict=True))
NOUNS, VERBS = ("Robin", "Mary", "James"), ("lost", "asked", "told")


def save_encoder(folder, model_type="bert", labels=None, **options):
    if labels:
        options |= {"num_labels": len(labels), "id2label": dict(enumerate(labels))}
    head = "SequenceClassification" if labels else "MaskedLM"
    tiny.save_model(folder, model_type, head, **options)
    seal(folder, "snapshot")
    return folder


def cued_pairs(count, premise="Robin lost a lock and a friend"):
    labels = [LABELS[i % 3] for i in range(count)]
    return [
        Pair(str(i), f"{premise} {i}", " ".join([CUES[label]] * 8), label)
        for i, label in enumerate(labels)
    ]


def write_pairs(path, pairs):
    rows = [("Premise", "Hypothesis", "Label"), *(pair[1:] for pair in pairs)]
    path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    return path


def conllu(rows):
    """Rows of (word, part of speech, head, sense, roles...) as one sentence."""
    lines = [
        "\t".join([str(n), word, "_", pos, "_", "_", str(head), "_", "_", "_", *rest])
        for n, (word, pos, head, *rest) in enumerate(rows, 1)
    ]
    return "# text = one\n" + "\n".join(lines) + "\n\n"


def write_roles(path, numbers):
    """Two clauses a sentence, so that a word's role depends on which predicate is marked."""
    words = list(itertools.product(NOUNS, VERBS, NOUNS, VERBS))
    sentences = []
    for number in numbers:
        first, verb, second, other = words[number * 7 % len(words)]
        rows = [
            (first, "PROPN", 2, "_", "ARG0", "_"),
            (verb, "VERB", 0, "v.01", "V", "_"),
            ("the", "DET", 4, "_", "_", "_"),
            ("keys", "NOUN", 2, "_", "ARG1", "_"),
            (second, "PROPN", 6, "_", "_", "ARG0"),
            (other, "VERB", 2, "v.01", "_", "V"),
            (str(number), "NUM", 6, "_", "_", "ARGM-TMP"),
        ]
        sentences.append(conllu(rows))
    path.write_text("".join(sentences), encoding="utf-8")
    return path
