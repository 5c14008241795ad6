"""The tagger's F1 on sentences that it was not trained on."""

from collections.abc import Sequence
from pathlib import Path

from namesake.errors import InputError
from namesake.seeding import subset
from namesake.storage.formats import write_document
from namesake.storage.manifest import data_file, verify
from namesake.studies.conjnli.roles import F1, TaggerScore
from namesake.studies.conjnli.roles.corpus import Sentence, read_corpus
from namesake.studies.conjnli.roles.spans import f1_score
from namesake.studies.conjnli.roles.tagger import Tagger, load_tagger


def held_out(test: Sequence[Sentence], train: Sequence[Sentence], source: Path) -> list[Sentence]:
    """Drop test sentences that training has too. Web text repeats greetings, so some always are."""
    seen = {sentence.words for sentence in train}
    unseen = [sentence for sentence in test if sentence.words not in seen]
    if len(unseen) <= len(test) / 2:
        cause = f"shares {len(test) - len(unseen)} of {len(test)} sentences with the training data"
        raise InputError(source, f"{cause}, so it cannot test the tagger")
    return unseen


def score_tagger(tagger: Tagger, sentences: Sequence[Sentence], seed: int) -> tuple[F1, F1]:
    """Return the F1 for the true predicates' arguments, and for finding the predicates."""
    tokens = [tagger.tokenize(sentence.words) for sentence in sentences]
    asked = [(i, each) for i, sentence in enumerate(sentences) for each in sentence.propositions]
    marked = [tokens[i]._replace(predicates=(each.predicate,)) for i, each in asked]
    gold: list[set] = [set() for _ in sentences]
    found: list[set] = [set() for _ in sentences]
    for (i, each), spans in zip(asked, tagger.find_arguments(marked), strict=True):
        gold[i] |= {(each.predicate, span) for span in each.arguments}
        found[i] |= {(each.predicate, span) for span in spans}
    predicates = [{each.predicate for each in sentence.propositions} for sentence in sentences]
    return f1_score(gold, found, seed), f1_score(predicates, tagger.find_predicates(tokens), seed)


def write_tagger_score(
    *, tagger: Path, train: Path, test: Path, summary: Path, seed: int, limit: int | None = None
) -> None:
    """Write the role tagger's F1."""
    record = verify(tagger, "checkpoint")
    every = read_corpus(data_file(test))
    unseen = held_out(every, read_corpus(data_file(train)), test)
    sentences = subset(unseen, limit, seed, "roles_test")
    arguments, predicates = score_tagger(load_tagger(tagger), sentences, seed)
    score = TaggerScore(
        sentences=len(sentences),
        arguments=arguments,
        predicates=predicates,
        training_sentences=record["sentences"],
        also_in_training=len(every) - len(unseen),
    )
    write_document(summary, "tagger-summary", score)
