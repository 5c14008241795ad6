import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from tiny_nli import conllu, save_encoder, write_roles

from namesake.errors import InputError
from namesake.jobs.steps import call_step
from namesake.settings import FineTuning
from namesake.storage.formats import read_document
from namesake.studies.conjnli.roles.corpus import Span, read_corpus
from namesake.studies.conjnli.roles.evaluation import write_tagger_score
from namesake.studies.conjnli.roles.spans import best_tags, f1_score, to_spans, to_tags
from namesake.studies.conjnli.roles.tagger import new_tagger, train_tagger

pytestmark = pytest.mark.long  # it imports torch

JUDGES = [
    ("Today", "NOUN", 4, "_", "ARGM-TMP", "_"),
    (",", "PUNCT", 1, "_", "_", "_"),
    ("we", "PRON", 4, "_", "ARG0", "_"),
    ("met", "VERB", 0, "meet.03", "V", "_"),
    ("two", "NUM", 7, "_", "_", "_"),
    ("retiring", "VERB", 7, "retire.01", "_", "V"),
    ("judges", "NOUN", 4, "_", "ARG1", "ARG0"),
    ("from", "ADP", 9, "_", "_", "_"),
    ("Ohio", "PROPN", 7, "_", "_", "_"),
    (".", "PUNCT", 4, "_", "_", "_"),
]
COPULA = [
    ("The", "DET", 2, "_", "_"),
    ("dog", "NOUN", 5, "_", "ARG1"),
    ("is", "AUX", 5, "be.01", "V"),
    ("very", "ADV", 5, "_", "_"),
    ("old", "ADJ", 0, "_", "ARG2"),
    (".", "PUNCT", 5, "_", "_"),
]
TAGS = ["O", "B-A", "I-A", "B-C", "I-C"]


def read(tmp_path, text):
    (tmp_path / "roles.conllu").write_text(text)
    return read_corpus(tmp_path / "roles.conllu")


def test_roles_extend_to_their_subtrees(tmp_path):
    unannotated = "# propbank = no-up\n" + conllu([("Hi", "INTJ", 0, "", "")])
    elided = conllu(COPULA).replace("\n4\t", "\n3.1\tis\t_\n4\t")
    sentences = read(tmp_path, conllu(JUDGES) + unannotated + elided)
    assert [
        {span.role: " ".join(s.words[span.start : span.end]) for span in each.arguments}
        for s in sentences
        for each in s.propositions
    ] == [
        {"ARGM-TMP": "Today", "ARG0": "we", "ARG1": "two retiring judges from Ohio"},
        {"ARG0": "judges from Ohio"},
        {"ARG1": "The dog", "ARG2": "very old"},
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1\tHi\t_\t_\t_\t_\t0\t_\t_\t_\n", "line 1: has 10 tab-separated columns"),
        (conllu([("Hi", "X", 4, "_")]), "line 2: has the head '4'"),
        (conllu([("a", "X", 2, "_"), ("b", "X", 1, "_")]), "line 2: .* loop"),
        (conllu([row[:-1] for row in JUDGES]), "1 role columns for its sentence's 2 predicates"),
        (conllu(COPULA).rstrip() + "\n" + conllu(COPULA), "line 9: has the word number '1'"),
        (conllu([("Hi", "X", 0, "_")]), "has no predicates"),
    ],
)
def test_a_fault_in_the_corpus_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_every_published_role_becomes_one_span_around_its_head(real_data):
    path = real_data / "srl/en_ewt-up-test.conllu"
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]
    marks = [cell for row in rows for cell in row[11:] if cell not in ("_", "")]
    sentences = read_corpus(path)
    propositions = [(each, len(s.words)) for s in sentences for each in s.propositions]
    assert len(propositions) == sum(len(row) > 10 and row[10] not in ("_", "") for row in rows)
    roles = [span.role for each, _ in propositions for span in each.arguments]
    assert sorted(roles) == sorted(mark for mark in marks if mark != "V")
    for each, words in propositions:
        assert to_spans(to_tags(each.arguments, words)) == list(each.arguments)
        assert to_tags(each.arguments, words)[each.predicate] == "O"


@given(st.integers(1, 4), st.integers(0, 999))
def test_decoding_finds_the_best_valid_tags(words, seed):
    scores = np.random.default_rng(seed).normal(size=(words, len(TAGS)))
    valid = [
        path
        for path in itertools.product(TAGS, repeat=words)
        if all(b[0] != "I" or a[2:] == b[2:] for a, b in itertools.pairwise(("O", *path)))
    ]
    best = max(valid, key=lambda path: sum(scores[i, TAGS.index(t)] for i, t in enumerate(path)))
    assert best_tags(scores, TAGS) == list(best)


def test_f1_counts_exact_matches_and_resamples_sentences():
    gold = [{Span(0, 2, "A"), Span(3, 4, "C")}] * 200
    found = [{Span(0, 2, "A")}] * 100 + [{Span(0, 1, "A"), Span(3, 4, "A")}] * 100
    score = f1_score(gold, found, 0)
    precision, recall = 100 / 300, 100 / 400
    assert score["f1"] == pytest.approx(2 * precision * recall / (precision + recall))
    kinds = (np.arange(200) < 100,)
    plain = stats.bootstrap(
        kinds, lambda x: 2 * x.sum() / (800 - x.sum()), method="percentile", rng=0
    ).confidence_interval
    assert (score["low"], score["high"]) == pytest.approx(plain, abs=0.008)


def test_the_tagger_learns_the_roles_of_the_marked_predicate(tmp_path):
    train = write_roles(tmp_path / "train.conllu", range(100))
    settings = FineTuning(epochs=2, batch_size=8, learning_rate=5e-3, mixed_precision="no")
    start = save_encoder(tmp_path / "base")
    for epoch in (1, 2):
        call_step(
            train_tagger,
            start=start,
            corpus=train,
            checkpoint=(start := tmp_path / f"epoch_{epoch}"),
            optimizer_in=tmp_path / "state_1" if epoch > 1 else None,
            optimizer_out=tmp_path / f"state_{epoch}",
            settings=settings,
            seed=0,
            epoch=epoch,
        )
    files = {"tagger": start, "train": train, "summary": tmp_path / "summary.json", "seed": 0}
    write_tagger_score(test=write_roles(tmp_path / "test.conllu", range(95, 125)), **files)
    summary = read_document(tmp_path / "summary.json", "tagger-summary")
    assert (summary["sentences"], summary["also_in_training"]) == (25, 5)
    assert (summary["arguments"]["gold"], summary["predicates"]["gold"]) == (100, 50)
    assert min(summary["arguments"]["f1"], summary["predicates"]["f1"]) > 0.95
    with pytest.raises(InputError, match="shares 100 of 100 sentences with the training data"):
        write_tagger_score(test=train, **files)


def test_a_tagger_needs_token_types(tmp_path):
    with pytest.raises(InputError, match="no token types"):
        new_tagger(save_encoder(tmp_path, "roberta", type_vocab_size=1), [], 0)
